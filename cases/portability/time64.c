/* A 32-bit program's time_t ends in January 2038, unless it asks for 64 bits. */
#ifdef TWIN_DEFAULT_WIDTH
#undef _TIME_BITS /* some distributions' compilers ask on the program's behalf */
#else
#define _FILE_OFFSET_BITS 64
#define _TIME_BITS 64
#endif

#include <archrig/tap.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

static const int64_t START_OF_2040 = 2208988800;

int main(void)
{
    const time_t when = timegm(&(struct tm){.tm_year = 2040 - 1900, .tm_mday = 1});
    const struct timespec times[] = {{.tv_sec = when}, {.tv_sec = when}};
    FILE *file = tmpfile();
    struct stat status;

    tap_plan(2);
    tap_note("time_t has %zu bits", 8 * sizeof when);
    tap_ok(when == START_OF_2040, "2040 starts at second %lld", (long long)when);
    tap_ok(file && futimens(fileno(file), times) == 0 && fstat(fileno(file), &status) == 0 &&
               status.st_mtime == START_OF_2040,
           "a file keeps that date");
    if (file)
        fclose(file);
    return tap_done();
}
