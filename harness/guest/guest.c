#include "guest/guest.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "guest/stopwatch.h"

#include <poll.h>
#include <string.h>

enum {
    CONSOLE_LIMIT = 256 << 10,
    SHOWN_CONSOLE_LINES = 15,
    LOOK_INTERVAL_MS = 50
};

static const double BOOT_LIMIT_SECONDS = 60;

bool guest_read_console(Guest *guest)
{
    GString *console = guest->console;
    const size_t known = console->len;
    size_t kept = known;

    guest->backend->read_console(guest, console);
    for (size_t i = known; i < console->len; i++)
        if (console->str[i] != '\r' && console->str[i] != '\0')
            console->str[kept++] = console->str[i];
    g_string_truncate(console, kept);
    if (console->len > CONSOLE_LIMIT)
        g_string_erase(console, 0, (gssize)(console->len - CONSOLE_LIMIT));
    return strstr(console->str, "Kernel panic - not syncing") != NULL;
}

bool guest_fail(Guest *guest, const char *what, GError **error)
{
    guest_read_console(guest);
    g_autofree char *ending = text_last_lines(guest->console->str, SHOWN_CONSOLE_LINES);
    const char *panic = strstr(guest->console->str, "Kernel panic - not syncing");

    if (!*ending)
        return fail(error, ERROR_HARNESS, "%s, and its console is empty", what);
    if (panic) /* a long trace may have pushed it out of the ending */
        return fail(error, ERROR_HARNESS, "%s (%.*s); its console ends with:\n%s", what,
                    (int)strcspn(panic, "\n"), panic, ending);
    return fail(error, ERROR_HARNESS, "%s; its console ends with:\n%s", what, ending);
}

/* Returns NULL once the agent is ready, or what went wrong. */
static const char *await_agent(Guest *guest)
{
    Stopwatch stopwatch;
    WireMessage message;
    WireFrame frame;

    stopwatch_start(&stopwatch, guest);
    while ((frame = channel_next(&guest->channel, &message)) == WIRE_FRAME_PARTIAL) {
        struct pollfd channel = {.fd = guest->channel.descriptor, .events = POLLIN};

        if (guest->channel.is_closed)
            return "QEMU ended";
        if (poll(&channel, 1, LOOK_INTERVAL_MS) > 0) {
            channel_receive(&guest->channel);
        } else if (guest_read_console(guest)) {
            return "the kernel panicked";
        } else if (interrupt_signal() || stopwatch_read(&stopwatch) > BOOT_LIMIT_SECONDS) {
            return "the agent never spoke";
        }
    }
    if (frame == WIRE_FRAME_COMPLETE && message.type == WIRE_TROUBLE)
        return wire_get_string(&message.payload);
    if (frame != WIRE_FRAME_COMPLETE || message.type != WIRE_READY ||
        wire_get_u32(&message.payload) != WIRE_VERSION)
        return "the agent speaks another protocol";
    return NULL;
}

Guest *guest_lease(Backend *backend, const Machine *machine, bool fresh, GError **error)
{
    g_autoptr(Guest) guest = backend->lease(backend, machine, fresh, error);

    if (!guest)
        return NULL;
    guest->backend = backend;
    guest->key = machine_key(machine);
    guest->console = g_string_new(NULL);
    const char *obstacle = guest->is_warm ? NULL : await_agent(guest);

    if (obstacle) {
        g_autofree char *what =
            g_strdup_printf("the %s guest did not boot: %s", machine->target->name, obstacle);

        if (interrupt_check(error))
            guest_fail(guest, what, error);
        return NULL;
    }
    guest->is_reusable = true;
    return g_steal_pointer(&guest);
}

void guest_release(Guest *guest)
{
    const bool is_reusable = guest->is_reusable && channel_backlog(&guest->channel) == 0;

    channel_clear(&guest->channel);
    g_free(guest->key);
    g_string_free(guest->console, TRUE);
    guest->backend->release(guest, is_reusable);
}
