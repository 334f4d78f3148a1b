#include "guest/thaw.h"

#include "base/process.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

void thaw_on_input(int socket)
{
    process_signal_on_input(socket, getpid(), SIGCONT);
}

void thaw_after(int64_t microseconds)
{
    static timer_t timer;
    static bool has_timer;
    struct sigevent continuing = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    const struct itimerspec once = {
        .it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * 1000}};

    has_timer = has_timer || timer_create(CLOCK_MONOTONIC, &continuing, &timer) == 0;
    if (has_timer)
        timer_settime(timer, 0, &once, NULL);
}
