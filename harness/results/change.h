/* How one cell's result differs from its outcome in a baseline. */
#pragma once

#include "base/json.h"

/* The part of a result that a baseline keeps: nothing that varies from run to run. */
Json *change_outcome(const Json *result);

/* `old` is NULL for a new cell. Replaces any earlier judgement. */
void change_judge(const Json *old, Json *result);
