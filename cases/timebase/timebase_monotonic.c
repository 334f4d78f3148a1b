/* The processor's counter never steps back, and runs at the frequency that the kernel states. */
#include "counter.h"

#include <archrig/tap.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum {
    READS = 200000,
    TRIES = 50
};

typedef struct {
    uint64_t ticks;
    double seconds;
} Moment;

static double monotonic_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Of several tries the quickest, since the host may hold the guest up in any of them. */
static Moment read_both(void)
{
    Moment best = {0};
    double least = INFINITY;

    for (unsigned i = 0; i < TRIES; i++) {
        const double before = monotonic_seconds();
        const uint64_t ticks = counter_read();
        const double span = monotonic_seconds() - before;

        if (span < least) {
            least = span;
            best = (Moment){ticks, before + span / 2};
        }
    }
    return best;
}

static double stated_frequency(void)
{
    FILE *file = fopen("/proc/cpuinfo", "r");
    char line[256];
    double hertz = 0;

    while (file && fgets(line, sizeof line, file)) {
        const char *value = strchr(line, ':');

        if (value && strncmp(line, "timebase", strlen("timebase")) == 0)
            hertz = strtod(value + 1, NULL);
        else if (value && strncmp(line, "Cpu0ClkTck", strlen("Cpu0ClkTck")) == 0)
            hertz = (double)strtoull(value + 1, NULL, 16);
        else if (value && strncmp(line, "cpu MHz", strlen("cpu MHz")) == 0)
            hertz = strtod(value + 1, NULL) * 1e6;
    }
    if (file)
        fclose(file);
    return hertz;
}

int main(void)
{
    const Moment start = read_both();
    uint64_t last = start.ticks;
    unsigned steps_back = 0;

    tap_plan(3);
    for (unsigned i = 0; i < READS; i++) {
        const uint64_t now = counter_read();

        steps_back += now < last;
        last = now;
    }
    tap_ok(steps_back == 0, "it stepped back %u times in %d reads", steps_back, READS);
    tap_ok(last > start.ticks, "it advances");
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    const Moment end = read_both();
    const double measured = (double)(end.ticks - start.ticks) / (end.seconds - start.seconds);
    const double stated = stated_frequency();

    tap_ok(fabs(measured - stated) < stated / 100,
           "it runs at %.1f MHz, and /proc/cpuinfo says %.1f", measured / 1e6, stated / 1e6);
    return tap_done();
}
