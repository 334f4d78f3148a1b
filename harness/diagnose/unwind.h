/* Walks a stack: by unwind tables where there are any, and else by the processor's conventions. */
#pragma once

#include "diagnose/space.h"

/* One function's activation, before inlined functions are told apart. */
typedef struct {
    uint64_t pc, stack_pointer;
    uint64_t saved_state; /* a digest of the registers that its callees preserve; 0 if unknown */
    bool is_interrupted;  /* `pc` is the instruction that it was at, not a return address */
    bool is_signal_return;
} Activation;

/* Of Activation, innermost first. Ends on any memory, however damaged. */
GArray *unwind(const Space *space, const Registers *innermost, unsigned most);

/* Whether one of the `depth` innermost functions has `part` in its name. */
bool unwind_is_inside(const Space *space, const GArray *stack, guint depth, const char *part);

/* An address within the instruction that the activation is at. */
static inline uint64_t activation_address(const Space *space, const Activation *activation)
{
    if (activation->is_interrupted || activation->is_signal_return)
        return activation->pc;
    return activation->pc - MAX(space->arch->return_distance, 1);
}
