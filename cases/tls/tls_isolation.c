/* Each thread has its own value, whether it is reached by __thread, by a pthread key, or at a
 * fixed distance from the thread register. */
#include "thread_register.h"

#include <archrig/tap.h>
#include <pthread.h>
#include <sched.h>

enum {
    THREADS = 6,
    ROUNDS = 200,
    INITIAL = 7
};

typedef struct {
    pthread_t thread;
    uintptr_t own, thread_pointer;
    bool starts_fresh, keeps_variable, keeps_key, agrees_with_register;
} Worker;

static __thread volatile uintptr_t variable = INITIAL;
static pthread_key_t key;
static pthread_barrier_t all_written;
static uintptr_t distance;

static void *work(void *data)
{
    Worker *worker = data;

    worker->starts_fresh = variable == INITIAL && pthread_getspecific(key) == NULL;
    worker->thread_pointer = thread_register();
    worker->keeps_variable = worker->keeps_key = worker->agrees_with_register = true;
    variable = worker->own;
    pthread_setspecific(key, worker);
    pthread_barrier_wait(&all_written);
    for (unsigned round = 0; round < ROUNDS; round++) {
        sched_yield();
        worker->keeps_variable &= variable == worker->own;
        worker->keeps_key &= pthread_getspecific(key) == worker;
        worker->agrees_with_register &=
            *(volatile uintptr_t *)(thread_register() + distance) == worker->own;
    }
    return NULL;
}

int main(void)
{
    Worker workers[THREADS], all = {.starts_fresh = true,
                                    .keeps_variable = true,
                                    .keeps_key = true,
                                    .agrees_with_register = true};
    bool are_distinct = true;

    tap_plan(6);
    distance = (uintptr_t)&variable - thread_register();
    variable = 1;
    if (pthread_key_create(&key, NULL) != 0 ||
        pthread_barrier_init(&all_written, NULL, THREADS) != 0)
        tap_bail_out("cannot make a key and a barrier");
    pthread_setspecific(key, &all);
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i] = (Worker){.own = 1000 + i};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            tap_bail_out("cannot start a thread");
    }
    for (unsigned i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        all.starts_fresh &= workers[i].starts_fresh;
        all.keeps_variable &= workers[i].keeps_variable;
        all.keeps_key &= workers[i].keeps_key;
        all.agrees_with_register &= workers[i].agrees_with_register;
        for (unsigned j = 0; j < i; j++)
            are_distinct &= workers[i].thread_pointer != workers[j].thread_pointer;
    }
    tap_ok(all.starts_fresh, "a new thread sees the initial values, not its creator's");
    tap_ok(all.keeps_variable, "__thread keeps each thread's value across switches");
    tap_ok(all.keeps_key, "so does a pthread key");
    tap_ok(are_distinct, "each thread has its own thread register");
    tap_ok(all.agrees_with_register, "the variable is %ld bytes from it in every thread",
           (long)distance);
    tap_ok(variable == 1 && pthread_getspecific(key) == &all,
           "the main thread's values are untouched");
    return tap_done();
}
