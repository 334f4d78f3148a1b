/* Races with narrow windows, and their corrected versions. */
#include "scenario.h"

#include <stdbool.h>

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile bool is_ready, is_corrected;

static void work(unsigned rounds)
{
    for (volatile unsigned round = 0; round < rounds; round++)
        continue;
}

static void *announce(void *unused)
{
    work(3000);
    pthread_mutex_lock(&accounts);
    is_ready = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&accounts);
    return unused;
}

/* The faulty version looks at the flag before it takes the lock, and not again. */
FRAME static void await_ready(void)
{
    const volatile int witness = 4242;
    const bool seemed_ready = is_ready;

    work(20);
    pthread_mutex_lock(&accounts);
    if (!(is_corrected ? is_ready : seemed_ready))
        pthread_cond_wait(&changed, &accounts);
    pthread_mutex_unlock(&accounts);
    CHECK(witness == 4242);
}

static void lost_wakeup(void)
{
    for (int round = 0; round < 5; round++) {
        is_ready = false;
        const pthread_t announcer = start_thread(announce, NULL);

        work(2000);
        await_ready();
        pthread_join(announcer, NULL);
        printf("round %d\n", round);
    }
}

FRAME static void transfer(pthread_mutex_t *first, pthread_mutex_t *second)
{
    for (int round = 0; round < 20; round++) {
        work(500);
        pthread_mutex_lock(first);
        pthread_mutex_lock(second);
        pthread_mutex_unlock(second);
        pthread_mutex_unlock(first);
    }
}

static void *audit(void *unused)
{
    transfer(is_corrected ? &accounts : &ledger, is_corrected ? &ledger : &accounts);
    return unused;
}

static void lock_order(void)
{
    const pthread_t auditor = start_thread(audit, NULL);

    transfer(&accounts, &ledger);
    pthread_join(auditor, NULL);
}

static void lost_wakeup_corrected(void)
{
    is_corrected = true;
    lost_wakeup();
}

static void lock_order_corrected(void)
{
    is_corrected = true;
    lock_order();
}

SCENARIOS(SCENARIO(lost_wakeup), SCENARIO(lock_order), SCENARIO(lost_wakeup_corrected),
          SCENARIO(lock_order_corrected))
