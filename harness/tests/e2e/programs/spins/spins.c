/* Jobs that keep running: endless loops, and work that is merely slow. */
#include "../scenario.h"

#include <time.h>

static volatile unsigned flag, digest;

FRAME static unsigned next_state(unsigned state)
{
    return state * 5 + 1;
}

FRAME static void around_helper(void)
{
    for (unsigned state = 0; !flag;)
        state = next_state(state);
}

static inline __attribute__((always_inline)) unsigned load_flag(void)
{
    return flag;
}

FRAME static void around_inlined_helper(void)
{
    while (load_flag() != 7)
        digest++;
}

static inline __attribute__((always_inline)) void inlined_loop(void)
{
    while (!flag)
        digest++;
}

FRAME static void in_inlined_function(void)
{
    digest = 3;
    inlined_loop();
    digest = 4;
}

/* Nearly every sample falls in here, and yet it returns each time. */
FRAME static unsigned sweep(void)
{
    for (unsigned i = 0; i < 200000; i++)
        digest += i;
    return 1;
}

FRAME static void around_long_helper(void)
{
    unsigned rounds = 0;

    while (sweep())
        rounds += flag + 1;
    digest = rounds;
}

FRAME static void around_libc(void)
{
    static char block[1 << 16];

    while (!flag)
        memset(block, (int)digest++, sizeof block - flag);
    CHECK(block[digest % 8] == 0);
}

FRAME static void around_vdso(void)
{
    struct timespec now;

    while (clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        continue;
}

FRAME static void take_spin_lock(pthread_spinlock_t *lock)
{
    pthread_spin_lock(lock);
    STAY();
}

static void in_spin_lock(void)
{
    pthread_spinlock_t lock;

    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    while (!flag)
        take_spin_lock(&lock);
}

static void *sleep_forever(void *unused)
{
    pause();
    return unused;
}

FRAME static void *spin_in_worker(void *unused)
{
    while (!flag)
        continue;
    return unused;
}

static void among_idle_threads(void)
{
    start_thread(sleep_forever, NULL);
    start_thread(sleep_forever, NULL);
    pthread_join(start_thread(spin_in_worker, NULL), NULL);
}

/* As a runtime does that waits for a thread to reach a safe point. */
static void behind_a_yielder(void)
{
    start_thread(spin_in_worker, NULL);
    while (!flag)
        sched_yield();
}

static void behind_a_spin_lock(void)
{
    pthread_spinlock_t lock;

    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    take_spin_lock(&lock);
    start_thread(spin_in_worker, NULL);
    take_spin_lock(&lock);
}

FRAME static void slow_and_unflushed(void)
{
    puts("1..100000");
    for (unsigned test = 1; !flag; test++) {
        for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
            continue;
        printf("ok %u\n", test);
    }
}

FRAME static void long_sleep(void)
{
    sleep(500);
    STAY();
}

SCENARIOS(SCENARIO(around_helper), SCENARIO(around_inlined_helper), SCENARIO(in_inlined_function),
          SCENARIO(around_long_helper), SCENARIO(around_libc), SCENARIO(around_vdso),
          SCENARIO(in_spin_lock), SCENARIO(among_idle_threads), SCENARIO(slow_and_unflushed),
          SCENARIO(long_sleep), SCENARIO(behind_a_yielder), SCENARIO(behind_a_spin_lock))
