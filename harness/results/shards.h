/* Checks that merged runs are all the shards of their matrices. `runs` is that of results.json. */
#pragma once

#include "base/json.h"

enum {
    MAX_SHARDS = 4096
};

/* Appends a sentence for each matrix that lacks a shard. Fails if a shard is there twice. */
bool shards_check(const Json *runs, Json *problems, GError **error);
