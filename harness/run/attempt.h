/* One attempt at one cell, from its job to its entry in the results. */
#pragma once

#include "run/verdict.h"
#include "suite/matrix.h"

typedef struct {
    const Cell *cell;
    Protocol protocol;
    const char *results_directory;
    const char *rerun; /* the command that runs the cell again */
    const char *host;
    unsigned number; /* from 1 */
    bool allows_flaky;
} Attempt;

/* Trouble of archrig's own is a result too, with the verdict `error`. NULL if interrupted. */
Json *attempt_run(const Attempt *attempt, const Job *job, Guest *guest);

/* The result of a cell that was not run: skipped, or with an error. */
Json *attempt_not_run(const Attempt *attempt, Verdict verdict, const char *reason);
Json *attempt_not_built(const Attempt *attempt, const char *log);
