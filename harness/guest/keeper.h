/* The keeper: a small process that owns one QEMU and lends it out.
 *
 * A lease is a connection to the keeper's socket. Only a clean release allows reuse; if the
 * connection just closes, the keeper ends the guest. It pauses a guest that is idle, and ends it
 * after the linger time. QEMU dies with its keeper. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

#define KEEPER_COMMAND "--keeper"

/* QEMU finds these descriptors open. A lease hands out their other ends, in this order. */
enum {
    KEEPER_CHANNEL = 3,
    KEEPER_MONITOR = 4,
    KEEPER_CONSOLE = 5,
    KEEPER_DESCRIPTORS = 3
};

/* Each is one packet of one byte. Keepers of other versions linger too, so these never change. */
typedef enum {
    KEEPER_LEASE = 'L',
    KEEPER_RELEASE = 'R',
    KEEPER_STATUS = 'S',
    KEEPER_STOP = 'Q', /* at once if idle, or else when released */
    KEEPER_STOP_IF_IDLE = 'I',
} KeeperRequest;

typedef struct {
    int32_t qemu;
    int32_t is_busy;
    int32_t idle_seconds;
    char description[500]; /* or why the keeper cannot start */
} KeeperReply;

/* archrig --keeper KEY DESCRIPTION QEMU ARGUMENT..., with the first lease as its stdin. */
int keeper_main(char **arguments);

/* Starts a keeper and returns the first lease. */
int keeper_start(const char *key, const char *description, const char *const *qemu, GError **error);

/* The names of the sockets in the runtime directory that start with `prefix`. */
GPtrArray *keeper_list(int directory, const char *prefix);

/* Connects and sends a request. Returns -1 if the keeper has gone, and removes its socket. */
int keeper_ask(int directory, const char *name, KeeperRequest request);

/* Waits for the reply, and for the descriptors if it grants a lease and `descriptors` is given. */
bool keeper_hear(int connection, int patience_ms, KeeperReply *reply, int *descriptors);

/* Removes the runtime directory if no guest is left. */
void keeper_tidy(void);
