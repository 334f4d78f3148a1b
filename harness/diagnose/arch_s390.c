/* IBM Z: a function saves %r14 and %r15 in its caller's frame, and then lowers %r15. Nothing links
 * the frames, so without an unwind table the size of one is read from the function's prologue. */
#include "diagnose/space.h"

#include <elf.h>

enum {
    R14 = 14,
    R15 = 15,
    WORD = 8,
    ALIGNMENT = 2,
    SCANNED_BYTES = 4096,
    LEAST_FRAME = 160,
    R15_SLOT = 120,
    PACKED_R15_SLOT = 144 /* as in the kernel */
};

/* At the top of 64 bits, with the 2, 4 or 6 bytes that its first two bits give it. */
static uint64_t fetch(const Space *space, uint64_t address, unsigned *length)
{
    static const unsigned lengths[] = {2, 4, 4, 6};
    uint64_t bits = 0;

    space_number(space, address, 1, &bits);
    *length = lengths[bits >> 6];
    return space_number(space, address, *length, &bits) ? bits << (64 - 8 * *length) : 0;
}

/* stmg %rN,%r15,D(%r15) or lmg, by the opcode's second half. */
static bool moves_registers(uint64_t instruction, uint64_t opcode)
{
    return (instruction >> 16 & 0xff0ff00000ff) == (0xeb0ff0000000 | opcode);
}

static bool saves_registers(uint64_t instruction)
{
    return moves_registers(instruction, 0x24);
}

static bool restores_registers(uint64_t instruction)
{
    return moves_registers(instruction, 0x04);
}

static bool returns(uint64_t instruction)
{
    return instruction >> 48 == 0x07fe; /* br %r14 */
}

/* What aghi %r15,N or lay %r15,N(%r15) adds; 0 for any other instruction. */
static int64_t stack_change(uint64_t instruction)
{
    if (instruction >> 48 == 0xa7fb)
        return (int16_t)(instruction >> 32);
    if ((instruction >> 16 & 0xfffff00000ff) == 0xe3f0f0000071)
        return (int8_t)(instruction >> 24) * 0x1000 + (int64_t)(instruction >> 32 & 0xfff);
    return 0;
}

/* For code with no symbol. A return that follows `lmg` may be one of several ways out of a
 * function with a frame; any other ends the search, for the code after it is then a leaf. */
static uint64_t guess_start(const Space *space, uint64_t pc, bool may_be_leaf)
{
    unsigned length;

    for (uint64_t at = pc; pc - at < SCANNED_BYTES; at -= ALIGNMENT) {
        const uint64_t instruction = fetch(space, at, &length);

        if (saves_registers(instruction))
            return at;
        if (may_be_leaf && at < pc && returns(instruction) &&
            !restores_registers(fetch(space, at - 6, &length)))
            break;
    }
    return pc;
}

/* Whether the way on from here returns without restoring anything. */
static bool is_frameless_ahead(const Space *space, uint64_t pc)
{
    unsigned length;

    for (uint64_t at = pc; at - pc < SCANNED_BYTES; at += length) {
        const uint64_t instruction = fetch(space, at, &length);

        if (restores_registers(instruction) || stack_change(instruction) != 0)
            return false;
        if (returns(instruction) || saves_registers(instruction) || instruction == 0)
            return true;
    }
    return false;
}

/* How far the function has lowered %r15 by now. */
static uint64_t frame_size(const Space *space, bool is_interrupted, uint64_t pc)
{
    const Symbol function = space_function(space, pc - !is_interrupted);
    unsigned length;

    if (is_interrupted &&
        (function.name ? returns(fetch(space, pc, &length)) : is_frameless_ahead(space, pc)))
        return 0;
    const uint64_t start = function.name ? function.start : guess_start(space, pc, is_interrupted);

    for (uint64_t at = start; at < pc && at - start < SCANNED_BYTES; at += length) {
        const int64_t change = stack_change(fetch(space, at, &length));

        if (change < 0)
            return (uint64_t)-change;
    }
    return 0;
}

/* The caller's frame is known by holding its own address in the slot for %r15, after that
 * for %r14. */
static bool read_return(const Space *space, uint64_t frame, uint64_t slot, uint64_t *pc)
{
    uint64_t saved;

    return space_word(space, frame + slot, &saved) && saved == frame &&
           space_word(space, frame + slot - WORD, pc);
}

static bool step(const Space *space, bool is_interrupted, Registers *registers)
{
    enum {
        LARGEST_FRAME = 64 << 10
    };
    uint64_t *stack = &registers->dwarf[R15];
    uint64_t size = frame_size(space, is_interrupted, registers->pc);

    if (is_interrupted && size == 0) {
        registers->pc = registers->dwarf[R14];
        return true;
    }
    /* alloca, or a prologue that was not found, leaves the size too small. */
    for (size = MAX(size, WORD); size < LARGEST_FRAME; size += WORD) {
        if (read_return(space, *stack + size, R15_SLOT, &registers->pc) ||
            read_return(space, *stack + size, PACKED_R15_SLOT, &registers->pc)) {
            *stack += size;
            return true;
        }
    }
    return false;
}

/* A handler returns to `svc NUMBER`, with the kernel's signal frame on top. */
static bool step_signal(const Space *space, Registers *registers)
{
    enum {
        SVC = 0x0a00,
        SIGRETURN = 119,
        RT_SIGRETURN = 173,
        /* To the saved PSW: over the sigcontext, or over the siginfo and into the ucontext. */
        PLAIN_OFFSET = LEAST_FRAME + 16,
        RT_OFFSET = LEAST_FRAME + 8 + 128 + 40
    };
    unsigned length;
    const uint64_t instruction = fetch(space, registers->pc, &length) >> 48;
    const uint64_t saved =
        registers->dwarf[R15] + (instruction == (SVC | SIGRETURN) ? PLAIN_OFFSET : RT_OFFSET);
    bool is_read = (instruction == (SVC | SIGRETURN) || instruction == (SVC | RT_SIGRETURN)) &&
                   space_word(space, saved + WORD, &registers->pc);

    for (unsigned i = 0; is_read && i <= R15; i++)
        is_read = space_word(space, saved + (2 + i) * WORD, &registers->dwarf[i]);
    return is_read;
}

static bool read_monitor(const char *text, MonitorState *state)
{
    Registers *registers = &state->registers;
    const uint64_t takes_external_interrupts = UINT64_C(1) << 56;
    uint64_t mask = 0;

    arch_monitor_value(text, "PSW=mask ", 0, &mask);
    state->masks_interrupts = !(mask & takes_external_interrupts);
    return arch_monitor_value(text, " addr ", 0, &registers->pc) &&
           arch_monitor_value(text, "R14=", 0, &registers->dwarf[R14]) &&
           arch_monitor_value(text, "R15=", 0, &registers->dwarf[R15]);
}

const Arch arch_s390x = {
    .machine = EM_S390,
    .word_size = WORD,
    /* The 16 access registers have 32 bits each. */
    .register_names = "mask addr r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 "
                      "a0:a1 - - - - - - - -",
    .pc_word = 1,
    .dwarf_words = (const DwarfWords[]){{0, 2, 16}, {0}},
    .stack_pointer = R15,
    .link_register = R14,
    .stack_bias = LEAST_FRAME, /* unwind tables count from above the area that a callee may use */
    .callee_saved = 0x3fc0,
    .has_short_ipc_call = true,
    .passes_illegal_instruction = true,
    .objdump_machine = "s390:64-bit",
    .call_pattern = "^(brasl?|basr?)\\b",
    .indirect_jump_pattern = "^br %r([0-9]|1[0-3])$",
    .step = step,
    .step_signal = step_signal,
    .read_monitor = read_monitor,
};
