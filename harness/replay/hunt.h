/* Runs a case under schedule after schedule, on every core, until one misbehaves. */
#pragma once

#include "replay/keep.h"
#include "suite/single.h"

typedef struct {
    const Single *single;
    Protocol protocol;
    unsigned jobs;
    uint64_t seed;
    uint64_t most_tries; /* 0 for any number */
    double most_seconds; /* 0 for any time */
    const char *bundle;  /* NULL to choose a name */
} HuntRequest;

/* Stores one result, with a "hunt" object: the finding, or else the last try. */
bool hunt(const HuntRequest *request, ResultsStore *store, GError **error);
