/* Generated code that reads a slot through the thread register agrees with __thread and with
 * pthread_getspecific, wherever the kernel has to carry that register along. */
#define _GNU_SOURCE
#include "inline_reader.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 3,
    PREEMPTIONS = 2,
    READS_BETWEEN_LOOKS = 1000
};

typedef struct {
    pthread_t thread;
    bool at_start, in_handler, when_preempted;
} Worker;

static __thread volatile Word slot;
static __thread volatile sig_atomic_t agreed_in_handler;
static pthread_key_t key;
static pthread_barrier_t all_started;
static Function read_inline;
static _Atomic int unfinished = THREADS;

static void set_own(const void *value)
{
    slot = (Word)value;
    pthread_setspecific(key, value);
}

static bool all_agree(void)
{
    const Word value = read_inline(0, 0);

    return value == slot && value == (Word)pthread_getspecific(key);
}

static void check_in_handler(int number)
{
    (void)number;
    agreed_in_handler = all_agree();
}

static bool agree_in_handler(void)
{
    const struct sigaction action = {.sa_handler = check_in_handler};

    return sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0 && agreed_in_handler;
}

static long preemptions(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

/* Each thread goes on until all have been preempted, so that there is always one to switch to. */
static bool agree_when_preempted(void)
{
    const long enough = preemptions() + PREEMPTIONS;
    bool agrees = true, is_counted = false;

    while (unfinished > 0) {
        for (unsigned i = 0; i < READS_BETWEEN_LOOKS; i++)
            agrees &= all_agree();
        if (!is_counted && preemptions() >= enough) {
            is_counted = true;
            unfinished--;
        }
    }
    return agrees;
}

static void *work(void *data)
{
    Worker *worker = data;

    set_own(worker);
    pthread_barrier_wait(&all_started);
    worker->at_start = all_agree() && slot == (Word)worker;
    worker->in_handler = agree_in_handler();
    worker->when_preempted = agree_when_preempted();
    return NULL;
}

static bool agree_after_fork(void)
{
    const pid_t child = fork();
    int status = -1;

    if (child == 0) {
        const bool inherits = all_agree();

        set_own(&status);
        _exit(inherits && all_agree() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return waitpid(child, &status, 0) == child && status == 0 && all_agree();
}

int main(void)
{
    Code code = code_new();
    Worker workers[THREADS], all = {.at_start = true, .in_handler = true, .when_preempted = true};

    if (pthread_key_create(&key, NULL) != 0 ||
        pthread_barrier_init(&all_started, NULL, THREADS) != 0)
        tap_bail_out("cannot make a key and a barrier");
    read_inline = generate_reader(&code, &slot);
    set_own(&all);
    if (!tap_ok(all_agree(), "the slot is %ld bytes from the thread register",
                (long)thread_offset_of(&slot)))
        return tap_done();
    for (unsigned i = 0; i < THREADS; i++)
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            tap_bail_out("cannot start a thread");
    for (unsigned i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        all.at_start &= workers[i].at_start;
        all.in_handler &= workers[i].in_handler;
        all.when_preempted &= workers[i].when_preempted;
    }
    tap_ok(all.at_start, "each of %d threads reads its own value", THREADS);
    tap_ok(all.in_handler, "so does its signal handler");
    tap_ok(all.when_preempted, "and it still does after being preempted");
    tap_ok(agree_after_fork(), "a forked child reads its own copy");
    return tap_done();
}
