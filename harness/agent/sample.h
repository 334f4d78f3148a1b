/* Stops threads with ptrace to read their registers. Nothing stays attached between samples, so
 * signals reach the job as they would alone. */
#pragma once

#include "agent/tasks.h"

/* Sends a thread's registers and the top of its stack, and lets it go on. If it cannot be
 * stopped, say because the job traces it, the sample is empty and shows only that it
 * was running. */
void sample_thread(Task task, uint32_t round);

/* Samples whichever threads run, again and again. Returns the number of rounds. */
uint32_t sample_running_threads(uint32_t most_rounds);

/* Samples the threads that compute and make no blocking call, which a stop would interrupt. */
void sample_gently(const TaskList *list);

/* Stops the threads, and sends their registers as facts. */
void sample_freeze(const TaskList *list);
void sample_thaw(const TaskList *list);
