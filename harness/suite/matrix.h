/* From the arguments of `archrig run` to the cells to run: each a case on a target. */
#pragma once

#include "suite/case.h"

typedef struct {
    const Case *test;
    const Target *target;
    const char *name; /* the case's, with as much of its folder as tells it from the others */
} Cell;

typedef struct {
    GArray *cells;       /* by case, then by target */
    GPtrArray *targets;  /* those that have a cell */
    GPtrArray *patterns; /* the arguments that are no path */

    GPtrArray *cases, *builds;
    GStringChunk *names;
} Matrix;

typedef struct {
    const char *const *arguments; /* directories, files, names and globs */
    const GPtrArray *targets;
    bool are_targets_chosen; /* by the user; otherwise a program's header may choose */
    unsigned jobs;           /* for the builds of projects, whose cases are not known before */
} Selection;

/* Fails with ERROR_USAGE if an argument selects nothing. */
Matrix *matrix_select(const Selection *selection, GError **error);
void matrix_free(Matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matrix, matrix_free)
