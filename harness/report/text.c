/* The report for people: a grid for a terminal or lines for a pipe, then each failure explained. */
#include "report/report.h"

#include "base/text.h"
#include "report/evidence.h"
#include "results/log.h"

#include <inttypes.h>
#include <string.h>

enum {
    FULL_GRID_ROWS = 80,
    NAME_COLUMN = 48,
    SHOWN_OUTPUT_LINES = 12,
    EXPLAINED_IN_FULL = 25
};

static const char *const verdicts[] = {"pass", "skip", "fail", "crash", "hang", "timeout", "error"};

static bool is_expected_failure(const Json *result)
{
    return json_get_bool(result, "as_expected") && !json_has_text(result, "verdict", "pass") &&
           !json_has_text(result, "verdict", "skip");
}

/* Case tells them apart without colour: what is not as expected is in capitals. */
static void append_verdict(const Json *result, int width, bool has_colour, GString *out)
{
    g_autofree char *verdict = text_printable(json_get_text_or_empty(result, "verdict"));
    const bool is_fine = json_get_bool(result, "as_expected");
    g_autofree char *word = is_expected_failure(result) ? g_strconcat("(", verdict, ")", NULL)
                            : is_fine                   ? g_strdup(verdict)
                                                        : g_ascii_strup(verdict, -1);
    const char *colour = !is_fine ? "1;31" : strcmp(verdict, "pass") == 0 ? "32" : "33";

    if (has_colour)
        g_string_append_printf(out, "\033[%sm%s\033[0m", colour, word);
    else
        g_string_append(out, word);
    g_string_append_printf(out, "%*s", MAX(width - (int)strlen(word), 1), "");
}

void report_line(const Json *result, bool has_colour, GString *out)
{
    const Json *diagnosis = json_get(result, "diagnosis");
    const char *culprit = json_get_text(diagnosis, "culprit");
    const char *why = culprit ? json_get_text(diagnosis, "kind") : json_get_text(result, "reason");
    g_autofree char *time = text_duration(json_get_number(result, "seconds"));

    append_verdict(result, 10, has_colour, out);
    evidence_line(out, 0, "%-8s %s (%s)%s%.*s%s%s", json_get_text_or_empty(result, "target"),
                  json_get_text_or_empty(result, "case"), time, why ? ": " : "",
                  why ? (int)strcspn(why, "\n") : 0, why ? why : "", culprit ? " in " : "",
                  culprit ? culprit : "");
}

/* Results come case by case. Returns where the case that starts at `first` ends. */
static size_t row_end(const Json *list, size_t first)
{
    size_t end = first + 1;

    while (end < json_length(list) &&
           json_has_text(json_at(list, end), "case", json_get_text(json_at(list, first), "case")))
        end++;
    return end;
}

static int column_width(const Json *target)
{
    return MAX((int)strlen(json_get_text_or_empty(target, "name")), 9) + 1;
}

static void write_row(const Report *report, size_t first, size_t end, int name_width, GString *out)
{
    const Json *list = json_get(report->results, "results"),
               *targets = json_get(report->results, "targets");
    g_autofree char *name = text_printable(json_get_text_or_empty(json_at(list, first), "case"));
    const int length = (int)g_utf8_strlen(name, -1);

    g_string_append_printf(out, "%s%s%*s", name, length > name_width ? "\n" : "",
                           name_width + 2 - (length > name_width ? 0 : length), "");
    for (size_t t = 0; t < json_length(targets); t++) {
        const Json *found = NULL;

        for (size_t i = first; i < end; i++)
            if (json_has_text(json_at(list, i), "target",
                              json_get_text(json_at(targets, t), "name")))
                found = json_at(list, i);
        if (found)
            append_verdict(found, column_width(json_at(targets, t)), report->has_colour, out);
        else
            g_string_append_printf(out, "%-*s", column_width(json_at(targets, t)), "-");
    }
    g_string_truncate(out, strlen(g_strchomp(out->str)));
    g_string_append_c(out, '\n');
}

static void write_grid(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results"),
               *targets = json_get(report->results, "targets");
    g_autoptr(GString) heading = g_string_new(NULL);
    size_t rows = 0, hidden = 0;
    int name_width = 0;

    for (size_t i = 0; i < json_length(list); i = row_end(list, i), rows++)
        name_width = CLAMP((int)strlen(json_get_text_or_empty(json_at(list, i), "case")),
                           name_width, NAME_COLUMN);
    for (size_t t = 0; t < json_length(targets); t++)
        g_string_append_printf(heading, "%-*s", column_width(json_at(targets, t)),
                               json_get_text_or_empty(json_at(targets, t), "name"));
    evidence_line(out, name_width + 2, "%s", heading->str);
    for (size_t first = 0, end; first < json_length(list); first = end) {
        bool is_notable = rows <= FULL_GRID_ROWS;

        end = row_end(list, first);
        for (size_t i = first; i < end; i++)
            is_notable |= !json_get_bool(json_at(list, i), "as_expected");
        if (is_notable)
            write_row(report, first, end, name_width, out);
        hidden += !is_notable;
    }
    if (hidden > 0)
        evidence_line(out, 0, "%zu cases that are as expected on every target are not shown",
                      hidden);
}

static void write_ending(const char *directory, const char *name, GString *out)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *ending = log_read_ending(path, SHOWN_OUTPUT_LINES);

    if (!*ending)
        return;
    g_string_append_printf(out, "\n  %s ends with:\n", name);
    evidence_block(out, 4, ending);
}

static void write_expectation(const Json *result, GString *out)
{
    const Json *expected = json_get(result, "expected");
    const char *verdict = json_get_text(expected, "verdict"),
               *kind = json_get_text(expected, "kind");
    const char *culprit = json_get_text(expected, "culprit");

    if (!expected)
        return;
    if (json_has_text(result, "verdict", "pass"))
        evidence_line(out, 2, "It passed, but is expected to fail here (%s); delete that at %s.",
                      json_get_text_or_empty(expected, "reason"),
                      json_get_text_or_empty(expected, "place"));
    else
        evidence_line(out, 2, "This is not the failure that %s expects: %s%s%s%s%s.",
                      json_get_text_or_empty(expected, "place"),
                      verdict ? verdict : "one of the case's own", kind ? ", " : "",
                      kind ? kind : "", culprit ? " in " : "", culprit ? culprit : "");
}

static void explain(const Report *report, const Json *result, bool in_full, GString *out)
{
    const Json *diagnosis = json_get(result, "diagnosis"), *failures = json_get(result, "failures");
    const char *summary = json_get_text(diagnosis, "summary"),
               *reason = json_get_text(result, "reason");
    g_autofree char *directory =
        g_build_filename(report->directory, json_get_text_or_empty(result, "directory"), NULL);
    g_autofree char *gdb = evidence_gdb_command(diagnosis, directory);

    g_string_append_c(out, '\n');
    append_verdict(result, 0, report->has_colour, out);
    evidence_line(out, 0, "%s on %s", json_get_text_or_empty(result, "case"),
                  json_get_text_or_empty(result, "target"));
    if (reason && (!summary || json_has_text(diagnosis, "kind", "signal")) &&
        !json_has_text(result, "verdict", "crash"))
        evidence_block(out, 2, reason);
    if (summary)
        evidence_line(out, 2, "%s", summary);
    else if (json_get_text(result, "contrast"))
        evidence_line(out, 2, "%s", json_get_text(result, "contrast"));
    write_expectation(result, out);
    if (in_full) {
        for (size_t i = 0; i < json_length(failures); i++) {
            evidence_line(out, 2, "not ok %" PRId64 " - %s",
                          json_get_integer(json_at(failures, i), "number"),
                          json_get_text_or_empty(json_at(failures, i), "name"));
            evidence_block(out, 4, json_get_text_or_empty(json_at(failures, i), "details"));
        }
        evidence_write(diagnosis, true, out);
        if (json_length(failures) == 0)
            write_ending(directory, "stdout", out);
        write_ending(directory, "stderr", out);
        g_string_append_c(out, '\n');
        evidence_line(out, 2, "files: %s", directory);
        if (gdb)
            evidence_line(out, 2, "debug: %s", gdb);
    }
    evidence_line(out, 2, "rerun: %s", json_get_text_or_empty(result, "rerun"));
}

/* The same failure on another target is told in a line. */
static void explain_failures(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results");
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < json_length(list); i++) {
        const Json *result = json_at(list, i), *diagnosis = json_get(result, "diagnosis");

        if (json_get_bool(result, "as_expected"))
            continue;
        char *likeness = g_strjoin(
            "\n", json_get_text_or_empty(result, "case"), json_get_text_or_empty(result, "verdict"),
            json_get_text_or_empty(diagnosis, "culprit"),
            json_get_text_or_empty(diagnosis ? diagnosis : result, diagnosis ? "kind" : "reason"),
            NULL);

        explain(report, result,
                g_hash_table_add(told, likeness) && g_hash_table_size(told) <= EXPLAINED_IN_FULL,
                out);
    }
}

static void write_totals(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results");
    const size_t unfinished = json_length(json_get(report->results, "unfinished"));
    g_autoptr(GString) line = g_string_new(NULL);
    size_t expected_failures = 0;

    for (size_t v = 0; v < G_N_ELEMENTS(verdicts); v++) {
        size_t count = 0;

        for (size_t i = 0; i < json_length(list); i++) {
            const bool is_this = json_has_text(json_at(list, i), "verdict", verdicts[v]);

            count += is_this && !is_expected_failure(json_at(list, i));
            expected_failures += is_this && is_expected_failure(json_at(list, i));
        }
        if (count > 0 || v == 0)
            g_string_append_printf(line, "%s%zu %s", v ? ", " : "", count, verdicts[v]);
    }
    if (expected_failures > 0)
        g_string_append_printf(line, ", %zu expected failure%s", expected_failures,
                               text_plural(expected_failures));
    if (unfinished > 0)
        g_string_append_printf(line, ", %zu not run", unfinished);
    g_string_append_c(out, '\n');
    evidence_line(out, 0, "%s; results in %s", line->str, report->directory);
}

void report_text(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results");

    if (report->is_terminal)
        write_grid(report, out);
    for (size_t i = 0; !report->is_terminal && !report->has_shown_lines && i < json_length(list);
         i++)
        report_line(json_at(list, i), false, out);
    explain_failures(report, out);
    write_totals(report, out);
}
