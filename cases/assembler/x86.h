/* x86, of either word size. Include assembler.h, not this. */
#pragma once

#ifdef __x86_64__
#define NATIVE_REGISTERS x86_64_registers
#else
#define NATIVE_REGISTERS i386_registers
#endif

enum {
    FIRST = 0,
    SCRATCH = 1,
    SECOND = 2,
    STACK = 4,
    FRAME = 5,
    SI = 6,
    DI = 7
};

/* Room for two outgoing arguments, which also leaves the stack aligned to 16 bytes. */
enum {
    OUTGOING_SIZE = 3 * WORD_SIZE
};

static inline void emit_word_prefix(Code *code, Register reg, Register base)
{
    if (WORD_SIZE == 8)
        EMIT_BYTES(code, 0x48 | (reg >> 3) << 2 | base >> 3);
}

static inline void emit_direct(Code *code, uint8_t opcode, Register reg, Register operand)
{
    emit_word_prefix(code, reg, operand);
    EMIT_BYTES(code, opcode, 0xc0 | (reg & 7) << 3 | (operand & 7));
}

static inline void emit_indirect(Code *code, uint8_t opcode, Register reg, Register base,
                                 intptr_t offset)
{
    const bool is_short = fits_signed(offset, 8);

    emit_word_prefix(code, reg, base);
    EMIT_BYTES(code, opcode, (is_short ? 0x40 : 0x80) | (reg & 7) << 3 | (base & 7));
    if ((base & 7) == STACK)
        EMIT_BYTES(code, 0x24); /* this base needs an index byte */
    code_append(code, &offset, is_short ? 1 : 4);
}

static inline void emit_operation(Code *code, Operation operation, Register to, Register from)
{
    static const uint8_t opcodes[] = {
        [OP_MOVE] = 0x89, [OP_ADD] = 0x01, [OP_SUBTRACT] = 0x29, [OP_AND] = 0x21, [OP_OR] = 0x09};

    emit_direct(code, opcodes[operation], from, to);
}

static inline void emit_constant(Code *code, Register to, Word value)
{
    emit_word_prefix(code, 0, to);
    EMIT_BYTES(code, 0xb8 | (to & 7));
    code_append(code, &value, sizeof value);
}

static inline void emit_nop(Code *code)
{
    EMIT_BYTES(code, 0x90);
}

static inline bool offset_fits(intptr_t offset)
{
    return fits_signed(offset, 32);
}

static inline void emit_load(Code *code, Register to, Register base, intptr_t offset)
{
    emit_indirect(code, 0x8b, to, base, offset);
}

static inline void emit_store(Code *code, Register from, Register base, intptr_t offset)
{
    emit_indirect(code, 0x89, from, base, offset);
}

/* Only this processor can change memory with one instruction. */
#define HAS_OR_IN_PLACE
static inline void emit_or_in_place(Code *code, Register from, Register base, intptr_t offset)
{
    emit_indirect(code, 0x09, from, base, offset);
}

static inline void emit_thread_load(Code *code, intptr_t offset)
{
    if (WORD_SIZE == 8)
        EMIT_BYTES(code, 0x64, 0x48, 0x8b, 0x04, 0x25); /* mov %fs:OFFSET, %rax */
    else
        EMIT_BYTES(code, 0x65, 0xa1); /* mov %gs:OFFSET, %eax */
    emit_32(code, offset);
}

static inline void emit_compare(Code *code, Register left, Register right)
{
    emit_direct(code, 0x39, right, left);
}

static inline Jump emit_jump(Code *code, Condition condition)
{
    if (condition == ALWAYS)
        EMIT_BYTES(code, 0xe9);
    else
        EMIT_BYTES(code, 0x0f, condition == IF_EQUAL ? 0x84 : 0x85);
    emit_32(code, 0);
    return (Jump){code->next - 4};
}

static inline void jump_aim(Jump jump, const uint8_t *target)
{
    const int32_t distance = (int32_t)(target - (jump.instruction + 4));

    memcpy(jump.instruction, &distance, sizeof distance);
}

static inline void emit_enter(Code *code)
{
    EMIT_BYTES(code, 0x50 | FRAME); /* push */
    emit_operation(code, OP_MOVE, FRAME, STACK);
    emit_indirect(code, 0x8d, STACK, STACK, /* lea */
                  -(NATIVE_REGISTERS.preserved_count * WORD_SIZE + OUTGOING_SIZE));
    for (int i = 0; i < NATIVE_REGISTERS.preserved_count; i++)
        emit_store(code, NATIVE_REGISTERS.preserved[i], FRAME, -(i + 1) * WORD_SIZE);
    if (WORD_SIZE == 8) {
        emit_operation(code, OP_MOVE, FIRST, DI);
        emit_operation(code, OP_MOVE, SECOND, SI);
    } else {
        emit_load(code, FIRST, FRAME, 2 * WORD_SIZE);
        emit_load(code, SECOND, FRAME, 3 * WORD_SIZE);
    }
}

static inline void emit_leave(Code *code)
{
    for (int i = 0; i < NATIVE_REGISTERS.preserved_count; i++)
        emit_load(code, NATIVE_REGISTERS.preserved[i], FRAME, -(i + 1) * WORD_SIZE);
    EMIT_BYTES(code, 0xc9); /* leave */
    emit_return(code);
}

static inline void emit_call(Code *code, Function callee)
{
    if (WORD_SIZE == 8) {
        emit_operation(code, OP_MOVE, DI, FIRST);
        emit_operation(code, OP_MOVE, SI, SECOND);
    } else {
        emit_store(code, FIRST, STACK, 0);
        emit_store(code, SECOND, STACK, WORD_SIZE);
    }
    emit_constant(code, SCRATCH, (Word)function_entry(callee));
    EMIT_BYTES(code, 0xff, 0xd0 | SCRATCH);
}

static inline void emit_return(Code *code)
{
    EMIT_BYTES(code, 0xc3);
}
