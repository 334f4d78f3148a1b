/* A keeper that stayed stopped, say by a stray SIGSTOP, would leave its QEMU running for ever.
 * These have the kernel continue the calling process whenever it has work to do. */
#pragma once

#include <stdint.h>

/* Whenever the socket gets a connection or a packet, or is closed. */
void thaw_on_input(int socket);

/* Once, after that long. It replaces the time given before. */
void thaw_after(int64_t microseconds);
