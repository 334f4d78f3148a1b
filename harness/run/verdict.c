#include "run/verdict.h"

enum {
    STATUS_SKIP = 77,
    STATUS_SELFTEST_SKIP = 4,
    STATUS_HARD_ERROR = 99,
    STATUS_NOT_FOUND = 127
};

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {"pass", "skip",    "fail", "crash",
                                        "hang", "timeout", "error"};

    return names[verdict];
}

G_GNUC_PRINTF(3, 4) static Verdict because(Verdict verdict, char **reason, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(*reason);
    *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return verdict;
}

/* A build system judges by exit status, so stray lines that merely look like TAP fail no test. */
static const TapSummary *tap_that_counts(const Evidence *evidence)
{
    const TapSummary *tap = evidence->tap;
    const bool is_imported = evidence->rules->is_ctest || evidence->rules->is_meson;

    return tap && tap->is_tap &&
                   (!is_imported || evidence->requires_tap ||
                    (tap->has_plan && evidence->has_failed_point && !evidence->rules->is_inverted))
               ? tap
               : NULL;
}

static Verdict judge_status(const Evidence *evidence, char **reason)
{
    const TapSummary *tap = tap_that_counts(evidence);
    const unsigned status = evidence->outcome->status;
    const char *skip_reason = tap && tap->skip_reason ? tap->skip_reason : NULL;

    if (tap && tap->problem && (evidence->has_failed_point || evidence->has_bailed_out))
        return because(VERDICT_FAIL, reason, "%s", tap->problem);
    if ((status == STATUS_SKIP && !evidence->rules->is_ctest) ||
        (status == STATUS_SELFTEST_SKIP && tap && (!tap->problem || tap->skipped_rest)))
        return skip_reason ? because(VERDICT_SKIP, reason, "%s", skip_reason)
                           : because(VERDICT_SKIP, reason, "exit status %u", status);
    if (status != 0)
        return because(VERDICT_FAIL, reason, "exit status %u%s%s", status,
                       tap && tap->problem ? ", and " : "",
                       tap && tap->problem ? tap->problem : "");
    if (tap && tap->problem)
        return because(VERDICT_FAIL, reason, "%s", tap->problem);
    if (tap && tap->all_skipped)
        return because(VERDICT_SKIP, reason, "%s",
                       skip_reason ? skip_reason : "it skipped all its tests");
    return VERDICT_PASS;
}

/* The first pattern that matches. Sets `is_unsure` if one was too complex for the output. */
static const char *first_match(const GPtrArray *patterns, const Evidence *evidence, bool *is_unsure)
{
    for (guint i = 0; patterns && i < patterns->len; i++) {
        g_autoptr(GError) error = NULL;

        if (g_regex_match_full(patterns->pdata[i], evidence->output,
                               (gssize)evidence->output_length, 0, 0, NULL, &error))
            return g_regex_get_pattern(patterns->pdata[i]);
        *is_unsure |= error != NULL;
    }
    return NULL;
}

/* Meson tells a test's failure from an error, which should_fail does not excuse. */
static bool is_meson_error(const Evidence *evidence)
{
    const Outcome *outcome = evidence->outcome;
    const bool has_exited = outcome->end == JOB_EXITED;

    if (!evidence->requires_tap)
        return has_exited && outcome->status == STATUS_HARD_ERROR;
    return !has_exited || outcome->status != 0 || !evidence->has_failed_point ||
           evidence->has_bailed_out;
}

/* In CTest's order: skip, then the patterns, which replace the exit status, then WILL_FAIL. */
static Verdict judge_exit(const Evidence *evidence, char **reason)
{
    const Rules *rules = evidence->rules;
    const unsigned status = evidence->outcome->status;
    bool is_unsure = false;
    const char *skipping = first_match(rules->skip_patterns, evidence, &is_unsure);
    const char *failing = first_match(rules->fail_patterns, evidence, &is_unsure);
    const char *passing = first_match(rules->pass_patterns, evidence, &is_unsure);
    Verdict verdict = VERDICT_PASS;

    if (is_unsure)
        return because(VERDICT_ERROR, reason,
                       "a pattern of the test is too complex to match against its output");
    if (skipping)
        return because(VERDICT_SKIP, reason, "its output matches '%s'", skipping);
    if ((int)status == rules->skip_status)
        return because(VERDICT_SKIP, reason, "exit status %u", status);
    if (failing)
        verdict = because(VERDICT_FAIL, reason, "its output matches FAIL_REGULAR_EXPRESSION '%s'",
                          failing);
    else if (!rules->pass_patterns)
        verdict = judge_status(evidence, reason);
    else if (!passing)
        verdict = because(VERDICT_FAIL, reason, "its output matches no PASS_REGULAR_EXPRESSION");
    if (!rules->is_inverted || verdict == VERDICT_SKIP)
        return verdict;
    if (verdict == VERDICT_PASS)
        return because(VERDICT_FAIL, reason, "it succeeded, but its project expects it to fail");
    /* Or a test would pass because the guest lacks a tool or a library that it needs. */
    if (status == STATUS_NOT_FOUND)
        return because(VERDICT_FAIL, reason, "exit status 127: a program or library was not found");
    return rules->is_meson && is_meson_error(evidence)
               ? verdict
               : because(VERDICT_PASS, reason, "it failed, as its project expects");
}

static Verdict judge_end(const Evidence *evidence, char **reason)
{
    const Outcome *outcome = evidence->outcome;

    switch (outcome->end) {
    case JOB_EXITED:
        return evidence->setup_name
                   ? because(VERDICT_FAIL, reason, "its fixture %s ended with exit status %u",
                             evidence->setup_name, outcome->status)
                   : judge_exit(evidence, reason);
    case JOB_SIGNALLED:
        if (evidence->rules->is_inverted && evidence->rules->is_meson && !is_meson_error(evidence))
            return because(VERDICT_PASS, reason, "it failed by %s, as its project expects",
                           outcome->detail);
        return because(VERDICT_CRASH, reason, "%s", outcome->detail);
    case JOB_NOT_STARTED:
        return because(VERDICT_FAIL, reason, "%s", outcome->detail);
    case JOB_KERNEL_PANICKED:
        return because(VERDICT_CRASH, reason, "the kernel panicked");
    case JOB_KILLED:
        return because(VERDICT_FAIL, reason, "it was stopped");
    default:
        return VERDICT_HANG;
    }
}

Verdict verdict_judge(const Evidence *evidence, char **reason)
{
    const JobEnd end = evidence->outcome->end;
    const TapSummary *tap = tap_that_counts(evidence);

    *reason = NULL;
    /* GLib's tests abort after they bail out, and others linger. The bail-out is what
     * they meant. */
    const Verdict verdict = tap && tap->problem && evidence->has_bailed_out &&
                                    !evidence->rules->is_inverted && end != JOB_KERNEL_PANICKED &&
                                    end != JOB_KERNEL_WEDGED
                                ? because(VERDICT_FAIL, reason, "%s", tap->problem)
                                : judge_end(evidence, reason);

    if (evidence->outcome->is_out_of_memory && verdict > VERDICT_SKIP) {
        g_autofree char *first = g_steal_pointer(reason);

        *reason = g_strconcat(first ? first : "", first ? ", after " : "",
                              "the guest ran out of memory", NULL);
    }
    return verdict;
}

bool verdict_is_expected(Verdict verdict, const Json *diagnosis, const Expectation *expectation)
{
    if (verdict == VERDICT_ERROR || json_has_text(diagnosis, "kind", "build"))
        return false;
    if (verdict == VERDICT_SKIP || !expectation)
        return verdict <= VERDICT_SKIP;
    return verdict != VERDICT_PASS &&
           (!expectation->verdict || g_str_equal(expectation->verdict, verdict_name(verdict))) &&
           (!expectation->kind || json_has_text(diagnosis, "kind", expectation->kind)) &&
           (!expectation->culprit || json_has_text(diagnosis, "culprit", expectation->culprit));
}
