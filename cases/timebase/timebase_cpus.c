/* The counter does not step back when a thread moves to another CPU. */
#define _GNU_SOURCE
#include "counter.h"

#include <archrig/tap.h>
#include <sched.h>

enum {
    CPUS = 2,
    MOVES = 40
};

static bool move_to(int cpu)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0 && sched_getcpu() == cpu;
}

int main(void)
{
    uint64_t last = counter_read();
    int moves = 0, steps_back = 0;

    tap_plan(2);
    for (; moves < MOVES && move_to(moves % CPUS); moves++) {
        const uint64_t now = counter_read();

        steps_back += now < last;
        last = now;
    }
    tap_ok(moves == MOVES, "the thread changed CPU %d times", moves);
    tap_ok(steps_back == 0, "the counter stepped back %d times", steps_back);
    return tap_done();
}
