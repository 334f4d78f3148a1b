/* Runs a matrix: images, then compiling, then the guests, with each result stored as it comes. */
#pragma once

#include "farm/farm.h"
#include "results/store.h"
#include "results/timings.h"
#include "suite/matrix.h"
#include "suite/prepare.h"

typedef struct {
    unsigned jobs; /* of compilers */
    Overrides overrides;
    int protocol; /* a Protocol for all cases, or -1 */
    const char *const *cflags;
    const char *results_directory;    /* or NULL */
    const char *const *rerun_options; /* those that bear on a case's result, as they were given */
    const Farm *farm;                 /* connected */
    Timings *timings;                 /* or NULL */

    unsigned retries, error_retries, repeat;
    bool allows_flaky, fails_fast;
    const Baseline *baseline; /* or NULL */

    /* Called for each cell's final result, by one thread at a time. */
    void (*on_result)(const Json *result, void *data);
    void *data;
} RunOptions;

/* Returns the store that it has filled, also after an interrupt; NULL if nothing could be run. */
ResultsStore *run_matrix(const Matrix *matrix, Json *plan, const RunOptions *options,
                         GError **error);
