/* All that a sealed guest needs to run a case, once or try after try, and to have it judged.
 * A hunt makes one for each boot, and a bundle holds one. */
#pragma once

#include "run/attempt.h"

typedef struct {
    const Cell *cell;
    Protocol protocol;
    Job *job;          /* its machine is sealed */
    GPtrArray *stored; /* of Content: what is in the guest's store */
    GBytes *jobs;      /* the WIRE_JOB of each try, as the agent reads them */
    unsigned last_try; /* the one that matters, from 0 */
} Specimen;

/* Seals the job, which stays the caller's. The first try has an undisturbed schedule. */
Specimen *specimen_new(const Cell *cell, Protocol protocol, const Job *job, uint64_t seed,
                       unsigned tries, GError **error);
void specimen_free(Specimen *specimen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Specimen, specimen_free)

Guest *specimen_boot(const Specimen *specimen, GError **error);

/* Follows the guest's next try, with its files below `directory`. NULL if interrupted. */
Json *specimen_follow(const Specimen *specimen, Guest *guest, const char *directory,
                      const char *rerun);

/* Whether no try can follow the one with this result. */
bool specimen_ended_guest(const Json *result);

/* A content's name in the guest's store. */
char *specimen_store_name(const WireHash *hash);
