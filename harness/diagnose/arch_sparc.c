/* SPARC: `save` gives a function a register window, and the kernel spills each window to the top
 * of its frame. A leaf has no window, and its caller's address is in %o7. */
#include "diagnose/space.h"

#include <elf.h>
#include <string.h>

enum {
    O0 = 8,
    SP = 14,
    O7 = 15,
    L0 = 16,
    I0 = 24,
    FP = 30,
    I7 = 31
};
enum {
    INSTRUCTION = 4,
    CALL_AND_DELAY_SLOT = 8,
    SCANNED_BYTES = 4096,
    UNSPILLED_REACH = 8 << 20,
    V9_STACK_BIAS = 2047
};
enum {
    OP_JMPL = 0x38,
    OP_RETURN = 0x39,
    OP_SAVE = 0x3c,
    OP_RESTORE = 0x3d
};

static bool has_operation(uint32_t instruction, unsigned operation)
{
    return instruction >> 30 == 2 && (instruction >> 19 & 0x3f) == operation;
}

static bool is_call(uint32_t instruction)
{
    return instruction >> 30 == 1 ||
           (has_operation(instruction, OP_JMPL) && (instruction >> 25 & 0x1f) == O7);
}

static bool leaves_function(uint32_t instruction)
{
    return instruction == 0 || has_operation(instruction, OP_RETURN) ||
           has_operation(instruction, OP_RESTORE) ||
           (has_operation(instruction, OP_JMPL) && !is_call(instruction));
}

static bool saves_between(const Space *space, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end && at - start < SCANNED_BYTES; at += INSTRUCTION)
        if (has_operation(space_instruction(space, at), OP_SAVE))
            return true;
    return false;
}

/* For code with no symbol: by the call that led here, what lies behind, or how it goes on. */
static bool seems_to_have_window(const Space *space, const Registers *registers)
{
    const uint64_t pc = registers->pc, site = registers->dwarf[O7];
    const uint32_t call = space_instruction(space, site);
    const uint64_t callee = site + (uint64_t)(int32_t)(call << 2);

    if (!space_is_code(space, site)) /* only with a window is %o7 free for other uses */
        return true;
    if (call >> 30 == 1 && pc - callee < SCANNED_BYTES && !saves_between(space, callee, pc) &&
        site - callee > pc - callee)
        return false;
    for (uint64_t at = pc - INSTRUCTION; pc - at < SCANNED_BYTES; at -= INSTRUCTION) {
        if (has_operation(space_instruction(space, at), OP_SAVE))
            return true;
        if (leaves_function(space_instruction(space, at)))
            break;
    }
    for (uint64_t at = pc; at - pc < SCANNED_BYTES; at += INSTRUCTION) {
        const uint32_t ahead = space_instruction(space, at);

        if (has_operation(ahead, OP_RETURN) || has_operation(ahead, OP_RESTORE) || is_call(ahead))
            return true;
        if (has_operation(ahead, OP_SAVE) || leaves_function(ahead))
            return has_operation(ahead, OP_JMPL) && (ahead >> 14 & 0x1f) == I7;
    }
    return false;
}

/* In the delay slot of a `return`, the window is the caller's again. */
static bool has_left_frame(const Space *space, uint64_t pc)
{
    return has_operation(space_instruction(space, pc - INSTRUCTION), OP_RETURN);
}

static bool has_window(const Space *space, const Registers *registers)
{
    const Symbol function = space_function(space, registers->pc);

    if (has_left_frame(space, registers->pc))
        return false;
    return function.name ? saves_between(space, function.start, registers->pc)
                         : seems_to_have_window(space, registers);
}

static bool load_words(const Space *space, uint64_t address, unsigned count, uint64_t *words)
{
    for (unsigned i = 0; i < count; i++)
        if (!space_word(space, address + (uint64_t)i * space->arch->word_size, &words[i]))
            return false;
    return true;
}

static bool load_window(const Space *space, Registers *registers)
{
    return load_words(space, registers->dwarf[SP] + space->arch->stack_bias, 16,
                      &registers->dwarf[L0]);
}

/* The frame that a spilled window names as its caller's, or 0 if this is no such window. */
static uint64_t frame_above(const Space *space, uint64_t frame)
{
    uint64_t link[2]; /* %fp and %i7 */

    return load_words(space, frame + space->arch->stack_bias + (FP - L0) * space->arch->word_size,
                      2, link) &&
                   link[0] > frame && space_is_code(space, link[1]) &&
                   is_call(space_instruction(space, link[1]))
               ? link[0]
               : 0;
}

/* When the stack overflows, the newest windows have nowhere to go. The walk goes on from the first
 * that was spilled. */
static bool load_nearest_window(const Space *space, Registers *registers)
{
    const uint64_t top = registers->dwarf[SP], alignment = 2 * (uint64_t)space->arch->word_size;

    if (load_window(space, registers))
        return true;
    for (uint64_t frame = top; frame - top < UNSPILLED_REACH; frame += alignment) {
        const uint64_t caller = frame_above(space, frame);

        if (caller && frame_above(space, caller))
            return load_words(space, frame + space->arch->stack_bias, 16, &registers->dwarf[L0]);
    }
    return false;
}

static bool step(const Space *space, bool is_interrupted, Registers *registers)
{
    if (!is_interrupted || has_window(space, registers)) {
        memcpy(&registers->dwarf[O0], &registers->dwarf[I0], 8 * sizeof(uint64_t));
        if (registers->dwarf[SP] == 0)
            return false;
        if (!load_window(space, registers))
            registers->dwarf[FP] = 0; /* the caller is known, and the stack ends there */
    }
    registers->pc = registers->dwarf[O7] + CALL_AND_DELAY_SLOT;
    return true;
}

/* A handler returns to `mov NUMBER, %g1; ta TRAP`, with the kernel's signal frame on top. */
static bool step_signal(const Space *space, Registers *registers)
{
    enum {
        RT_SIGRETURN = 101,
        SIGRETURN = 216,
        SIGINFO_SIZE = 128
    };
    const uint32_t mov_to_g1 = 0x82102000, trap = 0x91d02000;
    const uint32_t number = space_instruction(space, registers->pc) ^ mov_to_g1;
    const unsigned word = space->arch->word_size;
    const bool is_v9 = word == 8;

    if ((number != RT_SIGRETURN && number != SIGRETURN) ||
        (space_instruction(space, registers->pc + INSTRUCTION) & ~0x7fU) != trap)
        return false;
    const uint64_t saved = registers->dwarf[SP] + space->arch->stack_bias + 24 * word +
                           (number == RT_SIGRETURN ? SIGINFO_SIZE : 0);

    /* V9 saves the registers, then state and pc; V8 saves state, pc, npc and y, then those. */
    return space_word(space, saved + (is_v9 ? 17 : 1) * word, &registers->pc) &&
           load_words(space, saved + (is_v9 ? 0 : 4) * word, 16, registers->dwarf) &&
           load_window(space, registers);
}

static bool read_monitor(const char *text, MonitorState *state)
{
    Registers *registers = &state->registers;
    uint64_t unspilled_windows, trap_level = 0, interrupt_level = 0;

    if (!arch_monitor_value(text, "canrestore: ", 0, &unspilled_windows))
        return false;
    arch_monitor_value(text, " tl: ", 0, &trap_level);
    arch_monitor_value(text, " pil: ", 0, &interrupt_level);
    state->masks_interrupts = trap_level > 0 || interrupt_level > 0;
    if (unspilled_windows > 0)
        state->trusted_frames = 2;
    return arch_monitor_value(text, "pc: ", 0, &registers->pc) &&
           arch_monitor_value(text, "%o4-7: ", 2, &registers->dwarf[SP]) &&
           arch_monitor_value(text, "%o4-7: ", 3, &registers->dwarf[O7]) &&
           arch_monitor_value(text, "%i4-7: ", 2, &registers->dwarf[FP]) &&
           arch_monitor_value(text, "%i4-7: ", 3, &registers->dwarf[I7]);
}

#define WINDOW_NAMES                                                                            \
    "- g1 g2 g3 g4 g5 g6 g7 o0 o1 o2 o3 o4 o5 sp o7 l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 i3 i4 i5 " \
    "fp i7 "

#define SPARC                                                                                      \
    .pc_word = 33, .dwarf_words = (const DwarfWords[]){{0, 0, 32}, {0}}, .stack_pointer = SP,      \
    .link_register = O7, .return_distance = CALL_AND_DELAY_SLOT, .callee_saved = 0xffff0000,       \
    .has_fixed_size_instructions = true, .call_pattern = "^call", .indirect_jump_pattern = "^jmp", \
    .bfd_lacks_linux_cores = true, .step = step, .step_signal = step_signal,                       \
    .load_spilled = load_window, .replace_lost = load_nearest_window,                              \
    .has_left_frame = has_left_frame, .read_monitor = read_monitor

const Arch arch_sparc = {
    .machine = EM_SPARC,
    .word_size = 4,
    .register_names = WINDOW_NAMES "psr pc npc y - -",
    .objdump_machine = "sparc:v8plusb",
    SPARC,
};

const Arch arch_sparcv9 = {
    .machine = EM_SPARCV9,
    .word_size = 8,
    .compat = &arch_sparc,
    .register_names = WINDOW_NAMES "tstate pc npc y",
    .stack_bias = V9_STACK_BIAS,
    .objdump_machine = "sparc:v9b",
    SPARC,
};
