/* A connection to a libvirt host, as the module in libvirt/ provides it. */
#pragma once

#include "guest/guest.h"

typedef struct Connection Connection;

/* A backend puts this at the start of its own structure. Threads can share one. */
struct Connection {
    Backend backend;
    unsigned cores;
    char *description; /* versions, for people */

    /* Fails if the host has no emulator or machine for the target. */
    bool (*check_target)(Connection *connection, const Target *target, GError **error);

    /* Asks the host for a sign of life. Once it has failed to give one, it stays lost. */
    bool (*check_alive)(Connection *connection, GError **error);

    /* Removes the images that were uploaded. */
    bool (*prune)(Connection *connection, unsigned *removed, GError **error);

    void (*close)(Connection *connection);
};

/* The module's only symbol. Every wait ends once `carry_on` fails. */
typedef struct {
    const char *version; /* of archrig, since these structures are no stable interface */
    Connection *(*open)(const char *uri, const char *name, bool (*carry_on)(GError **error),
                        GError **error);
} FarmModule;

extern const FarmModule archrig_farm_module;
