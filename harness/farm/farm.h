/* The hosts that a command works on: from --connect and a farm file, or this machine alone. */
#pragma once

#include "farm/connection.h"

#define FARM_LOCAL "local" /* in place of a URI: QEMU on this machine, without libvirt */

typedef struct {
    char *uri, *name;
    unsigned slots; /* 0 until the default is known */
    GStrv targets;  /* names; NULL for all */

    /* After farm_connect(), a host has either a backend or a failure. */
    Backend *backend;
    Connection *connection; /* NULL for the local one */
    GError *failure;
} Host;

typedef GPtrArray Farm; /* of Host */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Farm, g_ptr_array_unref)

/* Either argument may be NULL. Connects to nothing yet. */
Farm *farm_new(const char *const *uris, const char *file, GError **error);

bool farm_is_local(const Farm *farm);

/* Connects to all at once. A host that does not say its slots gets `slots`, or with 0 one for each
 * of its cores. Fails only if libvirt cannot be used at all. */
bool farm_connect(Farm *farm, unsigned slots, GError **error);

bool host_is_local(const Host *host);
bool host_is_for(const Host *host, const Target *target);
