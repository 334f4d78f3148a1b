/* A SIGPROF profile finds the function that does nine tenths of the work. */
#define _GNU_SOURCE
#include "program_counter.h"

#include <archrig/tap.h>
#include <sys/time.h>

enum {
    SAMPLES = 100,
    UNIT = 2000
};

/* The linker marks the bounds of a section whose name is an identifier. */
#define IN_SECTION(name)                                        \
    extern const char name##_start[] __asm__("__start_" #name); \
    extern const char name##_end[] __asm__("__stop_" #name);    \
    __attribute__((noinline, section(#name)))

static volatile sig_atomic_t total, in_hot, in_cold;
static volatile unsigned digest;

IN_SECTION(hot_code) static void hot(void)
{
    for (unsigned i = 0; i < 9 * UNIT; i++)
        digest = digest * 33 + i;
}

IN_SECTION(cold_code) static void cold(void)
{
    for (unsigned i = 0; i < UNIT; i++)
        digest = digest * 31 + i;
}

static void take_sample(int number, siginfo_t *info, void *context)
{
    const uintptr_t address = interrupted_address(context);

    (void)number, (void)info;
    total++;
    in_hot += address >= (uintptr_t)hot_code_start && address < (uintptr_t)hot_code_end;
    in_cold += address >= (uintptr_t)cold_code_start && address < (uintptr_t)cold_code_end;
}

int main(void)
{
    const struct sigaction sampling = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO};
    const struct itimerval every_millisecond = {{.tv_usec = 1000}, {.tv_usec = 1000}}, off = {0};

    tap_plan(2);
    if (sigaction(SIGPROF, &sampling, NULL) != 0 ||
        setitimer(ITIMER_PROF, &every_millisecond, NULL) != 0)
        tap_bail_out("cannot start the profiling timer");
    while (total < SAMPLES) {
        hot();
        cold();
    }
    setitimer(ITIMER_PROF, &off, NULL);
    tap_ok(in_hot + in_cold >= total * 8 / 10, "%d of %d samples are in the two functions",
           in_hot + in_cold, total);
    tap_ok(in_hot > 2 * in_cold, "the hot one has %d, and the cold one %d", in_hot, in_cold);
    return tap_done();
}
