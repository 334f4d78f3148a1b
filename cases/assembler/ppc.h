/* PowerPC, of either word size and byte order. Include assembler.h, not this. */
#pragma once

#define NATIVE_REGISTERS ppc_registers

enum {
    R0 = 0,
    STACK = 1,
    FIRST = 3,
    SECOND = 4,
    SCRATCH = 5,
    CALLEE = 12, /* where ELFv2 functions expect their own address */
    THREAD = WORD_SIZE == 8 ? 13 : 2
};

enum {
    ADDI = 14,
    ADDIS = 15,
    ORI = 24,
    ORIS = 25,
    LOAD = WORD_SIZE == 8 ? 58 : 32,
    STORE = WORD_SIZE == 8 ? 62 : 36,
    LINK_SLOT = WORD_SIZE == 8 ? 16 : 4,
    FRAME_SIZE = 112 + MAX_PRESERVED * WORD_SIZE
};

static inline void emit_d_form(Code *code, uint32_t opcode, Register rt, Register ra, Word value)
{
    emit_32(code, opcode << 26 | rt << 21 | ra << 16 | (value & 0xffff));
}

static inline void emit_x_form(Code *code, uint32_t extended, Register rt, Register ra, Register rb)
{
    emit_d_form(code, 31, rt, ra, rb << 11 | extended << 1);
}

static inline void emit_operation(Code *code, Operation operation, Register to, Register from)
{
    static const uint32_t extended[] = {
        [OP_MOVE] = 444, [OP_ADD] = 266, [OP_SUBTRACT] = 40, [OP_AND] = 28, [OP_OR] = 444};

    if (operation == OP_ADD || operation == OP_SUBTRACT)
        emit_x_form(code, extended[operation], to, from, to);
    else /* the logical ones have their result in the second field */
        emit_x_form(code, extended[operation], from, to, operation == OP_MOVE ? from : to);
}

static inline void emit_constant(Code *code, Register to, Word value)
{
    if (fits_signed((intptr_t)value, 16)) {
        emit_d_form(code, ADDI, to, R0, value);
        return;
    }
    emit_d_form(code, ADDIS, to, R0, value >> (8 * WORD_SIZE - 16));
    if (WORD_SIZE == 8) {
        emit_d_form(code, ORI, to, to, (uint64_t)value >> 32);
        emit_d_form(code, 30, to, to, 0x07c6); /* sldi 32 */
        emit_d_form(code, ORIS, to, to, value >> 16);
    }
    emit_d_form(code, ORI, to, to, value);
}

static inline void emit_nop(Code *code)
{
    emit_d_form(code, ORI, R0, R0, 0);
}

static inline bool offset_fits(intptr_t offset)
{
    return fits_signed(offset, 16);
}

static inline void emit_load(Code *code, Register to, Register base, intptr_t offset)
{
    emit_d_form(code, LOAD, to, base, offset);
}

static inline void emit_store(Code *code, Register from, Register base, intptr_t offset)
{
    emit_d_form(code, STORE, from, base, offset);
}

static inline void emit_thread_load(Code *code, intptr_t offset)
{
    emit_load(code, FIRST, THREAD, offset);
}

static inline void emit_compare(Code *code, Register left, Register right)
{
    emit_x_form(code, 0, WORD_SIZE == 8, left, right);
}

static inline Jump emit_jump(Code *code, Condition condition)
{
    static const int options[] = {[ALWAYS] = 20, [IF_EQUAL] = 12, [IF_DIFFERENT] = 4};
    const Jump jump = {code->next};

    emit_d_form(code, 16, options[condition], condition == ALWAYS ? 0 : 2, 0);
    return jump;
}

static inline void jump_aim(Jump jump, const uint8_t *target)
{
    *(uint32_t *)jump.instruction |= (target - jump.instruction) & 0xfffc;
}

static inline void emit_enter(Code *code)
{
    emit_32(code, 0x7c0802a6); /* mflr r0 */
    emit_store(code, R0, STACK, LINK_SLOT);
    if (WORD_SIZE == 8)
        emit_d_form(code, STORE, STACK, STACK, -FRAME_SIZE | 1); /* stdu */
    else
        emit_d_form(code, STORE + 1, STACK, STACK, -FRAME_SIZE); /* stwu */
    for (int i = 0; i < ppc_registers.preserved_count; i++)
        emit_store(code, ppc_registers.preserved[i], STACK, FRAME_SIZE - (i + 1) * WORD_SIZE);
}

static inline void emit_leave(Code *code)
{
    for (int i = 0; i < ppc_registers.preserved_count; i++)
        emit_load(code, ppc_registers.preserved[i], STACK, FRAME_SIZE - (i + 1) * WORD_SIZE);
    emit_load(code, R0, STACK, FRAME_SIZE + LINK_SLOT);
    emit_32(code, 0x7c0803a6); /* mtlr r0 */
    emit_d_form(code, ADDI, STACK, STACK, FRAME_SIZE);
    emit_return(code);
}

static inline void emit_call(Code *code, Function callee)
{
    emit_constant(code, CALLEE, (Word)function_entry(callee));
    emit_32(code, 0x7c0903a6 | CALLEE << 21); /* mtctr */
    emit_32(code, 0x4e800421);                /* bctrl */
}

static inline void emit_return(Code *code)
{
    emit_32(code, 0x4e800020); /* blr */
}
