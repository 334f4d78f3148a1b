/* IBM Z. Include assembler.h, not this. */
#pragma once

#define NATIVE_REGISTERS s390_registers

enum {
    R0 = 0,
    R1 = 1,
    FIRST = 2,
    SECOND = 3,
    SCRATCH = 4,
    R6 = 6,
    LINK = 14,
    STACK = 15
};

enum {
    LG = 0xe304,
    STG = 0xe324,
    LMG = 0xeb04,
    STMG = 0xeb24,
    SLLG = 0xeb0d,
    CGR = 0xb920,
    EAR = 0xb24f,
    FRAME_SIZE = 160,
    R6_SLOT = 48
};

static inline void emit_rre(Code *code, uint32_t opcode, Register r1, Register r2)
{
    emit_32(code, opcode << 16 | r1 << 4 | r2);
}

/* The RXY and RSY formats, whose 20-bit displacement has its upper 8 bits last. */
static inline void emit_long_form(Code *code, unsigned opcode, Register r1, Register r3,
                                  Register base, intptr_t offset)
{
    EMIT_BYTES(code, opcode >> 8, r1 << 4 | r3, base << 4 | (offset >> 8 & 0xf), offset,
               offset >> 12, opcode);
}

static inline void emit_operation(Code *code, Operation operation, Register to, Register from)
{
    static const uint32_t opcodes[] = {[OP_MOVE] = 0xb904,
                                       [OP_ADD] = 0xb908,
                                       [OP_SUBTRACT] = 0xb909,
                                       [OP_AND] = 0xb980,
                                       [OP_OR] = 0xb981};

    emit_rre(code, opcodes[operation], to, from);
}

static inline void emit_constant(Code *code, Register to, Word value)
{
    EMIT_BYTES(code, 0xc0, to << 4 | 0xe); /* llihf */
    emit_32(code, value >> 32);
    EMIT_BYTES(code, 0xc0, to << 4 | 0x9); /* iilf */
    emit_32(code, value);
}

static inline void emit_nop(Code *code)
{
    EMIT_BYTES(code, 0x07, 0x00);
}

static inline bool offset_fits(intptr_t offset)
{
    return fits_signed(offset, 20);
}

static inline void emit_load(Code *code, Register to, Register base, intptr_t offset)
{
    emit_long_form(code, LG, to, R0, base, offset);
}

static inline void emit_store(Code *code, Register from, Register base, intptr_t offset)
{
    emit_long_form(code, STG, from, R0, base, offset);
}

/* The thread pointer is split over access registers 0 and 1. */
static inline void emit_thread_load(Code *code, intptr_t offset)
{
    emit_rre(code, EAR, FIRST, 0);
    emit_long_form(code, SLLG, FIRST, FIRST, R0, 32);
    emit_rre(code, EAR, FIRST, 1);
    emit_load(code, FIRST, FIRST, offset);
}

static inline void emit_compare(Code *code, Register left, Register right)
{
    emit_rre(code, CGR, left, right);
}

static inline Jump emit_jump(Code *code, Condition condition)
{
    static const uint8_t masks[] = {[ALWAYS] = 15, [IF_EQUAL] = 8, [IF_DIFFERENT] = 7};
    const Jump jump = {code->next};

    EMIT_BYTES(code, 0xa7, masks[condition] << 4 | 0x4, 0, 0); /* brc */
    return jump;
}

static inline void jump_aim(Jump jump, const uint8_t *target)
{
    ((int16_t *)jump.instruction)[1] = (int16_t)((target - jump.instruction) / 2);
}

static inline void emit_enter(Code *code)
{
    emit_long_form(code, STMG, R6, STACK, STACK, R6_SLOT);
    emit_32(code, 0xa7fb0000 | (uint16_t)-FRAME_SIZE); /* aghi %r15 */
}

static inline void emit_leave(Code *code)
{
    emit_long_form(code, LMG, R6, STACK, STACK, FRAME_SIZE + R6_SLOT);
    emit_return(code);
}

static inline void emit_call(Code *code, Function callee)
{
    emit_constant(code, R1, (Word)function_entry(callee));
    EMIT_BYTES(code, 0x0d, LINK << 4 | R1); /* basr */
}

static inline void emit_return(Code *code)
{
    EMIT_BYTES(code, 0x07, 0xf0 | LINK); /* br */
}
