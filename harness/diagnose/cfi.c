#include "diagnose/cfi.h"

#include <dwarf.h>

enum {
    STACK_DEPTH = 16
};

typedef struct {
    const Space *space;
    const Registers *registers;
    int return_column;
    uint64_t frame_address;
    uint64_t stack[STACK_DEPTH];
    unsigned depth;
    bool is_value; /* the result itself, and not the address that holds it */
} Evaluation;

static uint64_t truncate_to_word(const Space *space, uint64_t value)
{
    return space->arch->word_size == 4 ? (uint32_t)value : value;
}

static bool push(Evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth == STACK_DEPTH)
        return false;
    evaluation->stack[evaluation->depth++] = truncate_to_word(evaluation->space, value);
    return true;
}

static bool push_register(Evaluation *evaluation, uint64_t number, uint64_t offset)
{
    const Arch *arch = evaluation->space->arch;

    if (arch->link_register == ARCH_NO_REGISTER && number == (uint64_t)evaluation->return_column)
        return push(evaluation, evaluation->registers->pc + offset);
    return number < ARCH_DWARF_REGISTERS &&
           push(evaluation, evaluation->registers->dwarf[number] + offset);
}

static bool apply_binary(Evaluation *evaluation, uint8_t operation)
{
    if (evaluation->depth < 2)
        return false;
    const uint64_t right = evaluation->stack[--evaluation->depth];
    const uint64_t left = evaluation->stack[--evaluation->depth];

    switch (operation) {
    case DW_OP_plus:
        return push(evaluation, left + right);
    case DW_OP_minus:
        return push(evaluation, left - right);
    case DW_OP_mul:
        return push(evaluation, left * right);
    case DW_OP_and:
        return push(evaluation, left & right);
    case DW_OP_shl:
        return push(evaluation, right < 64 ? left << right : 0);
    case DW_OP_ge:
        return push(evaluation, left >= right);
    default:
        return false;
    }
}

/* The operations that compilers, C libraries and vDSOs use in unwind tables. */
static bool apply(Evaluation *evaluation, const Dwarf_Op *operation)
{
    const uint8_t atom = operation->atom;
    uint64_t *top = evaluation->depth ? &evaluation->stack[evaluation->depth - 1] : NULL;

    evaluation->is_value = atom == DW_OP_stack_value || atom == DW_OP_regx;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(evaluation, (uint64_t)atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(evaluation, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(evaluation, (uint64_t)atom - DW_OP_breg0, operation->number);
    switch (atom) {
    case DW_OP_bregx:
        return push_register(evaluation, operation->number, operation->number2);
    case DW_OP_regx:
        return push_register(evaluation, operation->number, 0);
    case DW_OP_call_frame_cfa:
        return push(evaluation, evaluation->frame_address);
    case DW_OP_plus_uconst:
        return push(evaluation, operation->number) && apply_binary(evaluation, DW_OP_plus);
    case DW_OP_deref:
        return top && space_word(evaluation->space, *top, top);
    case DW_OP_stack_value:
        return true;
    default:
        return apply_binary(evaluation, atom);
    }
}

static bool evaluate(Evaluation *evaluation, const Dwarf_Op *operations, size_t count,
                     uint64_t *result)
{
    evaluation->depth = 0;
    for (size_t i = 0; i < count; i++)
        if (!apply(evaluation, &operations[i]))
            return false;
    if (evaluation->depth > 0)
        *result = evaluation->stack[evaluation->depth - 1];
    return evaluation->depth > 0;
}

typedef enum {
    RULE_APPLIED,
    RULE_ABSENT,
    RULE_FAILED
} Rule;

static Rule recover(Evaluation *evaluation, Dwarf_Frame *row, int number, uint64_t *value)
{
    Dwarf_Op storage[3], *operations;
    size_t count;
    uint64_t result;

    if (dwarf_frame_register(row, number, storage, &operations, &count) != 0 || count == 0)
        return RULE_ABSENT;
    if (!evaluate(evaluation, operations, count, &result) ||
        (!evaluation->is_value && !space_word(evaluation->space, result, &result)))
        return RULE_FAILED;
    *value = result;
    return RULE_APPLIED;
}

static Dwarf_Frame *row_at(const Space *space, uint64_t address)
{
    const Mapping *mapping = space_mapping(space, address);

    return mapping && mapping->module ? module_unwind_row(mapping->module, address - mapping->bias)
                                      : NULL;
}

bool cfi_covers(const Space *space, uint64_t address)
{
    return row_at(space, address) != NULL;
}

bool cfi_is_signal_return(const Space *space, uint64_t address)
{
    Dwarf_Frame *row = row_at(space, address - 1);
    bool is_signal = false;

    return row && dwarf_frame_info(row, NULL, NULL, &is_signal) >= 0 && is_signal;
}

CfiResult cfi_step(const Space *space, bool is_interrupted, Registers *registers)
{
    const Arch *arch = space->arch;
    Dwarf_Frame *row = row_at(space, registers->pc - !is_interrupted); /* within the call */
    Evaluation evaluation = {.space = space, .registers = registers};
    Registers caller = *registers;
    Dwarf_Op *operations;
    size_t count;
    bool is_signal;

    if (!row || (evaluation.return_column = dwarf_frame_info(row, NULL, NULL, &is_signal)) < 0 ||
        dwarf_frame_cfa(row, &operations, &count) != 0 ||
        !evaluate(&evaluation, operations, count, &evaluation.frame_address))
        return CFI_UNKNOWN;
    for (const DwarfWords *run = arch->dwarf_words; run->count; run++)
        for (int number = run->dwarf; number < run->dwarf + run->count; number++)
            if (number != arch->stack_pointer)
                recover(&evaluation, row, number, &caller.dwarf[number]);
    uint64_t *stack_pointer = &caller.dwarf[arch->stack_pointer];

    *stack_pointer = evaluation.frame_address - arch->stack_bias;
    if (is_signal)
        recover(&evaluation, row, arch->stack_pointer, stack_pointer);
    const Rule rule = recover(&evaluation, row, evaluation.return_column, &caller.pc);

    if (rule == RULE_ABSENT && arch->link_register == ARCH_NO_REGISTER)
        return CFI_END_OF_STACK;
    if (rule == RULE_FAILED || (rule == RULE_ABSENT && !is_interrupted))
        return CFI_UNKNOWN;
    if (rule == RULE_ABSENT)
        caller.pc = registers->dwarf[arch->link_register];
    caller.pc += is_signal ? 0 : arch->return_distance;
    *registers = caller;
    return is_signal ? CFI_STEPPED_OVER_SIGNAL : CFI_STEPPED;
}
