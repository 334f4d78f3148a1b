/* The plans and test numbers of the top level and of each open subtest. */
#pragma once

#include "tap/tap.h"

typedef struct {
    size_t indent;
    /* These describe the current group: a plan and its points. cmocka prints several. */
    bool has_plan, plan_is_last;
    uint64_t planned, count, highest;

    bool failed;       /* one of its points did */
    bool child_failed; /* a subtest did, and no point has answered for it yet */
    const char *fault; /* the first breach of the protocol, or NULL */
} TapLevel;

/* Starts as zeroes. */
typedef struct {
    TapLevel stack[TAP_MAX_DEPTH + 1];
    unsigned depth;

    /* The top level's numbers: all up to `settled`, and those marked in the ring that follows. */
    uint64_t settled;
    uint8_t ahead[TAP_MAX_REORDER / 8];
} TapLevels;

/* Whether a subtest is open at exactly this indentation. */
bool tap_levels_is_open(const TapLevels *levels, size_t indent);

/* Closes and opens subtests until the current level is the one at `indent`, and returns it; NULL
 * if that is too deep. With a `step`, each multiple of it on the way is a level too. */
TapLevel *tap_levels_enter(TapLevels *levels, size_t indent, size_t step);

/* Both apply to the current level. */
void tap_levels_add_plan(TapLevels *levels, uint64_t planned);
void tap_levels_add_point(TapLevels *levels, uint64_t number);

/* Keeps the first fault only. `fault` is a constant. */
void tap_level_set_fault(TapLevel *level, const char *fault);

/* Whether the points so far are exactly 1 to `planned`. */
bool tap_level_meets(const TapLevel *level, uint64_t planned);
