/* A summary in GitHub's and GitLab's Markdown. The user's text is always code, which is the one
 * place where neither makes links, mentions or emoji of it. */
#include "report/report.h"

#include "base/defuse.h"
#include "base/text.h"
#include "report/account.h"
#include "report/evidence.h"
#include "report/overview.h"

#include <string.h>

/* GitHub drops a summary of over 1 MiB. */
enum {
    SPAN_CHARACTERS = 1000,
    GRID_ROWS = 100,
    GRID_SIZE = 200 << 10,
    EXPLAINED = 25,
    ACCOUNT_SIZE = 12 << 10,
    LISTED_PROBLEMS = 20
};

static void append_code(GString *out, const char *text, bool is_in_table)
{
    g_autofree char *printable = text_printable(*text ? text : " ");
    g_autoptr(GString) span = g_string_new("`");
    const char *next = printable;

    for (size_t count = 0; *next && count < SPAN_CHARACTERS;
         count++, next = g_utf8_next_char(next)) {
        if (*next == '`' || (*next == '|' && is_in_table))
            g_string_append_printf(span, "\\x%02x", *next);
        else
            g_string_append_unichar(span, g_utf8_get_char(next));
    }
    g_string_append(span, *next ? "…`" : "`");
    defuse_append(out, span->str, DEFUSE_PLAIN);
}

static void write_list(const GPtrArray *lines, GString *out)
{
    for (guint i = 0; i < MIN(lines->len, LISTED_PROBLEMS); i++) {
        g_string_append(out, "- ");
        append_code(out, lines->pdata[i], false);
        g_string_append_c(out, '\n');
    }
    if (lines->len > LISTED_PROBLEMS)
        g_string_append_printf(out, "- and %u more\n", lines->len - LISTED_PROBLEMS);
    if (lines->len > 0)
        g_string_append_c(out, '\n');
}

static void write_cell(const Json *cell, GString *out)
{
    static const char *const signs[] = {[STANDING_PASSED] = "✅",
                                        [STANDING_SKIPPED] = "➖",
                                        [STANDING_EXCUSED] = "⚠️",
                                        [STANDING_FAILED] = "❌",
                                        [STANDING_ERROR] = "❗"};
    const Standing standing = account_standing(cell);
    const char *stress = standing >= STANDING_FAILED ? "**" : "";
    g_autofree char *label =
        overview_is_unfinished(cell) ? g_strdup("not run") : account_label(cell);

    if (cell)
        g_string_append_printf(out, " %s %s%s%s", signs[standing], stress, label, stress);
    g_string_append(out, " |");
}

static void write_grid(const Report *report, GString *out)
{
    const Json *targets = json_get(report->results, "targets");
    g_autoptr(GPtrArray) rows = overview_rows(report);
    g_autoptr(GString) body = g_string_new(NULL);
    guint shown = 0;

    for (guint i = 0; i < rows->len && shown < GRID_ROWS && body->len < GRID_SIZE; i++) {
        const Row *row = rows->pdata[i];

        if (!row->needs_attention && rows->len > GRID_ROWS)
            continue;
        g_string_append(body, "| ");
        append_code(body, row->name, true);
        g_string_append(body, " |");
        for (size_t t = 0; t < json_length(targets); t++)
            write_cell(row->cells[t], body);
        g_string_append_c(body, '\n');
        shown++;
    }
    if (shown > 0) {
        g_string_append(out, "| case |");
        for (size_t t = 0; t < json_length(targets); t++) {
            g_string_append_c(out, ' ');
            append_code(out, json_get_text_or_empty(json_at(targets, t), "name"), true);
            g_string_append(out, " |");
        }
        g_string_append(out, "\n|---|");
        for (size_t t = 0; t < json_length(targets); t++)
            g_string_append(out, "---|");
        g_string_append_printf(out, "\n%s\n", body->str);
    }
    if (shown < rows->len)
        g_string_append_printf(out, "The table leaves out %u of %u cases.\n\n", rows->len - shown,
                               rows->len);
}

/* An indented block, since no text can end one early. */
static void write_evidence(const Report *report, const Json *result, GString *out)
{
    g_autoptr(GString) account = g_string_new(NULL);
    g_autoptr(GString) block = g_string_new(NULL);

    account_write(report, result, true, account);
    evidence_block(block, 4, account->str);
    if (block->len > ACCOUNT_SIZE) {
        const char *end = g_utf8_find_prev_char(block->str, block->str + ACCOUNT_SIZE);

        g_string_append(g_string_truncate(block, (gsize)(end - block->str)), "\n    ...\n");
    }
    g_string_append_printf(out, "<details><summary>Evidence</summary>\n\n%s\n</details>\n\n",
                           block->str);
}

static void write_finding(const Report *report, const GPtrArray *finding, GString *out)
{
    const Json *result = finding->pdata[0];
    const char *culprit = json_get_text(json_get(account_witness(result), "diagnosis"), "culprit");
    g_autofree char *targets = overview_finding_targets(finding);
    g_autofree char *label = account_label(result);
    g_autofree char *summary = account_summary(result);

    g_string_append(out, "### ");
    append_code(out, json_get_text_or_empty(result, "case"), false);
    g_string_append(out, " on ");
    append_code(out, targets, false);
    g_string_append_printf(out, ": %s%s", label, culprit ? ", in " : "");
    if (culprit)
        append_code(out, culprit, false);
    g_string_append(out, "\n\n");
    append_code(out, summary, false);
    g_string_append(out, "\n\n");
    write_evidence(report, result, out);
}

void report_markdown(const Report *report, GString *out)
{
    g_autoptr(GPtrArray) problems = overview_problems(report), notes = overview_notes(report);
    g_autoptr(GPtrArray) findings = overview_findings(report);
    g_autofree char *totals = overview_totals(report);

    g_string_append_printf(out, "## archrig: %s\n\n%s\n\n", overview_outcome(report), totals);
    write_list(problems, out);
    write_list(notes, out);
    write_grid(report, out);
    for (guint i = 0; i < MIN(findings->len, EXPLAINED); i++)
        write_finding(report, findings->pdata[i], out);
    if (findings->len > EXPLAINED)
        g_string_append_printf(out, "%u more are explained in the HTML report.\n",
                               findings->len - EXPLAINED);
}
