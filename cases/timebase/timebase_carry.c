/* A read is right even if the lower word carries into the upper while it is under way. That
 * happens once in 2^32 ticks; on the counted clock, sleeping until then takes next to no time. */
#include "frequency.h"

#include <archrig/tap.h>
#include <inttypes.h>

static const double MARGIN_SECONDS = 0.002;

static double frequency;
static uint32_t upper_at_start;

static uint32_t upper_word(uint64_t ticks)
{
    return (uint32_t)(ticks >> 32);
}

static double seconds_to_carry(void)
{
    return (UINT32_MAX - (uint32_t)counter_read()) / frequency;
}

/* Stands for another thread that gets the processor in the middle of a read. */
static void sleep_past_carry(void)
{
    while (upper_word(counter_read()) == upper_at_start)
        sleep_seconds(seconds_to_carry() + MARGIN_SECONDS);
}

static void check_interrupted_read(void)
{
    const uint64_t before = counter_read();

    upper_at_start = upper_word(before);
    const uint64_t during = counter_read_with(sleep_past_carry), after = counter_read();

    tap_ok(upper_word(during) > upper_at_start && before < during && during <= after,
           "a read that waits through a carry gives %#" PRIx64 ", between %#" PRIx64
           " and %#" PRIx64,
           during, before, after);
}

static void check_reads_across_carry(void)
{
    unsigned reads = 0, steps_back = 0;

    for (double left; (left = seconds_to_carry()) > 2 * MARGIN_SECONDS;)
        sleep_seconds(left * 0.9 - MARGIN_SECONDS);
    uint64_t last = counter_read();

    for (const uint32_t upper = upper_word(last); upper_word(last) == upper; reads++) {
        const uint64_t now = counter_read();

        steps_back += now < last;
        last = now;
    }
    tap_ok(steps_back == 0, "%u reads in a row run into the next carry, with %u steps back", reads,
           steps_back);
}

int main(void)
{
#ifdef __sparc__
    tap_skip_all("%%tick has no halves to read apart");
#endif
    tap_plan(2);
    frequency = measured_frequency();
    check_interrupted_read();
    check_reads_across_carry();
    return tap_done();
}
