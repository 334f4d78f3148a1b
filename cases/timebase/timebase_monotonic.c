/* The counter never steps back on one CPU. */
#include "counter.h"

#include <archrig/tap.h>

enum {
    READS = 50000
};

int main(void)
{
    const uint64_t start = counter_read();
    uint64_t last = start;
    unsigned steps_back = 0;

    tap_plan(2);
    for (unsigned i = 0; i < READS; i++) {
        const uint64_t now = counter_read();

        steps_back += now < last;
        last = now;
    }
    tap_ok(steps_back == 0, "it stepped back %u times in %d reads", steps_back, READS);
    tap_ok(last > start, "it advances");
    return tap_done();
}
