/* Programs that look stuck for a while, or that would notice being watched. All must pass. */
#define _GNU_SOURCE
#include "../scenario.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>

/* Long enough for the agent to look twice. */
enum {
    WAIT_US = 900000,
    WAIT_NS = 1000 * WAIT_US
};

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void socket_timeout(void)
{
    const struct timeval patience = {.tv_usec = WAIT_US};
    int ends[2];
    char byte;

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    CHECK(read(ends[0], &byte, 1) < 0 && errno == EAGAIN);
}

static void timer_descriptor(void)
{
    const int timer = timerfd_create(CLOCK_REALTIME, 0), events = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};

    CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = WAIT_NS}, NULL) == 0);
    CHECK(epoll_ctl(events, EPOLL_CTL_ADD, timer, &event) == 0);
    CHECK(epoll_wait(events, &event, 1, -1) == 1);
}

static void posix_timer(void)
{
    timer_t timer;

    signal(SIGALRM, count_signal);
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = WAIT_NS}, NULL) == 0);
    pause();
    CHECK(signals == 1);
}

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* These two run until the test has made archrig look at them several times. */
enum {
    WATCHED_SECONDS = 2
};

static void *compute_under_signals(void *ends)
{
    for (const double start = seconds(); seconds() - start < WATCHED_SECONDS;) {
        const sig_atomic_t before = signals;

        CHECK(raise(SIGUSR1) == 0 && signals == before + 1);
    }
    CHECK(write(((int *)ends)[1], "x", 1) == 1);
    return NULL;
}

static void signals_and_sleepers(void)
{
    int ends[2];
    char byte;

    CHECK(pipe(ends) == 0 &&
          sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL) == 0);
    start_thread(compute_under_signals, ends);
    CHECK(read(ends[0], &byte, 1) == 1);
}

static void traces_its_child(void)
{
    for (const double start = seconds(); seconds() - start < WATCHED_SECONDS;) {
        const pid_t child = fork();
        int status;

        if (child == 0) {
            CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0);
            for (const double begun = seconds(); seconds() - begun < 0.1;)
                continue;
            _exit(5);
        }
        CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
              WSTOPSIG(status) == SIGSTOP);
        CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
    }
}

SCENARIOS(SCENARIO(socket_timeout), SCENARIO(timer_descriptor), SCENARIO(posix_timer),
          SCENARIO(signals_and_sleepers), SCENARIO(traces_its_child))
