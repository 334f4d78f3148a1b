/* Earlier results, with which only what got worse fails the gate. docs/gate.md has the rules. */
#pragma once

#include "base/json.h"

typedef struct Baseline Baseline;

/* Keeps what a comparison needs of results in the form of results.json. */
Baseline *baseline_new(const Json *results);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* Adds the cells that it lacks. */
void baseline_add(Baseline *baseline, const Json *results);

bool baseline_save(const Baseline *baseline, const char *path, GError **error);

/* Gives the result its "baseline", and the "as_expected" that follows from it. */
void baseline_judge(const Baseline *baseline, Json *result);

/* Judges every result, and returns the cells that the runs selected but did not have. */
Json *baseline_compare(const Baseline *baseline, Json *results);
