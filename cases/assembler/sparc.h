/* SPARC V9, for programs of either word size. Include assembler.h, not this. */
#pragma once

#define NATIVE_REGISTERS sparc_registers

enum {
    G0 = 0,
    G1 = 1,
    THREAD = 7,
    FIRST = 8,
    SECOND = 9,
    SCRATCH = 10,
    STACK = 14,
    O7 = 15,
    I0 = 24,
    I1 = 25,
    I7 = 31
};

/* The two fields that select a format 3 instruction. */
#define FORMAT_3(op, op3) ((uint32_t)(op) << 30 | (op3) << 19)
#define ADD FORMAT_3(2, 0x00)
#define AND FORMAT_3(2, 0x01)
#define OR FORMAT_3(2, 0x02)
#define SUB FORMAT_3(2, 0x04)
#define SUBCC FORMAT_3(2, 0x14)
#define SLLX (FORMAT_3(2, 0x25) | 1 << 12)
#define JMPL FORMAT_3(2, 0x38)
#define SAVE FORMAT_3(2, 0x3c)
#define RESTORE FORMAT_3(2, 0x3d)
#define LOAD FORMAT_3(3, WORD_SIZE == 8 ? 0x0b : 0x00)
#define STORE FORMAT_3(3, WORD_SIZE == 8 ? 0x0e : 0x04)

static inline void emit_registers(Code *code, uint32_t kind, Register rd, Register rs1,
                                  Register rs2)
{
    emit_32(code, kind | rd << 25 | rs1 << 14 | rs2);
}

static inline void emit_immediate(Code *code, uint32_t kind, Register rd, Register rs1, Word value)
{
    emit_32(code, kind | rd << 25 | rs1 << 14 | 1 << 13 | (value & 0x1fff));
}

static inline void emit_sethi(Code *code, Register rd, uint32_t value)
{
    emit_32(code, rd << 25 | 4 << 22 | value >> 10);
}

static inline void emit_operation(Code *code, Operation operation, Register to, Register from)
{
    static const uint32_t kinds[] = {
        [OP_MOVE] = OR, [OP_ADD] = ADD, [OP_SUBTRACT] = SUB, [OP_AND] = AND, [OP_OR] = OR};

    emit_registers(code, kinds[operation], to, operation == OP_MOVE ? G0 : to, from);
}

static inline void emit_constant(Code *code, Register to, Word value)
{
    int left = 8 * WORD_SIZE - 32;

    if (fits_signed((intptr_t)value, 13)) {
        emit_immediate(code, OR, to, G0, value);
        return;
    }
    emit_sethi(code, to, value >> left);
    emit_immediate(code, OR, to, to, value >> left & 0x3ff);
    while (left > 0) { /* a byte at a time needs no second register */
        left -= 8;
        emit_immediate(code, SLLX, to, to, 8);
        emit_immediate(code, OR, to, to, value >> left & 0xff);
    }
}

static inline void emit_nop(Code *code)
{
    emit_sethi(code, G0, 0);
}

static inline bool offset_fits(intptr_t offset)
{
    return fits_signed(offset, 13);
}

static inline void emit_load(Code *code, Register to, Register base, intptr_t offset)
{
    emit_immediate(code, LOAD, to, base, offset);
}

static inline void emit_store(Code *code, Register from, Register base, intptr_t offset)
{
    emit_immediate(code, STORE, from, base, offset);
}

static inline void emit_thread_load(Code *code, intptr_t offset)
{
    emit_load(code, FIRST, THREAD, offset);
}

static inline void emit_compare(Code *code, Register left, Register right)
{
    emit_registers(code, SUBCC, G0, left, right);
}

static inline Jump emit_jump(Code *code, Condition condition)
{
    static const uint32_t conditions[] = {[ALWAYS] = 8, [IF_EQUAL] = 1, [IF_DIFFERENT] = 9};
    const uint32_t flags = WORD_SIZE == 8 ? 2 : 0; /* %xcc or %icc */
    const Jump jump = {code->next};

    emit_32(code, conditions[condition] << 25 | 1 << 22 | flags << 20);
    emit_nop(code); /* the delay slot */
    return jump;
}

static inline void jump_aim(Jump jump, const uint8_t *target)
{
    *(uint32_t *)jump.instruction |= (target - jump.instruction) / 4 & 0x7ffff;
}

static inline void emit_enter(Code *code)
{
    emit_immediate(code, SAVE, STACK, STACK, -24 * WORD_SIZE);
    emit_operation(code, OP_MOVE, FIRST, I0);
    emit_operation(code, OP_MOVE, SECOND, I1);
}

static inline void emit_leave(Code *code)
{
    emit_immediate(code, JMPL, G0, I7, 8);
    emit_registers(code, RESTORE, FIRST, FIRST, G0);
}

static inline void emit_call(Code *code, Function callee)
{
    emit_constant(code, G1, (Word)function_entry(callee));
    emit_immediate(code, JMPL, O7, G1, 0);
    emit_nop(code);
}

static inline void emit_return(Code *code)
{
    emit_immediate(code, JMPL, G0, O7, 8);
    emit_nop(code);
}
