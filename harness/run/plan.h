/* Narrows a matrix to the cells of this run, and describes it as plan.json. */
#pragma once

#include "base/json.h"
#include "suite/matrix.h"

typedef struct {
    unsigned index, count; /* both 0 without sharding */
} Shard;

typedef struct {
    const Selection *selection;
    const char *const *options; /* those that bear on results */
    unsigned repeat;
    Shard shard;
    GHashTable *only; /* the keys of the cells to rerun, or NULL */
} Scope;

/* The keys of the cells of earlier results that were not as expected, or did not finish. */
GHashTable *plan_failed_cells(const Json *results);

/* A shard may be left with no cell. A rerun that is fails with ERROR_USAGE. */
Json *plan_make(Matrix *matrix, const Scope *scope, GError **error);
