/* Two threads take two locks in opposite orders. */
#include <pthread.h>

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(second);
}

static void *other_thread(void *unused)
{
    take_both(&right, &left);
    return unused;
}

int main(void)
{
    pthread_t other;

    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&other, NULL, other_thread, NULL);
    take_both(&left, &right);
    return pthread_join(other, NULL);
}
