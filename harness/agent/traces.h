/* Whether a finished job left anything that the next could see.
 *
 * Looking costs a few system calls, and a new room costs as much as a short job. With all of its
 * processes gone, an unprivileged job can have left only files, IPC objects and closing sockets. */
#pragma once

#include <stdbool.h>

void traces_init(void);

/* Call it for every directory that a job can write to. Each must be empty of writable entries. */
void traces_watch(const char *directory);

/* Disregards what the agent itself has done so far. */
void traces_forget(void);

bool traces_in_room(void);
bool traces_in_network(void);
