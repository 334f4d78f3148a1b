/* Starts the job's commands and reaps all that they start. The agent is their namespace's PID 1. */
#pragma once

#include "wire/job.h"

#include <sys/types.h>

void children_init(void);

/* Readable when children_reap() has something to do. */
int children_descriptor(void);

/* Starts a command with these three standard streams. Returns NULL, or why it cannot. */
const char *children_start(const WireJob *job, uint32_t command, const int streams[3]);

/* The process that children_start() started last, and its wait status once it has ended. */
pid_t children_leader(void);
bool children_leader_ended(int *status);

/* The process or thread id that was given out last. */
pid_t children_newest_id(void);

void children_reap(void);

/* Waits for a seized thread to stop, reaping meanwhile. `signal` gets the one that it was about
 * to receive, or 0. Returns false if it ended, or did not stop in time. */
bool children_await_stop(pid_t tid, uint64_t deadline_ns, int *signal);

/* Ends every process. Returns false if one would not die. */
bool children_end_all(void);
