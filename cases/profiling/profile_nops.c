/* Is the first instruction of a block really hot? A loop runs through four blocks of additions,
 * each at a 256-byte boundary, and then again with nops at the start of each. A hot spot that
 * stays at the boundary, on a nop, belongs to the way of sampling and not to the code. */
#define _GNU_SOURCE
#include "../assembler/assembler.h"
#include "sampler.h"

#include <math.h>

enum {
    BLOCKS = 4,
    BOUNDARY = 256,
    INSTRUCTIONS = 40, /* in a block, before its jump */
    SAMPLES = 300,
    LAPS = 1000,
    MOST_ON_FIRST = 12, /* per cent */
    TOLERANCE = 15
};

typedef struct {
    const uint8_t *start, *work, *end;
} Block;

static Function generate_loop(Code *code, int nops, Block blocks[BLOCKS])
{
    emit_enter(code);
    Jump onward = emit_jump(code, ALWAYS);

    for (Block *block = blocks; block < blocks + BLOCKS; block++) {
        code_align(code, BOUNDARY);
        jump_land(code, onward);
        block->start = code->next;
        for (int i = 0; i < nops; i++)
            emit_nop(code);
        block->work = code->next;
        for (int i = nops; i < INSTRUCTIONS; i++)
            emit_operation(code, OP_ADD, FIRST, SECOND);
        block->end = code->next;
        onward = emit_jump(code, ALWAYS);
    }
    jump_land(code, onward);
    emit_with_constant(code, OP_SUBTRACT, SECOND, 1);
    jump_aim(emit_jump_on(code, SECOND, IF_DIFFERENT, 0), blocks[0].start);
    emit_leave(code);
    return code_finish(code);
}

static void experiment(Code *code, int nops)
{
    Block blocks[BLOCKS];
    const Function loop = generate_loop(code, nops, blocks);
    int total = 0, on_first = 0, on_nops = 0;

    sampler_start();
    while (sample_count < SAMPLES)
        loop(0, LAPS);
    sampler_stop();
    for (const Block *block = blocks; block < blocks + BLOCKS; block++) {
        total += samples_between(block->start, block->end);
        on_first += samples_between(block->start, block->start + 1);
        on_nops += samples_between(block->start, block->work);
    }
    const double first_share = 100.0 * on_first / total, nop_share = 100.0 * on_nops / total;

    tap_ok(first_share <= MOST_ON_FIRST,
           "the first %s of %d instructions has %.0f%% of the samples", nops ? "nop" : "addition",
           INSTRUCTIONS, first_share);
    if (nops > 0)
        tap_ok(fabs(nop_share - 100.0 * nops / INSTRUCTIONS) <= TOLERANCE,
               "the nops are %d%% of the instructions, and have %.0f%%", 100 * nops / INSTRUCTIONS,
               nop_share);
}

int main(void)
{
    Code code = code_new();

    tap_plan(3);
    experiment(&code, 0);
    experiment(&code, INSTRUCTIONS / 4);
    return tap_done();
}
