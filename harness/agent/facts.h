/* Sends evidence as /proc gives it. The host does the parsing. */
#pragma once

#include "agent/tasks.h"

/* A pid of 0 makes it a fact of the guest, and a tid of 0 a fact of the process. */
void facts_send(Task about, const char *name, const void *bytes, size_t length);
void facts_send_text(Task about, const char *name, const char *text);

void facts_of_guest(void);

/* `task` is any live thread of the process. */
void facts_of_process(Task task);

/* Before the thread is stopped, which takes it out of its system call. */
void facts_of_thread(Task task);
