#include "guest/qmp.h"

#include "base/interrupt.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 10000,
    LOOK_INTERVAL_MS = 100,
    MAX_LINE = 16 << 20
};

/* In short steps, so that time for which we were suspended ourselves does not count. */
static bool await_input(int socket)
{
    for (int waited_ms = 0; waited_ms < PATIENCE_MS && !interrupt_signal();
         waited_ms += LOOK_INTERVAL_MS)
        if (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, LOOK_INTERVAL_MS) > 0)
            return true;
    return false;
}

/* Takes nothing past the line's end, since another process may read the next line. */
static bool read_line(int socket, GString *line)
{
    char block[4096];

    g_string_truncate(line, 0);
    while (line->len < MAX_LINE) {
        const ssize_t waiting =
            await_input(socket) ? recv(socket, block, sizeof block, MSG_PEEK) : 0;

        if (waiting <= 0)
            return false;
        const char *end = memchr(block, '\n', (size_t)waiting);
        const ssize_t got = recv(socket, block, (size_t)(end ? end + 1 - block : waiting), 0);

        g_string_append_len(line, block, MAX(got, 0));
        if (end)
            return true;
    }
    return false;
}

Json *qmp_execute(int socket, const char *command, Json *arguments, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    g_autoptr(GString) line = g_string_new(NULL);

    /* An answer may come after its asker, the keeper or a client, has given up. */
    g_autofree char *id = g_strdup_printf("%d-%" G_GINT64_FORMAT, getpid(), g_get_monotonic_time());

    json_set_text(request, "execute", command);
    json_set_text(request, "id", id);
    if (arguments)
        json_set(request, "arguments", arguments);
    const char *text = json_line(request);
    const bool is_sent = send(socket, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text);

    while (is_sent && read_line(socket, line)) {
        g_autoptr(Json) reply = json_tokener_parse(line->str);

        if (!json_has_text(reply, "id", id)) /* the greeting, an event, or such an answer */
            continue;
        if (json_get(reply, "return"))
            return json_object_get(json_get(reply, "return"));
        if (json_get(reply, "error")) {
            fail(error, ERROR_HARNESS, "QEMU refused '%s': %s", command,
                 json_get_text_or_empty(json_get(reply, "error"), "desc"));
            return NULL;
        }
    }
    fail(error, ERROR_HARNESS, "QEMU does not answer");
    return NULL;
}
