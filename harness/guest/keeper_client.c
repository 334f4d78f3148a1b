/* The asking side of guest/keeper.h. */
#include "guest/keeper.h"

#include "base/files.h"
#include "base/places.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static void leave_session(void *unused)
{
    (void)unused;
    setsid();
}

int keeper_start(const char *key, const char *description, const char *const *qemu, GError **error)
{
    /* It inherits no descriptor of ours, or a caller that reads our output would wait for it. */
    const GSpawnFlags flags =
        G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, ERROR_HARNESS, "make a socket");
        return -1;
    }
    g_auto(Descriptor) ours = ends[0];
    g_auto(Descriptor) keepers = ends[1];

    g_strv_builder_add_many(builder, "/proc/self/exe", "archrig", KEEPER_COMMAND, key, description,
                            NULL);
    for (; *qemu; qemu++)
        g_strv_builder_add(builder, *qemu);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)arguments, NULL, flags,
                                          leave_session, NULL, keepers, -1, -1, NULL, NULL, 0, NULL,
                                          NULL, NULL, NULL, error))
        return -1;
    return g_steal_fd(&ours);
}

GPtrArray *keeper_list(int directory, const char *prefix)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", directory);
    GPtrArray *names = directory >= 0 ? files_list(path, NULL) : NULL;

    for (guint i = names ? names->len : 0; i-- > 0;)
        if (!g_str_has_prefix(names->pdata[i], prefix))
            g_ptr_array_remove_index(names, i);
    return names ? names : g_ptr_array_new();
}

int keeper_ask(int directory, const char *name, KeeperRequest request)
{
    g_auto(Descriptor) connection =
        socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char packet = (char)request;

    /* The directory's own path may be longer than a socket's can be. */
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory, name);
    if (connect(connection, &address, sizeof address) != 0) {
        if (errno == ECONNREFUSED && name[0] != '.') /* one with a dot is not listening yet */
            unlinkat(directory, name, 0);
        return -1;
    }
    return send(connection, &packet, 1, MSG_NOSIGNAL) == 1 ? g_steal_fd(&connection) : -1;
}

bool keeper_hear(int connection, int patience_ms, KeeperReply *reply, int *descriptors)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(KEEPER_DESCRIPTORS * sizeof(int))];
    struct iovec packet = {reply, sizeof *reply};
    struct msghdr header = {.msg_iov = &packet,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = descriptors ? sizeof control : 0};
    int ready;

    if (connection < 0)
        return false;
    do
        ready = poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, patience_ms);
    while (ready < 0 && errno == EINTR);
    if (ready <= 0 || recvmsg(connection, &header, MSG_CMSG_CLOEXEC) != sizeof *reply)
        return false;
    reply->description[sizeof reply->description - 1] = '\0';
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);

    if (!descriptors)
        return true;
    if (!rights || rights->cmsg_len != CMSG_LEN(KEEPER_DESCRIPTORS * sizeof(int)))
        return false;
    memcpy(descriptors, control + CMSG_LEN(0), KEEPER_DESCRIPTORS * sizeof(int));
    return true;
}

void keeper_tidy(void)
{
    rmdir(places_runtime());
}
