/* Where one job spent its instructions: samples, counted as they arrive and then dropped. */
#pragma once

#include "diagnose/scene.h"

/* A function as it was compiled, with all that was inlined into it. */
typedef struct {
    char *name;
    uint64_t start, samples;
    GHashTable *by_offset; /* samples, as pointers */
    GArray *instructions;  /* of Instruction; NULL unless it has been at least 1% of the samples */
    GPtrArray *places;     /* "FILE:LINE" or "", for each instruction */
} ProfileCode;

typedef struct {
    const Target *target;
    unsigned interval; /* the mean number of instructions for a sample */
    uint64_t samples;
    uint64_t lost;    /* of threads that could not be stopped or unwound */
    Json *folded;     /* "outer;inner" to samples */
    Json *lines;      /* "FILE:LINE in FUNCTION" to samples */
    GHashTable *code; /* its values are ProfileCode */
    char *trouble;    /* how the job ended, unless with status 0 */
    GString *output;  /* the end of what it printed */
} Profile;

Profile *profile_new(const Target *target, unsigned interval);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* `stack` is of Activation, and not empty. */
void profile_add(Profile *profile, const SceneProcess *process, const GArray *stack);

/* Adds to the count of a stack or a name. */
void profile_count(Json *counts, const char *key, int64_t samples);
