/* Commands to QEMU's machine protocol, over a connected socket. */
#pragma once

#include "base/json.h"

/* Takes over `arguments`, which may be NULL. Returns the value of the reply's "return". */
Json *qmp_execute(int socket, const char *command, Json *arguments, GError **error);
