/* TAP 13, since prove rejects 14: a point for each cell, with its account in comments. */
#include "report/report.h"

#include "base/text.h"
#include "report/account.h"
#include "report/evidence.h"
#include "report/overview.h"

#include <string.h>

/* Readers disagree on what "\#" means, so that character never appears in a description. */
static char *plain(const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_auto(GStrv) parts = g_strsplit(printable, "#", 0);

    return g_strjoinv("\\x23", parts);
}

static void write_comments(const char *text, GString *out)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

    for (GStrv line = lines; *line; line++)
        if (**line)
            g_string_append_printf(out, "# %s\n", *line);
}

static void write_point(const Report *report, const Json *cell, size_t number, GString *out)
{
    const Standing standing = account_standing(cell);
    const bool is_todo = standing == STANDING_EXCUSED && !json_has_text(cell, "verdict", "pass");
    g_autofree char *name = plain(json_get_text_or_empty(cell, "case"));
    g_autofree char *target = plain(json_get_text_or_empty(cell, "target"));
    g_autofree char *label =
        overview_is_unfinished(cell) ? g_strdup("not run") : account_label(cell);
    g_autofree char *reason =
        plain(json_get_text_or_empty(is_todo ? json_get(cell, "expected") : cell, "reason"));
    g_autoptr(GString) account = g_string_new(NULL);

    evidence_line(out, 0, "%s %zu - %s on %s: %s%s%s",
                  is_todo || standing >= STANDING_FAILED ? "not ok" : "ok", number, name, target,
                  label,
                  is_todo                        ? " # TODO "
                  : standing == STANDING_SKIPPED ? " # SKIP "
                                                 : "",
                  is_todo || standing == STANDING_SKIPPED ? reason : "");
    if (standing >= STANDING_EXCUSED)
        account_write(report, cell, !is_todo, account);
    write_comments(account->str, out);
}

void report_tap(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results"),
               *unfinished = json_get(report->results, "unfinished");
    g_autoptr(GPtrArray) problems = overview_problems(report), notes = overview_notes(report);
    size_t number = 0;

    g_string_append_printf(out, "TAP version 13\n1..%zu\n",
                           json_length(list) + json_length(unfinished) + problems->len);
    for (size_t i = 0; i < json_length(list); i++)
        write_point(report, json_at(list, i), ++number, out);
    for (size_t i = 0; i < json_length(unfinished); i++)
        write_point(report, json_at(unfinished, i), ++number, out);
    for (guint i = 0; i < problems->len; i++) {
        g_autofree char *problem = plain(problems->pdata[i]);

        evidence_line(out, 0, "not ok %zu - %s", ++number, problem);
    }
    g_ptr_array_add(notes, overview_totals(report));
    for (guint i = 0; i < notes->len; i++)
        evidence_line(out, 0, "# %s", (const char *)notes->pdata[i]);
}
