/* The passes between a method and its code. They know a processor only by its register set. */
#include "jit.h"

static bool writes_result(const Instruction *instruction)
{
    return instruction->opcode != IR_NOP && instruction->opcode != IR_RETURN;
}

static bool reads(const Instruction *instruction, Register wanted)
{
    const Opcode opcode = instruction->opcode;

    return (opcode == IR_ADD && instruction->to == wanted) ||
           ((opcode == IR_ADD || opcode == IR_CALL || opcode == IR_RETURN) &&
            instruction->from == wanted);
}

static bool is_result_used(const Instruction *instruction)
{
    for (const Instruction *later = instruction + 1; later->opcode != IR_END; later++) {
        if (reads(later, instruction->to))
            return true;
        if (writes_result(later) && later->to == instruction->to)
            break;
    }
    return false;
}

static bool keeps_result(const Instruction *instruction, const RegisterSet *registers)
{
#ifdef TWIN_ENDLESS
    /* The same test, but for a processor that has a real register to discard results in. */
    return writes_result(instruction) && instruction->to != NO_REGISTER;
#else
    return writes_result(instruction) && instruction->to != registers->discard;
#endif
}

/* Removing one instruction can leave another dead, so this repeats until nothing changes. */
__attribute__((noipa)) static int eliminate_dead_code(Instruction *body,
                                                      const RegisterSet *registers)
{
    int removed = 0;

    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (Instruction *instruction = body; instruction->opcode != IR_END; instruction++) {
            if (!keeps_result(instruction, registers) || is_result_used(instruction))
                continue;
            if (instruction->opcode == IR_CALL) { /* it stays, for its effects */
                instruction->to = registers->discard;
            } else {
                instruction->opcode = IR_NOP;
                removed++;
            }
            has_changed = true;
        }
    }
    return removed;
}

int optimise(const Method *method, const RegisterSet *registers, Instruction body[MAX_INSTRUCTIONS])
{
    for (int i = 0; i < MAX_INSTRUCTIONS; i++) {
        body[i] = method->body[i];
        body[i].to = registers->preserved[body[i].to];
        body[i].from = registers->preserved[body[i].from];
    }
    return eliminate_dead_code(body, registers);
}
