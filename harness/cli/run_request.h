/* The command line of `archrig run`. */
#pragma once

#include "cli/options.h"
#include "run/plan.h"
#include "run/run.h"

typedef struct {
    Parsed parsed;
    GStrv targets, cflags, baselines, uris;
    const char *farm_file;
    unsigned slots; /* of each host; 0 for its cores */
    RunOptions run;
    Shard shard;
    unsigned format;
    unsigned kept_runs; /* or 0 for all */
    bool is_listing, is_bisecting, wants_gdb;

    /* Of a rerun. */
    bool reruns_latest;
    const char *rerun_of;
    GHashTable *failed_cells;
    GStrv earlier_options; /* which texts above may point into */
} RunRequest;

/* A rerun takes what the command line does not say from the earlier run. */
bool run_request_read(char **arguments, RunRequest *request, GError **error);
void run_request_clear(RunRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunRequest, run_request_clear)
