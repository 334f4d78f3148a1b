/* A small assembler for the cases that generate machine code. This file declares what each
 * processor's header supplies, and adds what follows from that.
 *
 * A generated function takes two words, which it finds in FIRST and SECOND, and returns FIRST.
 * SCRATCH is free between calls; the registers of NATIVE_REGISTERS.preserved survive them. */
#pragma once

#include "code.h"
#include "register_sets.h"

typedef enum {
    OP_MOVE,
    OP_ADD,
    OP_SUBTRACT,
    OP_AND,
    OP_OR
} Operation;

typedef enum {
    ALWAYS,
    IF_EQUAL,
    IF_DIFFERENT
} Condition;

typedef struct {
    uint8_t *instruction;
} Jump;

/* to = to OPERATION from */
static inline void emit_operation(Code *code, Operation operation, Register to, Register from);
static inline void emit_constant(Code *code, Register to, Word value);
static inline void emit_nop(Code *code);

/* An offset that does not fit loses its upper bits without a word, as it would in any encoder. */
static inline bool offset_fits(intptr_t offset);
static inline void emit_load(Code *code, Register to, Register base, intptr_t offset);
static inline void emit_store(Code *code, Register from, Register base, intptr_t offset);

/* FIRST = the word at that distance from the thread register. */
static inline void emit_thread_load(Code *code, intptr_t offset);

static inline void emit_compare(Code *code, Register left, Register right);
static inline Jump emit_jump(Code *code, Condition condition);
static inline void jump_aim(Jump jump, const uint8_t *target);

/* A function with a frame, laid out as the ABI has it, so that it can be unwound. */
static inline void emit_enter(Code *code);
static inline void emit_leave(Code *code);

/* The callee is generated, or one of the program's own functions. */
static inline void emit_call(Code *code, Function callee);

/* Ends a function that has no frame and takes no arguments. */
static inline void emit_return(Code *code);

#if defined(__powerpc__)
#include "ppc.h"
#elif defined(__sparc__)
#include "sparc.h"
#elif defined(__s390x__)
#include "s390.h"
#elif defined(__x86_64__) || defined(__i386__)
#include "x86.h"
#else
#error "there is no assembler for this processor"
#endif

static inline void jump_land(const Code *code, Jump jump)
{
    jump_aim(jump, code->next);
}

/* Compares with a constant, by way of SCRATCH. */
static inline Jump emit_jump_on(Code *code, Register value, Condition condition, Word constant)
{
    emit_constant(code, SCRATCH, constant);
    emit_compare(code, value, SCRATCH);
    return emit_jump(code, condition);
}

static inline void emit_with_constant(Code *code, Operation operation, Register to, Word constant)
{
    emit_constant(code, SCRATCH, constant);
    emit_operation(code, operation, to, SCRATCH);
}
