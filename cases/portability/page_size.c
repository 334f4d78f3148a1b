/* A guard page lies on a page boundary, and pages are not 4096 bytes everywhere. */
#include <archrig/tap.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
#ifdef TWIN_4096
    return 4096;
#else
    return (size_t)sysconf(_SC_PAGESIZE);
#endif
}

int main(void)
{
    const size_t page = page_size();
    char *arena = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    tap_plan(1);
    tap_note("a page has %ld bytes", sysconf(_SC_PAGESIZE));
    tap_ok(arena != MAP_FAILED && mprotect(arena + page, page, PROT_NONE) == 0,
           "a guard page is set %zu bytes into an arena", page);
    return tap_done();
}
