/* One step up the stack by an unwind table. libdw reads the tables; its own unwinder cannot hand
 * a frame to other methods and take over again, which generated code needs. */
#pragma once

#include "diagnose/space.h"

typedef enum {
    CFI_STEPPED,
    CFI_STEPPED_OVER_SIGNAL, /* the frame above was interrupted, and made no call */
    CFI_END_OF_STACK,
    CFI_UNKNOWN, /* no table, or it cannot be followed; the registers are unchanged */
} CfiResult;

/* Whether the tables mark this as the code that a signal handler returns to. */
bool cfi_is_signal_return(const Space *space, uint64_t address);

CfiResult cfi_step(const Space *space, bool is_interrupted, Registers *registers);

/* Whether a table has a row for that address, be it right or wrong. */
bool cfi_covers(const Space *space, uint64_t address);
