/* A generated call of a generated method, `a != null ? a : b`, with five profile cells in a row. */
#pragma once

#include "cell.h"

typedef enum {
    FIRST_ARGUMENT,
    SECOND_ARGUMENT,
    FIRST_PARAMETER,
    SECOND_PARAMETER,
    RETURN_VALUE,
    SITE_CELLS
} SiteCell;

#define KEPT_FIRST NATIVE_REGISTERS.preserved[0]
#define KEPT_SECOND NATIVE_REGISTERS.preserved[1]

/* Which value a cell sees. The caller passes its two the other way round. */
static inline const Object *site_value(SiteCell cell, const Object *first, const Object *second)
{
    if (cell == RETURN_VALUE)
        return second ? second : first;
    return cell == FIRST_ARGUMENT || cell == FIRST_PARAMETER ? second : first;
}

static inline void emit_pair_update(Code *code, const Word *profile, intptr_t offset)
{
    emit_cell_update(code, profile, offset, KEPT_FIRST);
    emit_cell_update(code, profile, offset + WORD_SIZE, KEPT_SECOND);
    emit_operation(code, OP_MOVE, FIRST, KEPT_FIRST);
    emit_operation(code, OP_MOVE, SECOND, KEPT_SECOND);
}

static inline Function generate_method(Code *code, const Word *profile, intptr_t offset)
{
    emit_enter(code);
    emit_operation(code, OP_MOVE, KEPT_FIRST, FIRST);
    emit_operation(code, OP_MOVE, KEPT_SECOND, SECOND);
    emit_pair_update(code, profile, offset + FIRST_PARAMETER * WORD_SIZE);
    const Jump is_object = emit_jump_on(code, FIRST, IF_DIFFERENT, 0);

    emit_operation(code, OP_MOVE, FIRST, SECOND);
    jump_land(code, is_object);
    emit_leave(code);
    return code_finish(code);
}

/* The cells start `offset` bytes from `profile`. */
static inline Function generate_call_site(Code *code, const Word *profile, intptr_t offset)
{
    const Function method = generate_method(code, profile, offset);

    emit_enter(code);
    emit_operation(code, OP_MOVE, KEPT_FIRST, SECOND);
    emit_operation(code, OP_MOVE, KEPT_SECOND, FIRST);
    emit_pair_update(code, profile, offset + FIRST_ARGUMENT * WORD_SIZE);
    emit_call(code, method);
    emit_operation(code, OP_MOVE, KEPT_FIRST, FIRST);
    emit_cell_update(code, profile, offset + RETURN_VALUE * WORD_SIZE, KEPT_FIRST);
    emit_operation(code, OP_MOVE, FIRST, KEPT_FIRST);
    emit_leave(code);
    return code_finish(code);
}
