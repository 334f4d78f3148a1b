/* Sends the memory of a stopped process that the host cannot read from its own files. */
#pragma once

#include "agent/tasks.h"

/* `task` is any live thread of the process. Returns the number of bytes sent. */
uint64_t memory_send(Task task);

/* Only the little that a look at a running job needs. */
void memory_send_peek(Task task);

/* Only code that is in no file of the host's. */
void memory_send_code(Task task);

/* Files sent for one capture are not sent again until this is called. */
void memory_start_capture(void);
