/* One case on one target as a job, for the commands that study a single case. */
#pragma once

#include "suite/matrix.h"
#include "suite/prepare.h"

typedef struct {
    const Cell *cell;
    Job *job; /* the caller may change it, its machine included */

    Matrix *matrix;
    Image *image;
    Preparer *preparer;
} Single;

typedef struct {
    const char *const *arguments; /* as for `archrig run`; together they must select one case */
    const char *name;             /* or else this one among those that they select; may be NULL */
    const Target *target;
    const Overrides *overrides;
    const char *const *cflags; /* or NULL */
} SingleRequest;

/* Builds the case and the image. Fails with ERROR_BUILD if the case does not compile. */
Single *single_prepare(const SingleRequest *request, GError **error);
void single_free(Single *single);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Single, single_free)
