/* Reads each processor's free-running 64-bit counter. */
#pragma once

#include <stdint.h>

static inline uint64_t counter_read(void)
{
#if defined(__powerpc64__)
    uint64_t ticks;

    __asm__ volatile("mfspr %0, 268" : "=r"(ticks));
    return ticks;
#elif defined(__powerpc__)
    uint32_t upper, lower, again;

    /* The lower word may carry between the two reads. */
    do
        __asm__ volatile("mfspr %0, 269; mfspr %1, 268; mfspr %2, 269"
                         : "=r"(upper), "=r"(lower), "=r"(again));
    while (upper != again);
    return (uint64_t)upper << 32 | lower;
#elif defined(__sparc__)
    uint64_t ticks;

    __asm__ volatile("rd %%tick, %0" : "=r"(ticks));
    return ticks & INT64_MAX; /* the top bit is a permission */
#elif defined(__x86_64__) || defined(__i386__)
    uint32_t upper, lower;

    __asm__ volatile("rdtsc" : "=d"(upper), "=a"(lower));
    return (uint64_t)upper << 32 | lower;
#else
#error "no counter is known for this processor"
#endif
}
