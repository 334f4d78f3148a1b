/* Makes one result of a cell's attempts, both during a run and when its results are read. */
#pragma once

#include "base/json.h"

/* All zeros is an empty one. */
typedef struct {
    unsigned successes, failures, errors;
    Json *last, *last_success, *first_failure;
    Json *unexpected; /* the first few failures and errors */
} Tally;

void tally_clear(Tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

void tally_add(Tally *tally, Json *attempt);

/* Ends the tally, which must have an attempt. A retry that passes makes a flaky pass, whereas
 * `is_repeat` is a search for a failure, which then stands. */
Json *tally_conclude(Tally *tally, bool is_repeat);
