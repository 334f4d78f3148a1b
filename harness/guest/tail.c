#include "guest/tail.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LOOK_INTERVAL_MS = 2,
    BLOCK = 64 << 10
};

struct Tail {
    int file, ends[2], lifeline;
    char *path;
    GThread *thread;
};

Tail *tail_new(GError **error)
{
    g_autoptr(Tail) tail = g_new(Tail, 1);

    *tail = (Tail){.file = memfd_create("sealed-output", MFD_CLOEXEC), .ends = {-1, -1}};
    if (tail->file < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, tail->ends) != 0) {
        fail_errno(error, ERROR_HARNESS, "make a channel");
        return NULL;
    }
    tail->path = g_strdup_printf("/proc/%d/fd/%d", getpid(), tail->file);
    return g_steal_pointer(&tail);
}

void tail_free(Tail *tail)
{
    shutdown(tail->ends[0], SHUT_RDWR);
    if (tail->thread)
        g_thread_join(tail->thread);
    close(tail->file);
    close(tail->ends[0]);
    close(tail->ends[1]);
    g_free(tail->path);
    g_free(tail);
}

const char *tail_path(const Tail *tail)
{
    return tail->path;
}

static void *follow(void *data)
{
    const Tail *tail = data;
    const int socket = tail->ends[1];
    char block[BLOCK];
    bool has_ended = false;

    for (off_t offset = 0;;) {
        const ssize_t got = pread(tail->file, block, sizeof block, offset);
        struct pollfd polled[] = {{.fd = socket, .events = POLLIN},
                                  {.fd = tail->lifeline, .events = POLLIN}};

        if (got > 0 ? send(socket, block, (size_t)got, MSG_NOSIGNAL) != got : has_ended)
            break;
        if (got > 0 && (offset += got) % (16 * BLOCK) < got)
            fallocate(tail->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      offset / BLOCK * BLOCK);
        poll(polled, G_N_ELEMENTS(polled), got > 0 ? 0 : LOOK_INTERVAL_MS);
        if (polled[0].revents && recv(socket, block, sizeof block, 0) <= 0)
            break;
        has_ended = polled[1].revents != 0;
    }
    shutdown(socket, SHUT_RDWR);
    return NULL;
}

int tail_start(Tail *tail, int lifeline)
{
    tail->lifeline = lifeline;
    tail->thread = g_thread_new("tail", follow, tail);
    return tail->ends[0];
}
