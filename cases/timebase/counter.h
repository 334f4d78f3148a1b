/* Reads each processor's free-running 64-bit counter. */
#pragma once

#include <stdint.h>

#if defined(__powerpc__) && !defined(__powerpc64__)
static inline uint32_t timebase_upper(void)
{
    uint32_t half;

    __asm__ volatile("mfspr %0, 269" : "=r"(half));
    return half;
}

static inline uint32_t timebase_lower(void)
{
    uint32_t half;

    __asm__ volatile("mfspr %0, 268" : "=r"(half));
    return half;
}
#endif

/* `pause` is called at the worst moment for a thread to be preempted. */
static inline uint64_t counter_read_with(void (*pause)(void))
{
    uint64_t ticks;

#if defined(__powerpc__) && defined(TWIN_SINGLE_READ)
    /* On 32 bits `ticks` is a pair of registers, and this fills only the first: the upper half. */
    pause();
    __asm__ volatile("mftb %0" : "=r"(ticks));
#elif defined(__powerpc64__)
    pause();
    __asm__ volatile("mfspr %0, 268" : "=r"(ticks));
#elif defined(__powerpc__) && defined(TWIN_NO_RETRY)
    ticks = (uint64_t)timebase_upper() << 32;
    pause();
    ticks |= timebase_lower();
#elif defined(__powerpc__)
    uint32_t upper, lower;

    do { /* the lower word may carry between the two reads */
        upper = timebase_upper();
        pause();
        lower = timebase_lower();
    } while (timebase_upper() != upper);
    ticks = (uint64_t)upper << 32 | lower;
#elif defined(__sparc__) && defined(__arch64__)
    pause();
    __asm__ volatile("rd %%tick, %0" : "=r"(ticks));
    ticks &= INT64_MAX; /* the top bit is a permission */
#elif defined(__sparc__)
    uint32_t upper, lower;

    /* The kernel keeps the upper half of a 32-bit program's %g and %o registers only. */
    pause();
    __asm__ volatile("rd %%tick, %%g1; srlx %%g1, 32, %0; srl %%g1, 0, %1"
                     : "=r"(upper), "=r"(lower)
                     :
                     : "g1");
    ticks = (uint64_t)(upper & INT32_MAX) << 32 | lower;
#elif defined(__s390x__)
    pause();
    __asm__ volatile("stckf %0" : "=Q"(ticks) : : "cc");
#elif defined(__x86_64__) || defined(__i386__)
    uint32_t upper, lower;

    pause();
    __asm__ volatile("rdtsc" : "=d"(upper), "=a"(lower));
    ticks = (uint64_t)upper << 32 | lower;
#else
#error "no counter is known for this processor"
#endif
    return ticks;
}

static inline void no_pause(void)
{
}

static inline uint64_t counter_read(void)
{
    return counter_read_with(no_pause);
}
