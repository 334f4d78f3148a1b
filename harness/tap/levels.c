/* Plans, test numbers and nesting.
 *
 * Points may come in any order. If none repeats, none exceeds the plan and their count equals it,
 * then none is missing, so nothing needs memory in proportion to the plan. */
#include "tap/levels.h"

void tap_level_set_fault(TapLevel *level, const char *fault)
{
    if (!level->fault)
        level->fault = fault;
}

bool tap_level_meets(const TapLevel *level, uint64_t planned)
{
    return level->count == planned && level->highest <= planned;
}

/* A subtest needs no plan: KTAP allows that, and the parent's point vouches for it. */
static bool subtest_failed(const TapLevel *level)
{
    return level->failed || level->child_failed || level->fault ||
           (level->has_plan && !tap_level_meets(level, level->planned));
}

bool tap_levels_is_open(const TapLevels *levels, size_t indent)
{
    for (unsigned i = 1; i <= levels->depth && levels->stack[i].indent <= indent; i++)
        if (levels->stack[i].indent == indent)
            return true;
    return false;
}

TapLevel *tap_levels_enter(TapLevels *levels, size_t indent, size_t step)
{
    TapLevel *level = &levels->stack[levels->depth];
    while (level->indent > indent) {
        bool failed = subtest_failed(level);
        level = &levels->stack[--levels->depth];
        level->child_failed = level->child_failed || failed;
    }
    while (level->indent < indent) {
        if (levels->depth == TAP_MAX_DEPTH)
            return NULL;
        size_t next = step > 0 && indent - level->indent > step ? level->indent + step : indent;
        level = &levels->stack[++levels->depth];
        *level = (TapLevel){.indent = next};
    }
    return level;
}

void tap_levels_add_plan(TapLevels *levels, uint64_t planned)
{
    TapLevel *level = &levels->stack[levels->depth];
    if (level->has_plan) {
        if (level->plan_is_last)
            tap_level_set_fault(level, "more than one plan");
        else if (!tap_level_meets(level, level->planned))
            tap_level_set_fault(level, "a new plan before the last one was met");
        level->count = level->highest = 0;
        /* A group that met its plan left the ring empty, and any other has failed the stream. */
        if (levels->depth == 0)
            levels->settled = 0;
    }
    level->has_plan = true;
    level->plan_is_last = level->count > 0;
    level->planned = planned;
}

static bool ring_has(const TapLevels *levels, uint64_t number)
{
    return (levels->ahead[number % TAP_MAX_REORDER / 8] & (1U << number % 8)) != 0;
}

static void ring_flip(TapLevels *levels, uint64_t number)
{
    levels->ahead[number % TAP_MAX_REORDER / 8] ^= (uint8_t)(1U << number % 8);
}

static void claim_top_number(TapLevels *levels, uint64_t number)
{
    TapLevel *top = &levels->stack[0];
    if (number > levels->settled + TAP_MAX_REORDER) {
        tap_level_set_fault(top, "a test number is far out of sequence");
    } else if (number <= levels->settled || ring_has(levels, number)) {
        tap_level_set_fault(top, "a test number is repeated");
    } else {
        ring_flip(levels, number);
        while (ring_has(levels, levels->settled + 1))
            ring_flip(levels, ++levels->settled);
    }
}

void tap_levels_add_point(TapLevels *levels, uint64_t number)
{
    TapLevel *level = &levels->stack[levels->depth];
    level->count++;
    level->highest = MAX(level->highest, number);
    if (level->plan_is_last)
        tap_level_set_fault(level, "a plan in the middle of the tests");
    if (number == 0)
        tap_level_set_fault(level, "a test is numbered 0");
    else if (levels->depth == 0)
        claim_top_number(levels, number);
}
