#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static atomic_int first_signal, status_requests;

static void note_signal(int number)
{
    int none = 0;

    if (number == SIGUSR1)
        status_requests++;
    else
        atomic_compare_exchange_strong(&first_signal, &none, number);
}

void interrupt_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    const struct sigaction noting = {.sa_handler = note_signal, .sa_flags = SA_RESTART};

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction before;

        sigaction(numbers[i], &noting, &before);
        if (numbers[i] == SIGHUP && before.sa_handler == SIG_IGN) /* nohup */
            sigaction(SIGHUP, &before, NULL);
    }
}

int interrupt_signal(void)
{
    return first_signal;
}

bool interrupt_check(GError **error)
{
    return first_signal == 0 || fail(error, ERROR_INTERRUPTED, "interrupted");
}

int interrupt_status_requests(void)
{
    return status_requests;
}

void interrupt_die_by(int number)
{
    sigset_t all;

    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* a core of archrig would only mislead */
    signal(number, SIG_DFL);
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    raise(number);
    _exit(128 + number);
}
