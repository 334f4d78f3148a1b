#include "guest/tsc.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#if defined(__x86_64__) || defined(__i386__)

typedef struct {
    uint64_t ticks, ns;
} Reading;

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The quickest of several tries is one that nothing interrupted. */
static Reading read_both(void)
{
    uint64_t least = UINT64_MAX;
    Reading best = {0};

    for (int i = 0; i < 16; i++) {
        const uint64_t before = now_ns(), ticks = __builtin_ia32_rdtsc(), span = now_ns() - before;

        if (span < least) {
            least = span;
            best = (Reading){ticks, before + span / 2};
        }
    }
    return best;
}

static unsigned host_khz(void)
{
    const Reading start = read_both();

    g_usleep(2000);
    const Reading end = read_both();

    return (unsigned)((double)(end.ticks - start.ticks) * 1e6 / (double)(end.ns - start.ns));
}

#else

/* What QEMU counts on other hosts depends on its version. */
static unsigned host_khz(void)
{
    return 0;
}

#endif

char *tsc_kernel_arguments(const Machine *machine, bool is_local)
{
    g_autofree char *given = machine_kernel_arguments(machine);

    if (machine->counted_clock || !strstr(given, "tsc=reliable"))
        return g_steal_pointer(&given);
    const unsigned khz = is_local ? host_khz() : 0;

    return khz ? g_strdup_printf("%s tsc_early_khz=%u", given, khz)
               : g_strconcat(given, " clocksource=hpet", NULL);
}
