/* A timer on a thread's own CPU clock samples that thread: in its own code, and not while it
 * sleeps. */
#define _GNU_SOURCE
#include "program_counter.h"
#include "section.h"

#include <archrig/tap.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum {
    SAMPLES = 5,
    PERIOD_NS = 4000000
};

typedef struct Worker Worker;

struct Worker {
    void (*run)(Worker *worker);
    const char *start, *end; /* of that function */
    pthread_t thread;
    volatile sig_atomic_t is_running, samples, in_own_code, misdelivered;
};

static __thread Worker *self;

static void take_sample(int number, siginfo_t *info, void *context)
{
    const uintptr_t address = interrupted_address(context);
    Worker *owner = info->si_value.sival_ptr;

    (void)number;
    owner->misdelivered += owner != self;
    if (!owner->is_running)
        return;
    owner->in_own_code += address >= (uintptr_t)owner->start && address < (uintptr_t)owner->end;
    owner->is_running = ++owner->samples < SAMPLES;
}

IN_SECTION(left_code) static void run_left(Worker *worker)
{
    for (worker->is_running = true; worker->is_running;)
        continue;
}

IN_SECTION(right_code) static void run_right(Worker *worker)
{
    for (worker->is_running = true; worker->is_running;)
        continue;
}

static void *run_sampled(void *worker)
{
    const struct itimerspec period = {{.tv_nsec = PERIOD_NS}, {.tv_nsec = PERIOD_NS}};
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = worker};
    timer_t timer;

    self = worker;
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0 ||
        timer_settime(timer, 0, &period, NULL) != 0)
        tap_bail_out("cannot start a thread's timer");
    self->run(self);
    timer_delete(timer);
    return NULL;
}

static Worker busy[] = {{.run = run_left, .start = left_code_start, .end = left_code_end},
                        {.run = run_right, .start = right_code_start, .end = right_code_end}};

static void wait_for_others(Worker *worker)
{
    worker->is_running = true;
    for (unsigned i = 0; i < 2; i++)
        pthread_join(busy[i].thread, NULL);
}

int main(void)
{
    const struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO};
    static Worker idle = {.run = wait_for_others};

    tap_plan(3);
    sigaction(SIGPROF, &action, NULL);
    for (unsigned i = 0; i < 2; i++)
        if (pthread_create(&busy[i].thread, NULL, run_sampled, &busy[i]) != 0)
            tap_bail_out("cannot start a thread");
    run_sampled(&idle);
    for (unsigned i = 0; i < 2; i++)
        tap_ok(busy[i].misdelivered == 0 && busy[i].in_own_code == SAMPLES,
               "busy thread %u has %d of %d samples in its own code, and %d went elsewhere", i + 1,
               busy[i].in_own_code, SAMPLES, busy[i].misdelivered);
    tap_ok(idle.samples == 0, "the thread that waits for them has %d", idle.samples);
    return tap_done();
}
