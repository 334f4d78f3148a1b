/* A whole run in words and as a grid, which all formats share. Results are the caller's to free. */
#pragma once

#include "report/report.h"

/* "Passed", "Failed" or "Inconclusive", as the exit status is 0, 1 or 3. */
const char *overview_outcome(const Report *report);

/* "12 pass, 2 hang, 1 expected failure" */
char *overview_totals(const Report *report);

/* Lines that list what is flaky, unfinished, or changed since the baseline. */
GPtrArray *overview_notes(const Report *report);

/* Sentences on what keeps the run from passing though no cell shows it. */
GPtrArray *overview_problems(const Report *report);

typedef struct {
    const char *name;
    bool needs_attention; /* a cell is not as expected, or not run */
    const Json *cells[];  /* by target: a result, an entry of "unfinished", or NULL */
} Row;

/* Of Row, one for each case. */
GPtrArray *overview_rows(const Report *report);

static inline bool overview_is_unfinished(const Json *cell)
{
    return cell && !json_get(cell, "verdict");
}

/* The failures that the gate rejects and the flaky results, those alike together: an array of
 * arrays of results. What the gate rejects comes first. */
GPtrArray *overview_findings(const Report *report);

/* "ppc32 and ppc64" */
char *overview_finding_targets(const GPtrArray *finding);
