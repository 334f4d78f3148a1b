/* x86: frame pointers, and where there are none, a search for the return address. */
#include "diagnose/cfi.h"

#include <elf.h>
#include <string.h>

enum {
    ESP = 4,
    EBP = 5,
    RBP = 6,
    RSP = 7
};
enum {
    PUSH_BP = 0x55,
    RET = 0xc3,
    SCANNED_WORDS = 1024,
    MAX_FRAME_SIZE = 1 << 20
};

static int frame_pointer(const Arch *arch)
{
    return arch->word_size == 8 ? RBP : EBP;
}

static bool follows_call(const Space *space, uint64_t address)
{
    enum {
        LONGEST = 7,
        DIRECT = 0xe8,
        INDIRECT = 0xff
    };
    uint8_t code[LONGEST];

    if (!space_is_code(space, address) || !space_read(space, address - LONGEST, code, LONGEST))
        return false;
    if (code[LONGEST - 5] == DIRECT)
        return true;
    for (unsigned length = 2; length <= LONGEST; length++)
        if (code[LONGEST - length] == INDIRECT && (code[LONGEST - length + 1] & 0x38) == 0x10)
            return true;
    return false;
}

static bool return_through(const Space *space, uint64_t slot, Registers *registers)
{
    uint64_t address;

    if (!space_word(space, slot, &address) ||
        !(follows_call(space, address) || cfi_is_signal_return(space, address)))
        return false;
    registers->pc = address;
    registers->dwarf[space->arch->stack_pointer] = slot + space->arch->word_size;
    return true;
}

static bool step_by_frame_pointer(const Space *space, Registers *registers)
{
    const Arch *arch = space->arch;
    const uint64_t frame = registers->dwarf[frame_pointer(arch)];
    uint64_t outer;

    if (frame - registers->dwarf[arch->stack_pointer] > MAX_FRAME_SIZE || frame % 2 != 0 ||
        !space_word(space, frame, &outer) ||
        !return_through(space, frame + arch->word_size, registers))
        return false;
    registers->dwarf[frame_pointer(arch)] = outer;
    return true;
}

static bool step_by_search(const Space *space, Registers *registers)
{
    const uint64_t top = registers->dwarf[space->arch->stack_pointer];

    for (uint64_t word = 0; word < SCANNED_WORDS; word++)
        if (return_through(space, top + word * space->arch->word_size, registers))
            return true;
    return false;
}

/* Whether `push %bp` and `mov %sp,%bp` are among the function's first instructions before `pc`. */
static bool has_set_frame_pointer(const Space *space, uint64_t start, uint64_t pc)
{
    uint8_t code[32];
    const size_t length = (size_t)MIN(pc - start, sizeof code);

    if (!space_read(space, start, code, length))
        return false;
    const uint8_t *push = memchr(code, PUSH_BP, length);
    const size_t left = push ? length - (size_t)(push - code) : 0;

    return push && (memmem(push, left, "\x89\xe5", 2) || memmem(push, left, "\x8b\xec", 2));
}

static bool step(const Space *space, bool is_interrupted, Registers *registers)
{
    const uint64_t top = registers->dwarf[space->arch->stack_pointer];
    const Symbol function = space_function(space, registers->pc - !is_interrupted);
    uint8_t next = 0;

    space_read(space, registers->pc, &next, 1);
    if (function.name && (!has_set_frame_pointer(space, function.start, registers->pc) ||
                          (is_interrupted && next == RET)))
        return step_by_search(space, registers);
    if (!function.name && is_interrupted && cfi_covers(space, registers->pc))
        return step_by_search(space, registers); /* its table has missed a push or a pop */
    if (!function.name && is_interrupted && return_through(space, top, registers))
        return true;
    return step_by_frame_pointer(space, registers) || step_by_search(space, registers);
}

static bool read_monitor(const char *text, MonitorState *state)
{
    Registers *registers = &state->registers;
    const bool is_wide = strstr(text, "RIP=") != NULL;
    const uint64_t takes_interrupts = 1 << 9;
    uint64_t flags = 0;

    arch_monitor_value(text, "FL=", 0, &flags);
    state->masks_interrupts = !(flags & takes_interrupts);

    return arch_monitor_value(text, is_wide ? "RIP=" : "EIP=", 0, &registers->pc) &&
           arch_monitor_value(text, is_wide ? "RSP=" : "ESP=", 0,
                              &registers->dwarf[is_wide ? RSP : ESP]) &&
           arch_monitor_value(text, is_wide ? "RBP=" : "EBP=", 0,
                              &registers->dwarf[is_wide ? RBP : EBP]);
}

const Arch arch_i386 = {
    .machine = EM_386,
    .word_size = 4,
    .register_names = "ebx ecx edx esi edi ebp eax - - fs gs - eip - eflags esp -",
    .pc_word = 12,
    .dwarf_words =
        (const DwarfWords[]){
            {0, 6, 1}, {1, 1, 2}, {3, 0, 1}, {ESP, 15, 1}, {EBP, 5, 1}, {6, 3, 2}, {0}},
    .stack_pointer = ESP,
    .link_register = ARCH_NO_REGISTER,
    .callee_saved = 1 << 3 | 1 << EBP | 1 << 6 | 1 << 7,
    .objdump_machine = "i386",
    .call_pattern = "^call",
    .indirect_jump_pattern = "jmp\\s+\\*",
    .step = step,
    .read_monitor = read_monitor,
};

const Arch arch_x86_64 = {
    .machine = EM_X86_64,
    .word_size = 8,
    .compat = &arch_i386,
    .register_names = "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi - rip - eflags "
                      "rsp - fs_base gs_base - - - -",
    .pc_word = 16,
    .dwarf_words = (const DwarfWords[]){{0, 10, 1},
                                        {1, 12, 1},
                                        {2, 11, 1},
                                        {3, 5, 1},
                                        {4, 13, 2},
                                        {RBP, 4, 1},
                                        {RSP, 19, 1},
                                        {8, 9, 1},
                                        {9, 8, 1},
                                        {10, 7, 1},
                                        {11, 6, 1},
                                        {12, 3, 1},
                                        {13, 2, 1},
                                        {14, 1, 1},
                                        {15, 0, 1},
                                        {0}},
    .stack_pointer = RSP,
    .link_register = ARCH_NO_REGISTER,
    .callee_saved = 1 << 3 | 1 << RBP | 0xf << 12,
    .objdump_machine = "i386:x86-64",
    .call_pattern = "^call",
    .indirect_jump_pattern = "jmp\\s+\\*",
    .step = step,
    .read_monitor = read_monitor,
};
