/* Carries a sealed guest's output from a file to a socket.
 *
 * A socket that QEMU wrote to itself would fill up at times that depend on the host, and the guest
 * would notice. A file never does. */
#pragma once

#include "base/error.h"

typedef struct Tail Tail;

Tail *tail_new(GError **error);
void tail_free(Tail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tail, tail_free)

/* For QEMU to open. */
const char *tail_path(const Tail *tail);

/* Returns the socket to read, which the tail owns. What is written to it is dropped. It ends once
 * `lifeline`, a socket whose other end QEMU holds, has. */
int tail_start(Tail *tail, int lifeline);
