/* Sends the state of the job's processes, between WIRE_CAPTURE_BEGIN and WIRE_CAPTURE_END. */
#pragma once

#include "agent/tasks.h"
#include "wire/protocol.h"

#include <sys/types.h>

/* A limit, or being stuck, leaves the threads stopped. */
void capture_job(WireCaptureReason reason);

/* What the host needs to name the code of this thread's process, which goes on undisturbed. */
void capture_layout(Task task);

/* Captures a process that the kernel holds while it dumps core, and with the main process all the
 * others. `send_registers` supplies the facts that ptrace cannot. Returns the bytes of memory. */
uint64_t capture_crash(pid_t pid, void (*send_registers)(pid_t pid, int core), int core);
