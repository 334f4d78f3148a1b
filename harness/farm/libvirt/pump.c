#include "farm/libvirt/pump.h"

#include "base/files.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    PIECE = 128 << 10,
    WOULD_BLOCK = -2,
    LOOK_INTERVAL_US = 250 * 1000
};

typedef struct {
    virConnect *libvirt; /* which the stream keeps alive */
    virStream *stream;
    int socket;
    GAsyncQueue *wakeups;
} Pump;

static void drop_wakeups(int timer, void *wakeups)
{
    virEventRemoveTimeout(timer);
    g_async_queue_unref(wakeups);
}

static void pump_clear(void *data)
{
    Pump *pump = data;

    virStreamFree(pump->stream);
    close(pump->socket);
    /* In the event thread, which may be in wake() just now. libvirt never calls the function that
     * a stream's callback is given for this. */
    virEventAddTimeout(0, drop_wakeups, pump->wakeups, NULL);
}

static void wake(virStream *stream, int events, void *wakeups)
{
    (void)events;
    virStreamEventUpdateCallback(stream, 0); /* or it fires until the data is taken */
    g_async_queue_push(wakeups, stream);
}

/* A blocking virStreamRecv() misses a packet that another thread queues just before it waits,
 * until the next one comes. After a job's last message none does. */
static int receive(const Pump *pump, char *piece)
{
    int got;

    while ((got = virStreamRecv(pump->stream, piece, PIECE)) == WOULD_BLOCK) {
        virStreamEventUpdateCallback(pump->stream, VIR_STREAM_EVENT_READABLE);
        /* A connection that ends tells its streams nothing. */
        if (!g_async_queue_timeout_pop(pump->wakeups, LOOK_INTERVAL_US) &&
            virConnectIsAlive(pump->libvirt) != 1)
            return -1;
    }
    return got;
}

/* libvirt queues all that is not received, so this goes on even after the reader has left. */
static void *carry_from_guest(void *data)
{
    Pump *pump = data;
    g_autofree char *piece = g_malloc(PIECE);

    for (int got; (got = receive(pump, piece)) > 0;)
        files_write_all(pump->socket, piece, (size_t)got);
    shutdown(pump->socket, SHUT_RDWR);
    virStreamEventRemoveCallback(pump->stream);
    virStreamAbort(pump->stream); /* or the daemon would keep its end for good */
    g_atomic_rc_box_release_full(pump, pump_clear);
    return NULL;
}

static void *carry_to_guest(void *data)
{
    Pump *pump = data;
    g_autofree char *piece = g_malloc(PIECE);
    ssize_t got;

    /* Sending blocks even on such a stream, and takes all that it is given. */
    do
        got = TEMP_FAILURE_RETRY(read(pump->socket, piece, PIECE));
    while (got > 0 && virStreamSend(pump->stream, piece, (size_t)got) == got);
    shutdown(pump->socket, SHUT_RDWR);
    g_atomic_rc_box_release_full(pump, pump_clear);
    return NULL;
}

int pump_start(virConnect *libvirt, virStream *stream, bool is_two_way, GError **error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, ERROR_HARNESS, "make a socket");
        return -1;
    }
    Pump *pump = g_atomic_rc_box_new0(Pump);

    virStreamRef(stream);
    *pump = (Pump){libvirt, stream, ends[1], g_async_queue_new()};
    virStreamEventAddCallback(stream, 0, wake, pump->wakeups, NULL);
    if (is_two_way)
        g_thread_unref(g_thread_new("to-guest", carry_to_guest, g_atomic_rc_box_acquire(pump)));
    g_thread_unref(g_thread_new("from-guest", carry_from_guest, pump));
    return ends[0];
}
