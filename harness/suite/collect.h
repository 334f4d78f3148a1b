/* Gathers the cases that the arguments of `archrig run` lead to, building projects on the way. */
#pragma once

#include "suite/matrix.h"
#include "suite/project.h"

typedef struct {
    GPtrArray *cases, *builds;
    GHashTable *named;   /* the cases whose file was an argument */
    GPtrArray *patterns; /* the arguments that are no path */
    GHashTable *visited; /* suites' directories */
} Collection;

/* Fills in the collection even if it fails. */
bool collect(const Selection *selection, Collection *found, GError **error);
void collection_clear(Collection *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collection, collection_clear)
