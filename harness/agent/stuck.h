/* Decides that nothing can ever wake a job. In doubt the answer is no: the time limit remains. */
#pragma once

#include "wire/job.h"

/* Starts as all zeros. */
typedef struct {
    bool looked_stuck;
    uint64_t switches;
} StuckWatch;

/* Call it once a tick. It takes two looks with no thread having run between them. */
bool stuck_for_certain(StuckWatch *watch, const WireJob *job);
