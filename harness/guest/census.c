#include "guest/census.h"

#include "base/files.h"
#include "base/places.h"
#include "base/text.h"
#include "guest/keeper.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

enum {
    ANSWER_PATIENCE_MS = 3000,
    EXIT_PATIENCE_MS = 10000
};

void census_list(GString *out)
{
    g_auto(Descriptor) directory = places_open_runtime(false, NULL);
    g_autoptr(GPtrArray) names = keeper_list(directory, "");

    for (guint i = 0; i < names->len; i++) {
        g_auto(Descriptor) connection = keeper_ask(directory, names->pdata[i], KEEPER_STATUS);
        KeeperReply reply;

        if (!keeper_hear(connection, ANSWER_PATIENCE_MS, &reply, NULL))
            continue;
        g_auto(GStrv) parts = g_strsplit(reply.description, "\t", 2);
        g_autofree char *state =
            reply.is_busy ? g_strdup("in use") : g_strdup_printf("idle %d s", reply.idle_seconds);
        g_autofree char *line = g_strdup_printf("%-12s %-8d %-10s %s", parts[0], reply.qemu, state,
                                                parts[0] && parts[1] ? parts[1] : "");
        g_autofree char *safe = text_printable(line);

        g_string_append_printf(out, "%s\n", safe);
    }
    keeper_tidy();
}

static bool await_close(int connection, int patience_ms)
{
    return poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, patience_ms) > 0;
}

/* A keeper that has been frozen cannot be asked. Its QEMU dies with it. */
static void kill_keeper(int directory, const char *name, int connection)
{
    struct ucred keeper;

    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &keeper, &(socklen_t){sizeof keeper}) ==
            0 &&
        keeper.pid > 0 && kill(keeper.pid, SIGKILL) == 0 &&
        await_close(connection, EXIT_PATIENCE_MS))
        unlinkat(directory, name, 0);
}

unsigned census_stop(void)
{
    g_auto(Descriptor) directory = places_open_runtime(false, NULL);
    g_autoptr(GPtrArray) names = keeper_list(directory, "");
    unsigned in_use = 0;

    for (guint i = 0; i < names->len; i++) {
        g_auto(Descriptor) connection = keeper_ask(directory, names->pdata[i], KEEPER_STOP);
        KeeperReply reply;

        if (connection >= 0 && !await_close(connection, ANSWER_PATIENCE_MS))
            kill_keeper(directory, names->pdata[i], connection);
        else if (keeper_hear(connection, 0, &reply, NULL) &&
                 (reply.is_busy || !await_close(connection, EXIT_PATIENCE_MS)))
            in_use++;
    }
    keeper_tidy();
    return in_use;
}
