/* Decides that nothing can ever wake a job. In doubt the answer is no: the time limit remains. */
#pragma once

#include "wire/job.h"

/* Starts as all zeros. */
typedef struct {
    unsigned looks; /* in a row at which it seemed stuck, with no thread having run in between */
    uint64_t switches;
    bool was_calm; /* at the last of them, not even the kernel had work */
} StuckWatch;

/* Call it once a tick. */
bool stuck_for_certain(StuckWatch *watch, const WireJob *job);

/* Whether a sleep with a deadline, an alarm or another timer of the job is yet to end. */
bool stuck_has_pending_timer(void);
