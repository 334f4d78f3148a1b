/* The verdict on a job that ran. */
#pragma once

#include "suite/case.h"
#include "tap/tap.h"

typedef enum {
    VERDICT_PASS,
    VERDICT_SKIP,
    VERDICT_FAIL,
    VERDICT_CRASH,
    VERDICT_HANG,
    VERDICT_TIMEOUT,
    VERDICT_ERROR,
} Verdict;

const char *verdict_name(Verdict verdict);

typedef struct {
    const Outcome *outcome;
    const TapSummary *tap; /* NULL under the exit protocol */
    bool has_failed_point; /* at any depth */
    bool has_bailed_out;
    bool requires_tap;
    const Rules *rules;
    const char *output; /* if the rules read it */
    size_t output_length;
    const char *setup_name; /* of the command that set up, if the job ended in one */
} Evidence;

/* A job that ran out of time is a hang here; its diagnosis may make it a timeout.
 * `reason` gets a few words, or NULL. */
Verdict verdict_judge(const Evidence *evidence, char **reason);

/* Whether the result, with that verdict and diagnosis, is what the suite expects. */
bool verdict_is_expected(Verdict verdict, const Json *diagnosis, const Expectation *expectation);
