/* PowerPC: each frame starts with a pointer to its caller's, the back chain, and a function saves
 * its return address in its caller's frame. A leaf may do neither. */
#include "diagnose/space.h"

#include <elf.h>

enum {
    R1 = 1,
    LR = 65,
    INSTRUCTION = 4,
    SCANNED_BYTES = 4096,
    EPILOGUE_BYTES = 48 * INSTRUCTION,
    TIMER_VECTOR = 0x900
};

static const uint32_t BLR = 0x4e800020, BCTR = 0x4e800420, MFLR_R0 = 0x7c0802a6;

static bool allocates_frame(uint32_t instruction)
{
    const uint32_t stwu = 0x94210000, stdu = 0xf8210001, stwux = 0x7c21016e, stdux = 0x7c21016a;

    return (instruction & 0xffff0000) == stwu || (instruction & 0xffff0003) == stdu ||
           (instruction & 0xffff07ff) == stwux || (instruction & 0xffff07ff) == stdux;
}

static bool frees_frame(uint32_t instruction)
{
    const uint32_t addi_r1_r1 = 0x38210000, addi_r1_r31 = 0x383f0000, mr_r1_r11 = 0x7d615b78,
                   lwz_r1_chain = 0x80210000, ld_r1_chain = 0xe8210000;

    return (instruction & 0xffff8000) == addi_r1_r1 || (instruction & 0xffff8000) == addi_r1_r31 ||
           instruction == mr_r1_r11 || instruction == lwz_r1_chain || instruction == ld_r1_chain;
}

static bool is_branch(uint32_t instruction)
{
    const unsigned opcode = instruction >> 26, conditional = 16, plain = 18;

    return opcode == conditional || opcode == plain;
}

static bool ends_function(const Space *space, uint64_t address)
{
    const uint32_t instruction = space_instruction(space, address);

    return instruction == BLR || instruction == BCTR || instruction == 0;
}

/* For code with no symbol: from the return before it, or the call that led here, to the next. */
static Symbol guess_function(const Space *space, const Registers *registers)
{
    const uint64_t pc = registers->pc, call = registers->dwarf[LR] - INSTRUCTION;
    const uint32_t branch = space_instruction(space, call), bl_mask = 0xfc000003, bl = 0x48000001;
    const uint64_t callee = call + (uint64_t)((int32_t)((branch & ~bl_mask) << 6) >> 6);
    uint64_t start = pc, end = pc;

    while (pc - start < SCANNED_BYTES && !ends_function(space, start - INSTRUCTION) &&
           !((branch & bl_mask) == bl && start == callee))
        start -= INSTRUCTION;
    while (end - pc < SCANNED_BYTES && !ends_function(space, end))
        end += INSTRUCTION;
    return (Symbol){.start = start, .size = end + INSTRUCTION - start};
}

/* Whether the straight line that ends at `pc` frees a frame. */
static bool has_freed_frame(const Space *space, uint64_t start, uint64_t pc)
{
    for (uint64_t at = pc - INSTRUCTION; at >= start && pc - at < EPILOGUE_BYTES;
         at -= INSTRUCTION) {
        if (frees_frame(space_instruction(space, at)))
            return true;
        if (is_branch(space_instruction(space, at)) || ends_function(space, at))
            break;
    }
    return false;
}

/* Whether the straight line from `pc` returns, and frees no frame before. */
static bool returns_frameless(const Space *space, uint64_t pc)
{
    for (uint64_t at = pc; at - pc < EPILOGUE_BYTES; at += INSTRUCTION) {
        const uint32_t ahead = space_instruction(space, at);

        if (ahead == BLR || frees_frame(ahead) || is_branch(ahead))
            return ahead == BLR;
    }
    return false;
}

static uint64_t link_slot(const Space *space)
{
    return space->arch->word_size == 8 ? 16 : 4;
}

/* While the link register points outside the function, it still holds the return address. */
static bool step_from_leaf(const Space *space, uint64_t saved_return, Registers *registers)
{
    const Symbol known = space_function(space, registers->pc);
    const Symbol function = known.name ? known : guess_function(space, registers);
    const uint64_t link = registers->dwarf[LR];
    const bool is_leaving = has_freed_frame(space, function.start, registers->pc);
    bool has_frame = false, saves_link = false;

    if (link > function.start && link <= function.start + function.size)
        return is_leaving &&
               space_word(space, registers->dwarf[R1] + link_slot(space), &registers->pc);
    for (uint64_t at = function.start; at < registers->pc && at - function.start < SCANNED_BYTES;
         at += INSTRUCTION) {
        has_frame |= allocates_frame(space_instruction(space, at));
        saves_link |= space_instruction(space, at) == MFLR_R0;
    }
    has_frame = has_frame && !is_leaving && !returns_frameless(space, registers->pc);
    if (has_frame && saves_link && saved_return == link)
        return false;
    registers->pc = link;
    return !has_frame || space_word(space, registers->dwarf[R1], &registers->dwarf[R1]);
}

static bool step(const Space *space, bool is_interrupted, Registers *registers)
{
    uint64_t outer = 0, saved_return = 0;
    const bool has_chain = space_word(space, registers->dwarf[R1], &outer) && outer != 0 &&
                           space_word(space, outer + link_slot(space), &saved_return);

    if (is_interrupted && step_from_leaf(space, saved_return, registers))
        return true;
    registers->pc = saved_return;
    registers->dwarf[R1] = outer;
    return has_chain;
}

static bool read_monitor(const char *text, MonitorState *state)
{
    Registers *registers = &state->registers;
    const uint64_t takes_interrupts = 1 << 15;
    uint64_t machine_state = 0;

    arch_monitor_value(text, "MSR ", 0, &machine_state);
    state->masks_interrupts = !(machine_state & takes_interrupts);
    arch_monitor_value(text, "SRR0 ", 0, &state->interrupted_pc);
    if (!arch_monitor_value(text, "NIP ", 0, &registers->pc))
        return false;
    if (registers->pc == TIMER_VECTOR) { /* a real address, which has no symbol */
        registers->pc = state->interrupted_pc;
        state->masks_interrupts = false;
    }
    return arch_monitor_value(text, " LR ", 0, &registers->dwarf[LR]) &&
           arch_monitor_value(text, "GPR00 ", 1, &registers->dwarf[R1]);
}

#define POWERPC                                                                                  \
    .register_names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 "   \
                      "r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 nip msr - ctr lr xer cr " \
                      "- - dar - - - - - -",                                                     \
    .pc_word = 32, .dwarf_words = (const DwarfWords[]){{0, 0, 32}, {LR, 36, 1}, {0}},            \
    .stack_pointer = R1, .link_register = LR, .has_fixed_size_instructions = true,               \
    .callee_saved = 0xffffc000, .call_pattern = "^(bl|bcl|bctrl|blrl)\\b",                       \
    .indirect_jump_pattern = "^bctr$", .step = step, .read_monitor = read_monitor

const Arch arch_ppc = {
    .machine = EM_PPC,
    .word_size = 4,
    .objdump_machine = "powerpc:common",
    POWERPC,
};

const Arch arch_ppc64 = {
    .machine = EM_PPC64,
    .word_size = 8,
    .compat = &arch_ppc,
    .objdump_machine = "powerpc:common64",
    POWERPC,
};
