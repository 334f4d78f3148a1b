/* A profile cell records what types a value has had: none yet, one, or many, and whether it was
 * ever null. Here is its update twice: in C, and as generated code. */
#pragma once

#include "../assembler/assembler.h"

/* The rest of a cell is the address of the first type seen, or 0. */
enum {
    NULL_SEEN = 1,
    MANY_TYPES = 2,
    FLAGS = NULL_SEEN | MANY_TYPES
};

typedef struct {
    _Alignas(FLAGS + 1) char name;
} Type;

typedef struct {
    const Type *type;
} Object;

static inline Word cell_after(Word cell, const Object *object)
{
    const Word recorded = cell & ~(Word)FLAGS;

    if (!object)
        return cell | NULL_SEEN;
    if (!recorded)
        return cell | (Word)object->type;
    return recorded == (Word)object->type ? cell : cell | MANY_TYPES;
}

typedef struct {
    Register base;
    intptr_t offset;
} Address;

#define CELL_BASE NATIVE_REGISTERS.preserved[2]

static inline Address emit_cell_address(Code *code, const void *profile, intptr_t offset)
{
    emit_constant(code, CELL_BASE, (Word)profile);
#ifndef TWIN_TRUNCATED
    if (!offset_fits(offset)) {
        emit_with_constant(code, OP_ADD, CELL_BASE, offset);
        offset = 0;
    }
#endif
    return (Address){CELL_BASE, offset};
}

static inline void emit_set_flag(Code *code, Address cell, Word flag)
{
#ifdef HAS_OR_IN_PLACE
    emit_constant(code, SCRATCH, flag);
    emit_or_in_place(code, SCRATCH, cell.base, cell.offset);
#else
    emit_load(code, FIRST, cell.base, cell.offset);
    emit_with_constant(code, OP_OR, FIRST, flag);
    emit_store(code, FIRST, cell.base, cell.offset);
#endif
}

/* Changes FIRST, SECOND and CELL_BASE, so `object` is in none of them. */
static inline void emit_cell_update(Code *code, const void *profile, intptr_t offset,
                                    Register object)
{
    const Address cell = emit_cell_address(code, profile, offset);
    const Jump is_object = emit_jump_on(code, object, IF_DIFFERENT, 0);

    emit_set_flag(code, cell, NULL_SEEN);
    const Jump null_done = emit_jump(code, ALWAYS);

    jump_land(code, is_object);
    emit_load(code, SECOND, object, 0);
    emit_load(code, FIRST, cell.base, cell.offset);
    const Jump is_empty = emit_jump_on(code, FIRST, IF_EQUAL, 0);
    const Jump has_only_null = emit_jump_on(code, FIRST, IF_EQUAL, NULL_SEEN);

    emit_with_constant(code, OP_AND, FIRST, ~(Word)FLAGS);
    emit_compare(code, FIRST, SECOND);
    const Jump is_same = emit_jump(code, IF_EQUAL);

    emit_set_flag(code, cell, MANY_TYPES);
    const Jump many_done = emit_jump(code, ALWAYS);

    /* A whole word is stored, even on x86: two racing ORs would make one address out of two. */
    jump_land(code, is_empty);
    jump_land(code, has_only_null);
    emit_operation(code, OP_OR, FIRST, SECOND);
    emit_store(code, FIRST, cell.base, cell.offset);
    jump_land(code, null_done);
    jump_land(code, is_same);
    jump_land(code, many_done);
}
