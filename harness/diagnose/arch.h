/* Each processor as one constant table. Nothing else in the diagnosis knows one from another.
 *
 * To add a processor, write arch_NAME.c with a table for each word size, and list it in arch.c:
 *  1. `register_names`: the kernel's NT_PRSTATUS register set, word by word.
 *  2. `dwarf_words` and the DWARF numbers, from the processor's ABI.
 *  3. `step`: how to find a caller with no unwind table, also from a leaf function.
 *  4. `step_signal`, if the code that returns from a signal handler has no unwind table.
 *  5. `read_monitor`: QEMU's `info registers`, for a wedged kernel.
 * Then harness/tests/e2e/stacks.sh should pass on its target. */
#pragma once

#include "target/target.h"

typedef struct Space Space;

enum {
    ARCH_DWARF_REGISTERS = 72,
    ARCH_NO_REGISTER = -1
};

typedef struct {
    uint64_t pc;
    uint64_t dwarf[ARCH_DWARF_REGISTERS];
} Registers;

typedef struct {
    Registers registers;
    unsigned trusted_frames; /* if the stack in memory may be behind the processor; else 0 */
    uint64_t interrupted_pc; /* where the last interrupt came from, or 0 */
    bool masks_interrupts;   /* as it does while it serves one, which is rarely what holds it up */
} MonitorState;

/* The word of the register set that holds a run of DWARF registers. */
typedef struct {
    uint8_t dwarf, word, count;
} DwarfWords;

typedef struct Arch {
    uint16_t machine;
    unsigned word_size;        /* in bytes */
    const struct Arch *compat; /* of the 32-bit programs that its kernel also runs */

    const char *register_names; /* separated by spaces; "-" for a word not worth showing */
    unsigned pc_word;
    const DwarfWords *dwarf_words; /* ends with a count of 0 */
    int stack_pointer;
    int link_register;        /* where a call leaves its return address, if not on the stack */
    unsigned stack_bias;      /* the stack pointer is this far below the stack */
    unsigned return_distance; /* from what a call saves to where it returns */
    uint64_t callee_saved;    /* a bit for each DWARF register */

    bool has_fixed_size_instructions;
    const char *objdump_machine;
    const char *call_pattern, *indirect_jump_pattern; /* in objdump's text */
    bool bfd_lacks_linux_cores;
    bool has_short_ipc_call;         /* ipc() takes five arguments, and a timeout as the fourth */
    bool passes_illegal_instruction; /* SIGILL and SIGFPE leave the program counter after it */

    /* Each replaces `registers` with the caller's. `is_interrupted` says that the function was
     * stopped at any instruction, and not at a call, so that its frame may not be set up. */
    bool (*step)(const Space *space, bool is_interrupted, Registers *registers);
    bool (*step_signal)(const Space *space, Registers *registers);

    /* Whether the function has left its frame where compilers' tables say that it has not. */
    bool (*has_left_frame)(const Space *space, uint64_t pc);

    /* Fills in the registers that a sleeping thread has on its stack, if any. */
    bool (*load_spilled)(const Space *space, Registers *registers);

    /* For a kernel that leaves out registers, the program counter too, when a stack overflows. */
    bool (*replace_lost)(const Space *space, Registers *registers);

    bool (*read_monitor)(const char *text, MonitorState *state);
} Arch;

extern const Arch arch_i386, arch_x86_64, arch_ppc, arch_ppc64, arch_sparc, arch_sparcv9,
    arch_s390x;

/* A target of 32-bit programs may boot a 64-bit kernel. NULL if the processor has no table. */
const Arch *arch_of_kernel(const Target *target);

unsigned arch_register_count(const Arch *arch);

/* Fails if the bytes are not a register set of this processor. */
bool arch_read_registers(const Space *space, const void *set, size_t size, Registers *registers);

/* For read_monitor(): the `index`th hexadecimal number after `label`. */
bool arch_monitor_value(const char *text, const char *label, unsigned index, uint64_t *value);
