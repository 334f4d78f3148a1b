/* A sampling profiler in a few lines: a timer, and the address at which its signal arrives.
 * Needs _GNU_SOURCE. */
#pragma once

#include "program_counter.h"

#include <archrig/tap.h>
#include <time.h>

enum {
    MAX_SAMPLES = 4096,
    GAP_NS = 80000
};

static uintptr_t samples[MAX_SAMPLES];
static volatile sig_atomic_t sample_count;
static timer_t sample_timer;

/* Set anew after each sample, so that the program always gets to run between two. Uneven gaps
 * keep the samples out of step with its loops. */
static inline void sampler_arm(void)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    const long gap = GAP_NS + (long)(((uint32_t)sample_count * golden_ratio >> 8) % (GAP_NS / 4));

    timer_settime(sample_timer, 0, &(struct itimerspec){.it_value.tv_nsec = gap}, NULL);
}

static inline void sampler_take(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    samples[sample_count++] = interrupted_address(context);
    if (sample_count < MAX_SAMPLES)
        sampler_arm();
}

static inline void sampler_start(void)
{
    const struct sigaction action = {.sa_sigaction = sampler_take, .sa_flags = SA_SIGINFO};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};

    sample_count = 0;
    if (sigaction(SIGPROF, &action, NULL) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &sample_timer) != 0)
        tap_bail_out("cannot start the sampling timer");
    sampler_arm();
}

static inline void sampler_stop(void)
{
    timer_delete(sample_timer);
}

static inline int samples_between(const void *start, const void *end)
{
    int count = 0;

    for (int i = 0; i < sample_count; i++)
        count += samples[i] >= (uintptr_t)start && samples[i] < (uintptr_t)end;
    return count;
}
