/* How fast the counter runs: as measured, and as the system states it. Both are in hertz. */
#pragma once

#include "clock.h"
#include "counter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t ticks;
    double seconds;
} Moment;

/* Of several tries the quickest, since an interrupt may fall into any of them. */
static inline Moment read_both_clocks(void)
{
    Moment best = {0};
    double least = INFINITY;

    for (unsigned try = 0; try < 10; try++) {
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

static inline double measured_frequency(void)
{
    const Moment start = read_both_clocks();

    sleep_seconds(0.01);
    const Moment end = read_both_clocks();

    return (double)(end.ticks - start.ticks) / (end.seconds - start.seconds);
}

/* The text after "NAME :" in /proc/cpuinfo, or "". */
static inline const char *cpuinfo_value(const char *name)
{
    static char line[1024];
    FILE *file = fopen("/proc/cpuinfo", "r");
    const char *colon = NULL;

    while (file && !colon && fgets(line, sizeof line, file))
        if (strncmp(line, name, strlen(name)) == 0)
            colon = strchr(line, ':');
    if (file)
        fclose(file);
    return colon ? colon + 1 : "";
}

static inline double processor_frequency(void)
{
#if defined(__powerpc__)
    return strtod(cpuinfo_value("clock"), NULL) * 1e6;
#elif defined(__sparc__)
    return (double)strtoull(cpuinfo_value("Cpu0ClkTck"), NULL, 16);
#else
    return strtod(cpuinfo_value("cpu MHz"), NULL) * 1e6;
#endif
}

static inline double stated_frequency(void)
{
#if defined(TWIN_CPU_CLOCK)
    return processor_frequency();
#elif defined(__powerpc__)
    return strtod(cpuinfo_value("timebase"), NULL);
#elif defined(__s390x__)
    return 4096e6; /* the architecture makes bit 51 of the TOD clock a microsecond */
#else
    return processor_frequency(); /* %tick and the TSC do count at that rate */
#endif
}
