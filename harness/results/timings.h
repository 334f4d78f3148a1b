/* How long cells took in earlier runs, so that the longest can start first. */
#pragma once

#include <glib.h>

typedef GHashTable Timings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timings, g_hash_table_unref)

/* From these results, if any, and over them from results/latest. What cannot be read is
 * left out. */
Timings *timings_load(const char *const *paths);

/* Seconds, above zero. `timings` may be NULL. */
double timings_guess(Timings *timings, const char *name, const char *target);
