/* Catches crashes without tracing anything.
 *
 * The kernel pipes each core dump to a helper, which passes the pipe to the room. The process is
 * held until the pipe is closed, so only the registers are taken from the dump, and memory is
 * read through /proc as for a hang: the dump would spell out every untouched page. */
#pragma once

#define CRASH_HELPER_ARGUMENT "--core"

/* Once, at boot. */
void crash_listen(void);

/* The helper's main function. */
int crash_helper(const char *pid);

void crash_start_job(void);

/* Readable when a crash is pending. */
int crash_descriptor(void);
void crash_capture_pending(void);
void crash_discard_pending(void);
