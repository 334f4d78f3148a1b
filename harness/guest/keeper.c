#include "guest/keeper.h"

#include "base/files.h"
#include "base/places.h"
#include "base/text.h"
#include "guest/idle.h"
#include "guest/qmp.h"
#include "guest/thaw.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    PAUSE_AFTER_MS = 100,
    REQUEST_PATIENCE_MS = 500,
    BIND_TRIES = 16
};

typedef struct {
    const char *key, *description;
    char *name;
    int directory, listener, signals;
    int lease; /* -1 while idle */
    int handed[KEEPER_DESCRIPTORS];
    GPid qemu;
    int64_t idle_since_us, linger_us;
    bool is_greeted, is_paused, is_doomed;
} Keeper;

static void tie_to_keeper(void *keeper)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(keeper)) /* it has died already */
        raise(SIGKILL);
}

static bool start_qemu(Keeper *keeper, const char *const *arguments)
{
    static const int numbers[] = {KEEPER_CHANNEL, KEEPER_MONITOR, KEEPER_CONSOLE};
    const int console = memfd_create("console", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    int channel[2], monitor[2];

    if (console < 0 || fcntl(console, F_SETFL, O_APPEND) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, monitor) != 0)
        return false;
    memcpy(keeper->handed, (int[]){channel[0], monitor[0], console}, sizeof keeper->handed);
    /* What QEMU itself complains of goes to the console too. */
    if (!g_spawn_async_with_pipes_and_fds(NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                          tie_to_keeper, GINT_TO_POINTER(getpid()), -1, console,
                                          console, (int[]){channel[1], monitor[1], console},
                                          numbers, KEEPER_DESCRIPTORS, &keeper->qemu, NULL, NULL,
                                          NULL, &error))
        dprintf(console, "%s\n", error->message);
    close(channel[1]);
    close(monitor[1]);
    return true;
}

/* Another keeper may remove the directory, as its last user, while we enter it. */
static bool start_listening(Keeper *keeper)
{
    g_autofree char *hidden = g_strconcat(".", keeper->name, NULL);
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    keeper->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    thaw_on_input(keeper->listener);
    for (int tries = 0; tries < BIND_TRIES; tries++) {
        g_auto(Descriptor) directory = places_open_runtime(true, NULL);

        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory,
                 hidden);
        if (bind(keeper->listener, &address, sizeof address) == 0) {
            keeper->directory = g_steal_fd(&directory);
            idle_mark(keeper->directory, hidden, false);
            return listen(keeper->listener, SOMAXCONN) == 0 &&
                   renameat(keeper->directory, hidden, keeper->directory, keeper->name) == 0;
        }
    }
    return false;
}

static bool command_qemu(const Keeper *keeper, const char *command)
{
    g_autoptr(Json) reply =
        qmp_execute(keeper->handed[KEEPER_MONITOR - KEEPER_CHANNEL], command, NULL, NULL);

    return reply != NULL;
}

static bool set_paused(Keeper *keeper, bool is_paused)
{
    if (keeper->is_paused == is_paused)
        return true;
    if (!keeper->is_greeted)
        command_qemu(keeper, "qmp_capabilities");
    keeper->is_greeted = true;
    keeper->is_paused = is_paused;
    idle_mark(keeper->directory, keeper->name, is_paused);
    if (is_paused)
        idle_trim(keeper->directory, keeper->key);
    return command_qemu(keeper, is_paused ? "stop" : "cont");
}

static bool reply_to(const Keeper *keeper, int connection, bool grants_lease)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof keeper->handed)] = {0};
    const struct cmsghdr rights = {CMSG_LEN(sizeof keeper->handed), SOL_SOCKET, SCM_RIGHTS};
    KeeperReply reply = {
        .qemu = keeper->qemu,
        .is_busy = keeper->lease >= 0,
        .idle_seconds =
            (int32_t)((g_get_monotonic_time() - keeper->idle_since_us) / G_USEC_PER_SEC),
    };
    struct iovec packet = {&reply, sizeof reply};
    const struct msghdr header = {.msg_iov = &packet,
                                  .msg_iovlen = 1,
                                  .msg_control = control,
                                  .msg_controllen = grants_lease ? sizeof control : 0};

    g_strlcpy(reply.description, keeper->description, sizeof reply.description);
    memcpy(control, &rights, sizeof rights);
    memcpy(control + CMSG_LEN(0), keeper->handed, sizeof keeper->handed);
    return sendmsg(connection, &header, MSG_NOSIGNAL) > 0;
}

/* Each of these returns whether the guest lives on. */
static bool end_lease(Keeper *keeper)
{
    char packet = 0;

    recv(keeper->lease, &packet, 1, 0);
    close(g_steal_fd(&keeper->lease));
    keeper->idle_since_us = g_get_monotonic_time();
    thaw_after(keeper->linger_us);
    return packet == KEEPER_RELEASE && !keeper->is_doomed;
}

static bool serve_request(Keeper *keeper)
{
    g_auto(Descriptor) connection = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC);
    char request = 0;

    if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, REQUEST_PATIENCE_MS) > 0)
        recv(connection, &request, 1, 0);
    const bool is_idle = keeper->lease < 0;

    if (request == KEEPER_LEASE && is_idle) {
        if (!set_paused(keeper, false))
            return false;
        thaw_on_input(connection);
        if (reply_to(keeper, connection, true))
            keeper->lease = g_steal_fd(&connection);
        return true;
    }
    reply_to(keeper, connection, false);
    keeper->is_doomed |= request == KEEPER_STOP;
    if (!is_idle || (request != KEEPER_STOP && request != KEEPER_STOP_IF_IDLE))
        return true;
    connection = -1; /* it closes when we exit, which tells the asker that all is gone */
    return false;
}

static bool serve_turn(Keeper *keeper)
{
    enum {
        SIGNALS,
        LEASE,
        LISTENER
    };
    struct pollfd polled[] = {[SIGNALS] = {.fd = keeper->signals, .events = POLLIN},
                              [LEASE] = {.fd = keeper->lease, .events = POLLIN},
                              [LISTENER] = {.fd = keeper->listener, .events = POLLIN}};
    const int64_t idle_ms = (g_get_monotonic_time() - keeper->idle_since_us) / 1000;
    const int64_t linger_ms = keeper->linger_us / 1000;
    const int64_t due_ms = keeper->is_paused ? linger_ms : MIN(PAUSE_AFTER_MS, linger_ms);

    if (keeper->lease < 0 && idle_ms >= due_ms)
        return idle_ms < linger_ms && set_paused(keeper, true);
    poll(polled, G_N_ELEMENTS(polled), keeper->lease < 0 ? (int)(due_ms - idle_ms) : -1);
    if (polled[SIGNALS].revents)
        return false;
    if (polled[LEASE].revents)
        return end_lease(keeper);
    return !polled[LISTENER].revents || serve_request(keeper);
}

static int64_t linger_time_us(void)
{
    const char *setting = g_getenv("ARCHRIG_LINGER");
    double seconds = 60;

    if (setting && *setting && !text_parse_seconds(setting, &seconds, NULL))
        seconds = 0;
    return (int64_t)(seconds * G_USEC_PER_SEC);
}

static int watch_signals(void)
{
    const struct sigaction exits_only = {.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP};
    sigset_t ending;

    sigemptyset(&ending);
    sigaddset(&ending, SIGCHLD);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGHUP);
    sigaction(SIGCHLD, &exits_only, NULL);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    return signalfd(-1, &ending, SFD_CLOEXEC);
}

int keeper_main(char **arguments)
{
    if (g_strv_length(arguments) < 3)
        return 2;
    g_autofree char *name = g_strdup_printf("%s-%d", arguments[0], getpid());
    Keeper keeper = {.key = arguments[0],
                     .description = arguments[1],
                     .name = name,
                     .directory = -1,
                     .signals = watch_signals(),
                     .lease = STDIN_FILENO,
                     .linger_us = linger_time_us()};

    thaw_on_input(keeper.lease);
    prctl(PR_SET_NAME, "archrig-keeper");
    if (!start_listening(&keeper) || chdir("/") != 0 ||
        !start_qemu(&keeper, (const char *const *)arguments + 2)) {
        keeper.description = g_strerror(errno);
        reply_to(&keeper, keeper.lease, false);
    } else if (reply_to(&keeper, keeper.lease, true)) {
        while (keeper.qemu > 0 && serve_turn(&keeper))
            continue;
    }
    if (keeper.qemu > 0) {
        kill(keeper.qemu, SIGKILL);
        waitpid(keeper.qemu, NULL, 0);
    }
    unlinkat(keeper.directory, name, 0);
    keeper_tidy();
    /* A late SIGCONT would undo the stop that a tracer, such as a leak checker's, waits for. */
    close(keeper.listener);
    close(keeper.lease);
    thaw_after(0);
    return 0;
}
