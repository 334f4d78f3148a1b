#include "report/account.h"

#include "base/text.h"
#include "report/evidence.h"
#include "report/kept.h"
#include "results/document.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHOWN_OUTPUT_LINES = 12,
    SHOWN_OUTPUT_SIZE = SHOWN_OUTPUT_LINES * 200
};

const char *const account_verdicts[] = {"pass", "flaky",   "skip",  "fail", "crash",
                                        "hang", "timeout", "error", NULL};

static bool is_benign(const Json *result)
{
    return json_has_text(result, "verdict", "pass") || json_has_text(result, "verdict", "skip");
}

Standing account_standing(const Json *result)
{
    if (json_has_text(result, "verdict", "error"))
        return STANDING_ERROR;
    if (!json_get_bool(result, "as_expected"))
        return STANDING_FAILED;
    if (json_get_bool(result, "flaky") || !is_benign(result))
        return STANDING_EXCUSED;
    return json_has_text(result, "verdict", "pass") ? STANDING_PASSED : STANDING_SKIPPED;
}

static const char *choose(const char *word, const char *const *known)
{
    while (*known && strcmp(*known, word) != 0)
        known++;
    return *known;
}

const char *account_verdict(const Json *result)
{
    const char *verdict = choose(json_get_text_or_empty(result, "verdict"), account_verdicts);

    return json_get_bool(result, "flaky") ? "flaky" : verdict ? verdict : "error";
}

const char *account_remark(const Json *result)
{
    static const char *const changes[] = {"regressed", "known", "fixed", "new", NULL};
    const char *change =
        choose(json_get_text_or_empty(json_get(result, "baseline"), "change"), changes);

    if (!json_get(result, "expected") || json_get_bool(result, "flaky"))
        return change;
    if (account_standing(result) == STANDING_FAILED && json_has_text(result, "verdict", "pass"))
        return "unexpected";
    return !change && account_standing(result) == STANDING_EXCUSED ? "expected" : change;
}

char *account_label(const Json *result)
{
    return g_strjoin(", ", account_verdict(result), account_remark(result), NULL);
}

const Json *account_witness(const Json *result)
{
    const Json *first = json_at(json_get(result, "other_attempts"), 0);
    const bool came_before =
        json_get_integer(first, "attempt") < json_get_integer(result, "attempt");

    return json_get_bool(result, "flaky") && first && !json_has_text(first, "verdict", "error") &&
                   (is_benign(result) || came_before)
               ? first
               : result;
}

static void tell_outcome(const Json *result, GPtrArray *sentences)
{
    const Json *witness = account_witness(result), *diagnosis = json_get(witness, "diagnosis");
    const char *summary = json_get_text(diagnosis, "summary"),
               *reason = json_get_text(result, "reason");
    const char *contrast = json_get_text(witness, "contrast");

    if (reason && json_get_bool(result, "flaky"))
        g_ptr_array_add(sentences, g_strdup_printf("It is %s.", reason));
    else if (reason && (!summary || (json_has_text(diagnosis, "kind", "signal") &&
                                     !json_has_text(result, "verdict", "crash"))))
        g_ptr_array_add(sentences, g_strdup(reason));
    if (summary || contrast)
        g_ptr_array_add(sentences, g_strdup(summary ? summary : contrast));
}

static char *tell_expectation(const Json *result)
{
    const Json *expected = json_get(result, "expected");
    const char *verdict = json_get_text(expected, "verdict"),
               *kind = json_get_text(expected, "kind");
    const char *culprit = json_get_text(expected, "culprit");
    const char *reason = json_get_text_or_empty(expected, "reason"),
               *place = json_get_text_or_empty(expected, "place");

    if (json_has_text(result, "verdict", "pass"))
        return g_strdup_printf("It passed, but is expected to fail here (%s); delete that at %s.",
                               reason, place);
    if (json_get_bool(result, "flaky") ||
        (json_get_bool(result, "as_expected") &&
         !json_has_text(json_get(result, "baseline"), "change", "known")))
        return g_strdup_printf("It is expected to fail here (%s), says %s.", reason, place);
    return g_strdup_printf("This is not the failure that %s expects: %s%s%s%s%s.", place,
                           verdict ? verdict : "one of the case's own", kind ? ", " : "",
                           kind ? kind : "", culprit ? " in " : "", culprit ? culprit : "");
}

static char *tell_change(const Json *baseline)
{
    const char *was = json_get_text_or_empty(baseline, "verdict");

    if (json_has_text(baseline, "change", "regressed"))
        return g_strdup_printf("This is a regression: the baseline has '%s'.", was);
    if (json_has_text(baseline, "change", "known"))
        return g_strdup("The baseline has the same failure.");
    if (json_has_text(baseline, "change", "fixed"))
        return g_strdup_printf("It is fixed: the baseline has '%s'.", was);
    return g_strdup("It is new since the baseline.");
}

GPtrArray *account_sentences(const Json *result)
{
    GPtrArray *sentences = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    tell_outcome(result, sentences);
    if (json_get(result, "expected") && !json_has_text(result, "verdict", "skip"))
        g_ptr_array_add(sentences, tell_expectation(result));
    if (json_get(result, "baseline"))
        g_ptr_array_add(sentences, tell_change(json_get(result, "baseline")));
    return sentences;
}

char *account_summary(const Json *result)
{
    g_autoptr(GPtrArray) sentences = account_sentences(result);
    GString *summary = g_string_new(NULL);

    for (guint i = 0; i < sentences->len; i++)
        g_string_append_printf(summary, "%s%s",
                               summary->len == 0                       ? ""
                               : summary->str[summary->len - 1] == '.' ? " "
                                                                       : "; ",
                               (const char *)sentences->pdata[i]);
    return g_string_free(summary, FALSE);
}

char *account_likeness(const Json *result)
{
    const Json *witness = account_witness(result), *diagnosis = json_get(witness, "diagnosis");
    g_autofree char *label = account_label(result);

    return g_strjoin(
        "\n", json_get_text_or_empty(result, "case"), label,
        json_get_text_or_empty(diagnosis, "culprit"),
        json_get_text_or_empty(diagnosis ? diagnosis : witness, diagnosis ? "kind" : "reason"),
        NULL);
}

static void write_ending(const Report *report, const Json *result, const char *name, GString *out)
{
    g_autofree char *text = kept_ending(report, result, name, SHOWN_OUTPUT_SIZE);
    g_autofree char *ending = text_last_lines(text, SHOWN_OUTPUT_LINES);

    if (!*ending)
        return;
    g_string_append_printf(out, "\n  %s ends with:\n", name);
    evidence_block(out, 4, ending);
}

static void write_evidence(const Report *report, const Json *result, GString *out)
{
    const Json *failures = json_get(result, "failures");
    g_autoptr(Json) diagnosis = document_diagnosis(result);
    g_autofree char *directory = kept_directory(report, result);
    g_autofree char *gdb = directory ? evidence_gdb_command(diagnosis, directory) : NULL;

    for (size_t i = 0; i < json_length(failures); i++) {
        evidence_line(out, 2, "not ok %" PRId64 " - %s",
                      json_get_integer(json_at(failures, i), "number"),
                      json_get_text_or_empty(json_at(failures, i), "name"));
        evidence_block(out, 4, json_get_text_or_empty(json_at(failures, i), "details"));
    }
    evidence_write(diagnosis, true, out);
    if (json_length(failures) == 0)
        write_ending(report, result, "stdout", out);
    write_ending(report, result, "stderr", out);
    g_string_append_c(out, '\n');
    if (directory)
        evidence_line(out, 2, "files: %s", directory);
    if (gdb)
        evidence_line(out, 2, "debug: %s", gdb);
}

void account_write(const Report *report, const Json *result, bool in_full, GString *out)
{
    g_autoptr(GPtrArray) sentences = account_sentences(result);
    const Json *witness = account_witness(result);

    for (guint i = 0; i < sentences->len; i++)
        evidence_block(out, 2, sentences->pdata[i]);
    if (in_full)
        write_evidence(report, witness, out);
    if (json_get_text(witness, "rerun"))
        evidence_line(out, 2, "rerun: %s", json_get_text(witness, "rerun"));
}
