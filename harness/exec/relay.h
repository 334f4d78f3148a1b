/* Runs a job as if it were a child of our caller: its streams and signals are ours. */
#pragma once

#include "job/job.h"

/* Sets the job's flags for our own stdin, stdout and stderr. */
void relay_prepare(Job *job, bool wants_terminal);

/* `lost_output` says that a reader went away and the job never learnt of it. */
bool relay_run(const Job *job, Guest *guest, Outcome *outcome, bool *lost_output, GError **error);

/* Prints a diagnosis on stderr. */
void relay_explain(const Json *diagnosis, const char *directory);
