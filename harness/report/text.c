/* The report for people: a grid for a terminal or lines for a pipe, then each failure explained. */
#include "report/report.h"

#include "base/text.h"
#include "report/account.h"
#include "report/evidence.h"
#include "report/overview.h"

#include <string.h>

enum {
    FULL_GRID_ROWS = 80,
    NAME_COLUMN = 48,
    EXPLAINED_IN_FULL = 25
};

/* Case tells them apart without colour: what is not as expected is in capitals. */
static void append_verdict(const Json *result, int width, bool has_colour, GString *out)
{
    const char *verdict = account_verdict(result);
    const Standing standing = account_standing(result);
    g_autofree char *word = standing == STANDING_EXCUSED ? g_strconcat("(", verdict, ")", NULL)
                            : standing < STANDING_FAILED ? g_strdup(verdict)
                                                         : g_ascii_strup(verdict, -1);
    const char *colour = standing >= STANDING_FAILED   ? "1;31"
                         : standing == STANDING_PASSED ? "32"
                                                       : "33";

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

static int column_width(const Json *target)
{
    return MAX((int)strlen(json_get_text_or_empty(target, "name")), 9) + 1;
}

static void write_row(const Report *report, const Row *row, int name_width, GString *out)
{
    const Json *targets = json_get(report->results, "targets");
    g_autofree char *name = text_printable(row->name);
    const int length = (int)g_utf8_strlen(name, -1);

    g_string_append_printf(out, "%s%s%*s", name, length > name_width ? "\n" : "",
                           name_width + 2 - (length > name_width ? 0 : length), "");
    for (size_t t = 0; t < json_length(targets); t++) {
        const Json *cell = row->cells[t];
        const int width = column_width(json_at(targets, t));

        if (cell && !overview_is_unfinished(cell))
            append_verdict(cell, width, report->has_colour, out);
        else
            g_string_append_printf(out, "%-*s", width, cell ? "NOT RUN" : "-");
    }
    while (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void write_grid(const Report *report, GString *out)
{
    const Json *targets = json_get(report->results, "targets");
    g_autoptr(GPtrArray) rows = overview_rows(report);
    g_autoptr(GString) heading = g_string_new(NULL);
    size_t hidden = 0;
    int name_width = 0;

    for (guint i = 0; i < rows->len; i++)
        name_width =
            CLAMP((int)strlen(((const Row *)rows->pdata[i])->name), name_width, NAME_COLUMN);
    for (size_t t = 0; t < json_length(targets); t++)
        g_string_append_printf(heading, "%-*s", column_width(json_at(targets, t)),
                               json_get_text_or_empty(json_at(targets, t), "name"));
    evidence_line(out, name_width + 2, "%s", heading->str);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];

        if (row->needs_attention || rows->len <= FULL_GRID_ROWS)
            write_row(report, row, name_width, out);
        else
            hidden++;
    }
    if (hidden > 0)
        evidence_line(out, 0, "%zu cases that are as expected on every target are not shown",
                      hidden);
}

/* The same failure on another target is told without its evidence. */
static void explain_findings(const Report *report, GString *out)
{
    g_autoptr(GPtrArray) findings = overview_findings(report);

    for (guint i = 0; i < findings->len; i++) {
        const GPtrArray *finding = findings->pdata[i];

        for (guint j = 0; j < finding->len; j++) {
            const Json *result = finding->pdata[j];

            g_string_append_c(out, '\n');
            append_verdict(result, 0, report->has_colour, out);
            evidence_line(out, 0, "%s on %s", json_get_text_or_empty(result, "case"),
                          json_get_text_or_empty(result, "target"));
            account_write(report, result, j == 0 && i < EXPLAINED_IN_FULL, out);
        }
    }
}

void report_text(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results");
    g_autoptr(GPtrArray) notes = overview_notes(report);
    g_autofree char *totals = overview_totals(report);

    if (report->is_terminal)
        write_grid(report, out);
    for (size_t i = 0; !report->is_terminal && !report->has_shown_lines && i < json_length(list);
         i++)
        report_line(json_at(list, i), false, out);
    explain_findings(report, out);
    g_string_append_c(out, '\n');
    g_ptr_array_extend_and_steal(notes, overview_problems(report));
    for (guint i = 0; i < notes->len; i++)
        evidence_line(out, 0, "%s", (const char *)notes->pdata[i]);
    evidence_line(out, 0, "%s; results in %s", totals, report->directory);
}
