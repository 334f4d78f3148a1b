#include "agent/children.h"

#include "agent/channel.h"
#include "agent/crash.h"
#include "agent/identity.h"
#include "agent/room.h"
#include "agent/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEATH_PATIENCE_SECONDS = 20,
    WAIT_STEP_MS = 20
};

static int child_events = -1;
static int last_pid_setting = -1;
static pid_t leader;
static int leader_status;
static bool leader_has_ended;

void children_init(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    child_events = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    sigaddset(&signals, SIGPIPE);
    last_pid_setting = open("/proc/sys/kernel/ns_last_pid", O_RDWR | O_CLOEXEC);
    REQUIRE(child_events >= 0 && sigprocmask(SIG_BLOCK, &signals, NULL) == 0, "watch children");
}

int children_descriptor(void)
{
    return child_events;
}

typedef struct {
    const WireJob *job;
    const WireCommand *command;
    const int *streams;
    const char *failed_step; /* written by the child, which shares our memory until exec */
    int failure;
} Launch;

static bool become_killable(void)
{
    const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    return score >= 0 && write(score, "0", 1) == 1;
}

static int launch_command(void *data)
{
    Launch *launch = data;
    const WireCommand *command = launch->command;
    const union {
        const char **given;
        char **passed;
    } arguments = {command->arguments}, environment = {command->environment};
    sigset_t none;
    bool ready = setsid() > 0;

    for (int stream = 0; stream < 3; stream++)
        ready = ready && dup2(launch->streams[stream], stream) == stream;
    if (launch->job->flags & WIRE_JOB_TERMINAL)
        ready = ready && ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0;
    sigemptyset(&none);
    umask(launch->job->umask);
    launch->failed_step = "prepare a process for";
    if (ready && become_killable() && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        identity_assume(launch->job)) {
        launch->failed_step = "enter the working directory of";
        if (chdir(command->directory) == 0) {
            launch->failed_step = "start";
            environ = environment.passed;
            /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): misreads the union */
            execvp(command->program, arguments.passed);
        }
    }
    launch->failure = errno;
    _exit(EXIT_FAILURE);
}

const char *children_start(const WireJob *job, uint32_t command, const int streams[3])
{
    static _Alignas(64) char stack[256 << 10];
    Launch launch = {.job = job, .command = &job->commands[command], .streams = streams};
    char **own_environment = environ;

    /* The same case then has the same process ids in every run. */
    if (command == 0 && last_pid_setting >= 0)
        REQUIRE(pwrite(last_pid_setting, "1", 1, 0) == 1, "reset process ids");
    if (room_area(job, launch.command->directory) == ROOM_AREA_ROOT ||
        job->mount_count > 0) /* a working directory that is not shared is an empty one */
        room_make_mount_point(job, launch.command->directory, true);
    leader_has_ended = false;
    leader = clone(launch_command, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
    environ = own_environment;
    REQUIRE(leader > 0, "make a process");
    if (launch.failure == 0)
        return NULL;
    return path_of("cannot %s %s: %s", launch.failed_step, launch.command->program,
                   strerror(launch.failure));
}

pid_t children_leader(void)
{
    return leader;
}

pid_t children_newest_id(void)
{
    char digits[16] = {0};

    return pread(last_pid_setting, digits, sizeof digits - 1, 0) > 0
               ? (pid_t)strtol(digits, NULL, 10)
               : leader;
}

bool children_leader_ended(int *status)
{
    *status = leader_status;
    return leader_has_ended;
}

static int pending_signal(int stop_status)
{
    const bool is_event = stop_status >> 16 != 0;

    return is_event ? 0 : WSTOPSIG(stop_status);
}

static void handle_status(pid_t pid, int status)
{
    if (WIFSTOPPED(status)) {
        /* A thread that stopped after we gave up on it, or that asked us to trace it. */
        ptrace(PTRACE_DETACH, pid, NULL, (void *)(intptr_t)pending_signal(status));
    } else if (pid == leader && !leader_has_ended) {
        leader_status = status;
        leader_has_ended = true;
    }
}

static void clear_events(void)
{
    struct signalfd_siginfo event;

    while (read(child_events, &event, sizeof event) > 0)
        continue;
}

static void await_event(void)
{
    poll(&(struct pollfd){.fd = child_events, .events = POLLIN}, 1, WAIT_STEP_MS);
    clear_events();
    channel_keep_alive();
}

/* Returns whether any child is left. */
static bool reap_all(void)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        handle_status(pid, status);
    return pid == 0;
}

void children_reap(void)
{
    clear_events();
    reap_all();
}

bool children_await_stop(pid_t tid, uint64_t deadline_ns, int *signal)
{
    for (;;) {
        int status;
        const pid_t found = waitpid(tid, &status, WNOHANG | __WALL);

        if (found > 0 && WIFSTOPPED(status)) {
            *signal = pending_signal(status);
            return true;
        }
        if (found > 0)
            handle_status(found, status);
        if (found != 0 || monotonic_ns() > deadline_ns)
            return false;
        await_event();
    }
}

bool children_end_all(void)
{
    const uint64_t deadline_ns = monotonic_ns() + (uint64_t)DEATH_PATIENCE_SECONDS * NS_PER_SECOND;

    while (reap_all()) {
        if (monotonic_ns() > deadline_ns)
            return false;
        kill(-1, SIGKILL);
        crash_discard_pending();
        await_event();
    }
    return true;
}
