/* Samples a job unasked, at intervals of its own running, for `archrig profile`. Each WIRE_SAMPLE
 * comes after a WIRE_CAPTURE_LAYOUT of its process that is still true. It assumes one CPU. */
#pragma once

#include <stdint.h>

/* With a gap of 0 no sample is ever due. */
void profiler_start(uint32_t gap_ns);
void profiler_stop(void);

/* On the monotonic clock, or 0. */
uint64_t profiler_due_ns(void);

void profiler_sample_if_due(void);
