/* Puts a job's files from the store at their paths in the room, without copying them.
 *
 * A library that keeps its pages from job to job also keeps the code that QEMU made of them. */
#pragma once

#include "wire/job.h"

/* Replaces the files of the job before. */
void place_files(const WireJob *job);

/* After a job: lets go of paths in shares, which the host may now change. */
void place_release(void);

/* Before the room ends. */
void place_clear(void);
