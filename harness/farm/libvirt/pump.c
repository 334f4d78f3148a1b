#include "farm/libvirt/pump.h"

#include "base/files.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    PIECE = 128 << 10
};

typedef struct {
    virStream *stream;
    int socket;
} Pump;

static void pump_clear(void *data)
{
    Pump *pump = data;

    virStreamFree(pump->stream);
    close(pump->socket);
}

/* libvirt queues all that is not received, so this goes on even after the reader has left. */
static void *carry_from_guest(void *data)
{
    Pump *pump = data;
    g_autofree char *piece = g_malloc(PIECE);

    for (int got; (got = virStreamRecv(pump->stream, piece, PIECE)) > 0;)
        files_write_all(pump->socket, piece, (size_t)got);
    shutdown(pump->socket, SHUT_RDWR);
    virStreamAbort(pump->stream); /* or the daemon would keep its end for good */
    g_atomic_rc_box_release_full(pump, pump_clear);
    return NULL;
}

static void *carry_to_guest(void *data)
{
    Pump *pump = data;
    g_autofree char *piece = g_malloc(PIECE);
    ssize_t got;

    /* A blocking stream takes all that it is given. */
    do
        got = TEMP_FAILURE_RETRY(read(pump->socket, piece, PIECE));
    while (got > 0 && virStreamSend(pump->stream, piece, (size_t)got) == got);
    shutdown(pump->socket, SHUT_RDWR);
    g_atomic_rc_box_release_full(pump, pump_clear);
    return NULL;
}

int pump_start(virStream *stream, bool is_two_way, GError **error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, ERROR_HARNESS, "make a socket");
        return -1;
    }
    Pump *pump = g_atomic_rc_box_new0(Pump);

    virStreamRef(stream);
    *pump = (Pump){stream, ends[1]};
    if (is_two_way)
        g_thread_unref(g_thread_new("to-guest", carry_to_guest, g_atomic_rc_box_acquire(pump)));
    g_thread_unref(g_thread_new("from-guest", carry_from_guest, pump));
    return ends[0];
}
