#include "agent/stuck.h"

#include "agent/channel.h"
#include "agent/children.h"
#include "agent/streams.h"
#include "agent/system.h"
#include "agent/tasks.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

/* A caller that means to signal an idle program gets a while to do so. */
enum {
    LOOKS = 2,
    LOOKS_IF_SIGNALS_MAY_COME = 6
};

bool stuck_has_pending_timer(void)
{
    static const char *const kernels_own[] = {"tick_", "sched_", "watchdog_", "dl_", "sync_timer"};

    for (const char *line = read_file("/proc/timer_list", NULL); (line = strstr(line, ">, "));) {
        bool is_kernels = false;

        line += strlen(">, ");
        line += *line == '.'; /* ELFv1 names a function's code so */
        for (size_t i = 0; i < COUNT_OF(kernels_own); i++)
            is_kernels |= strncmp(line, kernels_own[i], strlen(kernels_own[i])) == 0;
        if (!is_kernels)
            return true;
    }
    return false;
}

/* Whether a connection retransmits, probes or keeps alive: its row has a timer of that kind. */
static bool has_tcp_timer(const char *table)
{
    for (const char *row = read_file(table, NULL); (row = strchr(row, '\n')) && row[1];) {
        const char *field = ++row;

        for (int skipped = 0; skipped < 5; skipped++) {
            field += strspn(field, " ");
            field += strcspn(field, " ");
        }
        const long kind = strtol(field, NULL, 16), none = 0, time_wait = 3;

        if (kind != none && kind != time_wait)
            return true;
    }
    return false;
}

static bool has_socket_timeout(int socket, int option)
{
    struct timeval timeout = {0};

    return getsockopt(socket, SOL_SOCKET, option, &timeout, &(socklen_t){sizeof timeout}) == 0 &&
           (timeout.tv_sec || timeout.tv_usec);
}

/* Timeouts of sockets and terminals run on the timer wheel, which /proc does not list. */
static bool never_times_out(Task task, int number, const char *link)
{
    const bool is_socket = strncmp(link, "socket:", strlen("socket:")) == 0;

    if (!is_socket && strncmp(link, "/dev/pt", strlen("/dev/pt")) != 0)
        return true;
    const int process = (int)syscall(SYS_pidfd_open, task.pid, 0);
    const int copy = (int)syscall(SYS_pidfd_getfd, process, number, 0);
    struct termios modes;
    bool is_timed = copy < 0;

    if (is_socket)
        is_timed |= has_socket_timeout(copy, SO_RCVTIMEO) || has_socket_timeout(copy, SO_SNDTIMEO);
    else
        is_timed |= tcgetattr(copy, &modes) == 0 && !(modes.c_lflag & ICANON) && modes.c_cc[VTIME];
    close(copy);
    close(process);
    return !is_timed;
}

static bool reads_standard_input(Task task)
{
    const char *arguments = strchr(task_read(task, "syscall"), ' ');
    struct stat status;

    return !arguments ||
           stat(task_path(task, path_of("fd/%ld", strtol(arguments, NULL, 16))), &status) != 0 ||
           status.st_ino == streams_inode(STDIN_FILENO);
}

/* Whether the thread waits for the job itself, so that input from the host would not wake it. */
static bool waits_inward(Task task)
{
    static const char *const places[] = {"futex",    "do_wait", "pipe_write",
                                         "rt_mutex", "pause",   "sigsuspend"};
    const char *place = task_read(task, "wchan");

    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (strstr(place, places[i]))
            return true;
    return strstr(place, "pipe_read") && !reads_standard_input(task);
}

/* A signal from the caller could then do more than end it. */
static bool expects_signals(Task task)
{
    const uint64_t passed_on =
        1U << (SIGINT - 1) | 1U << (SIGTERM - 1) | 1U << (SIGHUP - 1) | 1U << (SIGUSR2 - 1);

    return task.pid == children_leader() &&
           (strstr(task_read(task, "wchan"), "sigtimedwait") ||
            (task_status_field(task, "SigCgt:", 16) | task_status_field(task, "SigBlk:", 16)) &
                passed_on);
}

static bool waits_after_vfork(Task task)
{
    const char *place = task_read(task, "wchan");

    return strstr(place, "kernel_clone") || strstr(place, "vfork");
}

static bool sleeps_for_good(Task task, const WireJob *job)
{
    const char state = task_state(task);

    /* After vfork() only the child can end the wait, and that is judged by itself. */
    if (state == 'Z' || (state == 'D' && waits_after_vfork(task)))
        return true;
    if (state != 'S' && state != 'T' && state != 't')
        return false;
    if ((job->flags & WIRE_JOB_SIGNALS) && expects_signals(task))
        return false;
    return state != 'S' || !streams_input_may_come() || waits_inward(task);
}

static bool looks_stuck(const TaskList *list, const WireJob *job, uint64_t *switches)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!sleeps_for_good(list->tasks[i], job))
            return false;
        *switches += task_status_field(list->tasks[i], "\nvoluntary_ctxt_switches:", 10) + 1;
        channel_keep_alive();
    }
    /* One may have been set, or have fired, while we looked. */
    if (stuck_has_pending_timer() || has_tcp_timer("/proc/net/tcp") ||
        has_tcp_timer("/proc/net/tcp6") || strstr(read_file("/proc/locks", NULL), "LEASE"))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (tasks_starts_process(list, i) && !task_each_descriptor(list->tasks[i], never_times_out))
            return false;
    return list->count > 0;
}

/* The count of runnable tasks includes the agent. */
static bool anything_runs(void)
{
    const char *slash = strchr(read_file("/proc/loadavg", NULL), '/');

    return !slash || strncmp(slash - 2, " 1", 2) != 0;
}

bool stuck_for_certain(StuckWatch *watch, const WireJob *job)
{
    const StuckWatch before = *watch;
    const bool is_calm = !anything_runs();
    TaskList list = {0};

    *watch = (StuckWatch){0};
    /* A kernel worker that wakes on the same tick as we do need not start the count again. */
    if ((job->flags & WIRE_JOB_TERMINAL) || !(is_calm || before.was_calm) ||
        stuck_has_pending_timer())
        return false;
    streams_drain(); /* a thread may be waiting for room in our pipe */
    tasks_list(&list);
    if (looks_stuck(&list, job, &watch->switches)) {
        watch->looks = before.switches == watch->switches ? before.looks + 1 : 1;
        watch->was_calm = is_calm;
    }
    tasks_clear(&list);
    return is_calm &&
           watch->looks >= (job->flags & WIRE_JOB_SIGNALS ? LOOKS_IF_SIGNALS_MAY_COME : LOOKS);
}
