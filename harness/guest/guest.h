/* A leased guest, and the small table of operations behind which the backends sit. */
#pragma once

#include "guest/channel.h"
#include "guest/machine.h"

typedef struct Backend Backend;
typedef struct Guest Guest;

struct Backend {
    /* Names the host in results. */
    const char *host;

    /* Returns a warm guest for the machine or, failing that or with `fresh`, one that is booting.
     * It sets the guest's `channel` with channel_init(), and `is_warm`. */
    Guest *(*lease)(Backend *backend, const Machine *machine, bool fresh, GError **error);

    /* Frees the guest. One that is not `reusable` is ended. */
    void (*release)(Guest *guest, bool reusable);

    /* Appends what the console has printed since the last call. Does not wait. */
    void (*read_console)(Guest *guest, GString *text);

    /* Runs a command of QEMU's human monitor, with that CPU selected. */
    char *(*monitor)(Guest *guest, unsigned cpu, const char *command, GError **error);

    /* Microseconds that the guest has waited for a host core, since any fixed moment. */
    int64_t (*starved_us)(Guest *guest);
};

/* A backend puts this at the start of its own structure. */
struct Guest {
    Backend *backend;
    Channel channel;
    bool is_warm;

    char *key;        /* of its machine */
    GString *console; /* the end of what it printed during the boot, or the current job */
    bool is_reusable; /* false from the start of a job until it has ended cleanly */
};

/* Returns once the agent is ready. A boot that fails is reported with the end of the console. */
Guest *guest_lease(Backend *backend, const Machine *machine, bool fresh, GError **error);
void guest_release(Guest *guest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guest, guest_release)

/* Brings `console` up to date. Returns whether it shows a panic. */
bool guest_read_console(Guest *guest);

/* Fails with "WHAT" and the end of the console. */
bool guest_fail(Guest *guest, const char *what, GError **error);
