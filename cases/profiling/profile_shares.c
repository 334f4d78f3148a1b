/* Shares of samples follow shares of work: the same loop, run three times as long in one function
 * as in the other. */
#define _GNU_SOURCE
#include "sampler.h"
#include "section.h"

#include <math.h>

enum {
    ROUNDS = 2,
    UNIT = 60000,
    TOLERANCE = 3
};

static volatile unsigned digest;

IN_SECTION(hot_code) static void hot(unsigned steps)
{
    while (steps-- > 0)
        digest = digest * 33 + steps;
}

IN_SECTION(cold_code) static void cold(unsigned steps)
{
    while (steps-- > 0)
        digest = digest * 33 + steps;
}

int main(void)
{
    tap_plan(2);
    sampler_start();
    for (unsigned round = 0; round < ROUNDS; round++) {
        hot(3 * UNIT);
        cold(UNIT);
    }
    sampler_stop();
    const int in_hot = samples_between(hot_code_start, hot_code_end);
    const int in_both = in_hot + samples_between(cold_code_start, cold_code_end);
    const double share = 100.0 * in_hot / in_both;

    tap_ok(in_both >= sample_count * 95 / 100, "%d of %d samples are in the two functions", in_both,
           sample_count);
    tap_ok(fabs(share - 75) <= TOLERANCE, "the one with 75%% of the work has %.1f%% of them",
           share);
    return tap_done();
}
