/* A small JIT. A method is compiled when it is first called, through a trampoline, and compiling
 * it runs its class's initializer, which is a method too. */
#pragma once

#include "../assembler/assembler.h"

typedef enum {
    IR_END,
    IR_NOP,
    IR_ARGUMENT, /* to = the method's argument; only as the first instruction */
    IR_CONSTANT, /* to = constant */
    IR_ADD,      /* to += from */
    IR_CALL,     /* to = callee(from) */
    IR_RETURN,   /* from */
} Opcode;

typedef struct Method Method;

/* `to` and `from` are variables in a method, and registers once those are allocated. */
typedef struct {
    Opcode opcode;
    int to, from;
    Word constant;
    Method *callee;
} Instruction;

enum {
    MAX_INSTRUCTIONS = 16
};

struct Method {
    const char *name;
    Method *class_initializer; /* or NULL */
    Instruction body[MAX_INSTRUCTIONS];
    Function code; /* NULL until it is compiled */
};

void jit_start(void);
Word runtime_invoke(Method *method, Word argument);

/* Allocates registers and optimises. Returns the number of instructions that were removed. */
int optimise(const Method *method, const RegisterSet *registers,
             Instruction body[MAX_INSTRUCTIONS]);
