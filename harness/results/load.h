/* Reads runs, also ones that were killed, and merges them into the form of results.json. */
#pragma once

#include "results/baseline.h"

typedef struct {
    const char *const *paths; /* results directories or results.json files; at least one */
    const Baseline *baseline; /* or NULL for the one that the runs were given */
    bool is_partial;          /* shards may be missing */
} Merge;

/* `directory` gets what the results' own paths are relative to; it may be NULL. */
Json *results_merge(const Merge *merge, char **directory, GError **error);

/* One run, which may be a shard. */
Json *results_load(const char *directory, GError **error);

/* Refuses runs that did not finish, since they could not show that a case is gone. */
Baseline *results_load_baseline(const char *const *paths, GError **error);

enum {
    EXIT_AS_EXPECTED = 0,
    EXIT_UNEXPECTED = 1,
    EXIT_USAGE = 2,
    EXIT_ERRORS = 3
};

/* A run that is not complete is never a success. */
int results_exit_status(const Json *results);
