/* Turns methods into machine code when they are first called. */
#include "jit.h"

#include <unistd.h>

static Code code;
static Function trampoline;
static FILE *perf_map;

/* The map is how profilers, and archrig, learn the names of generated code. */
static Function finish_named(const char *name)
{
    fprintf(perf_map, "%lx %lx %s\n", (long)code.start, (long)(code.next - code.start), name);
    fflush(perf_map);
    return code_finish(&code);
}

static void emit_method_call(const Instruction *call)
{
    emit_operation(&code, OP_MOVE, FIRST, call->from);
    emit_constant(&code, SECOND, (Word)call->callee);
    emit_call(&code, call->callee->code ? call->callee->code : trampoline);
    if (call->to != NO_REGISTER)
        emit_operation(&code, OP_MOVE, call->to, FIRST);
}

static void emit_instruction(const Instruction *instruction)
{
    switch (instruction->opcode) {
    case IR_ARGUMENT:
        emit_operation(&code, OP_MOVE, instruction->to, FIRST);
        break;
    case IR_CONSTANT:
        emit_constant(&code, instruction->to, instruction->constant);
        break;
    case IR_ADD:
        emit_operation(&code, OP_ADD, instruction->to, instruction->from);
        break;
    case IR_CALL:
        emit_method_call(instruction);
        break;
    case IR_RETURN:
        emit_operation(&code, OP_MOVE, FIRST, instruction->from);
        emit_leave(&code);
        break;
    case IR_NOP:
    case IR_END:
        break;
    }
}

static void compile_method(Method *method)
{
    Instruction body[MAX_INSTRUCTIONS];

    if (method->class_initializer && !method->class_initializer->code)
        runtime_invoke(method->class_initializer, 0);
    optimise(method, &NATIVE_REGISTERS, body);
    emit_enter(&code);
    for (const Instruction *instruction = body; instruction->opcode != IR_END; instruction++)
        emit_instruction(instruction);
    method->code = finish_named(method->name);
}

Word runtime_invoke(Method *method, Word argument)
{
    if (!method->code)
        compile_method(method);
    return method->code(argument, 0);
}

static Word resolve_call(Word argument, Word method)
{
    return runtime_invoke((Method *)method, argument);
}

void jit_start(void)
{
    char path[64];

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    if (!(perf_map = fopen(path, "w")))
        tap_bail_out("cannot write %s", path);
    code = code_new();
    emit_enter(&code);
    emit_call(&code, resolve_call);
    emit_leave(&code);
    trampoline = finish_named("trampoline");
}
