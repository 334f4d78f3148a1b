#include "diagnose/unwind.h"

#include "diagnose/cfi.h"

#include <string.h>

/* A leaf may have no frame, and on PowerPC neither has the function that calls the vDSO. */
enum {
    MAX_FRAMELESS = 2,
    MAX_SIGNAL_FRAMES = 1024
};

static uint64_t digest_saved_state(const Arch *arch, const Registers *registers)
{
    const uint64_t prime = 0x100000001b3;
    uint64_t digest = 1;

    for (unsigned number = 0; number < 64; number++)
        if (arch->callee_saved >> number & 1)
            digest = (digest ^ registers->dwarf[number]) * prime;
    return digest ? digest : 1;
}

/* Clears `is_exact` once a step has lost track of the preserved registers. */
static CfiResult step(const Space *space, bool is_interrupted, Registers *registers, bool *is_exact)
{
    const Arch *arch = space->arch;
    const Registers callee = *registers;
    Registers guessed = callee;

    if (arch->step_signal && arch->step_signal(space, &guessed)) {
        *registers = guessed;
        return CFI_STEPPED_OVER_SIGNAL;
    }
    if (is_interrupted && arch->has_left_frame && arch->has_left_frame(space, registers->pc))
        return arch->step(space, true, registers) ? CFI_STEPPED : CFI_END_OF_STACK;
    const CfiResult result = cfi_step(space, is_interrupted, registers);
    /* The tables of hand-written code, such as glibc's memcpy, are often right only at
     * its calls. */
    const bool has_strayed =
        result == CFI_STEPPED && is_interrupted && !space_is_code(space, registers->pc - 1);

    if (result != CFI_UNKNOWN && !has_strayed)
        return result;
    *registers = callee;
    *is_exact = false;
    return arch->step(space, is_interrupted, registers) ? CFI_STEPPED : CFI_END_OF_STACK;
}

GArray *unwind(const Space *space, const Registers *innermost, unsigned most)
{
    const Arch *arch = space->arch;
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(Activation));
    Registers registers = *innermost;
    bool is_interrupted = true, is_exact = true;
    unsigned frameless = 0;

    for (unsigned signal_frames = 0; stack->len < most && signal_frames < MAX_SIGNAL_FRAMES;) {
        Activation activation = {.pc = registers.pc,
                                 .stack_pointer = registers.dwarf[arch->stack_pointer],
                                 .saved_state = is_exact ? digest_saved_state(arch, &registers) : 0,
                                 .is_interrupted = is_interrupted};
        const CfiResult result = step(space, is_interrupted, &registers, &is_exact);
        const uint64_t outer = registers.dwarf[arch->stack_pointer];

        activation.is_signal_return = result == CFI_STEPPED_OVER_SIGNAL;
        g_array_append_val(stack, activation);
        frameless = outer == activation.stack_pointer ? frameless + 1 : 0;
        if (activation.is_signal_return) {
            signal_frames++; /* the handler may have had a stack of its own */
        } else if (result == CFI_END_OF_STACK || !space_is_code(space, registers.pc - 1) ||
                   outer < activation.stack_pointer || frameless > MAX_FRAMELESS ||
                   (frameless > 0 && registers.pc == activation.pc)) {
            break;
        }
        is_interrupted = activation.is_signal_return;
    }
    return stack;
}

bool unwind_is_inside(const Space *space, const GArray *stack, guint depth, const char *part)
{
    for (guint i = 0; i < MIN(stack->len, depth); i++) {
        const Activation *activation = &g_array_index(stack, Activation, i);
        const char *name = space_function(space, activation_address(space, activation)).name;

        if (name && strstr(name, part))
            return true;
    }
    return false;
}
