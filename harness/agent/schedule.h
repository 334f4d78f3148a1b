/* Gives each try of a hunt its own schedule, from its seed.
 *
 * At random moments the agent wakes and lends one random thread a real-time priority, which takes
 * the processor from the others wherever they are. Unlike a signal, that interrupts no call. */
#pragma once

#include "wire/job.h"

/* Once, at boot. */
void schedule_init(void);

/* Tries are left alone until one has ended by itself, whose duration sets the scale. */
void schedule_start(const WireJob *job);

/* Only for a try that ended by itself. */
void schedule_finish(uint64_t elapsed_ns);

/* When to call schedule_step() next, or 0. */
uint64_t schedule_due_ns(uint64_t now_ns);
void schedule_step(uint64_t now_ns);

/* Whether the try has run so much longer than those before it that it counts as stuck. */
bool schedule_is_overdue(uint64_t elapsed_ns);
