#include "report/html.h"

#include "base/text.h"
#include "report/account.h"
#include "report/evidence.h"
#include "report/kept.h"
#include "report/markup.h"
#include "report/overview.h"
#include "results/document.h"

#include <inttypes.h>
#include <string.h>

enum {
    OPEN_POINTS = 20,
    MAX_INDENT = 8
};

static void write_badge(Standing standing, const char *label, const char *opening,
                        const char *closing, GString *out)
{
    static const char *const looks[][2] = {[STANDING_PASSED] = {"passed", "✓"},
                                           [STANDING_SKIPPED] = {"skipped", "–"},
                                           [STANDING_EXCUSED] = {"excused", "≈"},
                                           [STANDING_FAILED] = {"failed", "✗"},
                                           [STANDING_ERROR] = {"failed", "!"}};

    g_string_append_printf(out, "<%s class=\"badge %s\">%s\u00a0%s</%s>", opening,
                           looks[standing][0], looks[standing][1], label, closing);
}

void html_write_badge(const Json *cell, const char *opening, const char *closing, GString *out)
{
    g_autofree char *label =
        overview_is_unfinished(cell) ? g_strdup("not run") : account_label(cell);

    write_badge(account_standing(cell), label, opening, closing, out);
}

static void write_point(const Json *point, GString *out)
{
    const char *status = json_get_text_or_empty(point, "status");
    const int depth = (int)CLAMP(json_get_integer(point, "depth"), 0, MAX_INDENT);

    g_string_append(out, "<li>");
    for (int i = 0; i < depth; i++)
        g_string_append(out, "&emsp;");
    if (strcmp(status, "pass") == 0)
        write_badge(STANDING_PASSED, "ok", "b", "b", out);
    else if (strcmp(status, "skip") == 0)
        write_badge(STANDING_SKIPPED, "skip", "b", "b", out);
    else if (strcmp(status, "todo") == 0)
        write_badge(STANDING_EXCUSED, "todo", "b", "b", out);
    else
        write_badge(STANDING_FAILED, "not ok", "b", "b", out);
    g_string_append_printf(out, " %" PRId64 " ", json_get_integer(point, "number"));
    markup_append(out, json_get_text_or_empty(point, "name"));
    if (json_get_text(point, "reason"))
        markup_element(g_string_append_c(out, ' '), "i", json_get_text(point, "reason"));
    if (json_get_text(point, "details") && strcmp(status, "pass") != 0)
        markup_element(out, "pre", json_get_text(point, "details"));
    g_string_append(out, "</li>");
}

static void collect_point(Json *point, void *points)
{
    json_append(points, json_object_get(point));
}

static void write_points(const Report *report, const Json *result, size_t most, GString *out)
{
    const Json *tests = json_get(result, "tests");
    g_autoptr(Json) points = json_object_new_array();
    const size_t left_out = kept_points(report, result, most, collect_point, points);
    const int64_t failed = json_get_integer(tests, "failed");

    if (json_length(points) == 0)
        return;
    g_string_append_printf(out,
                           "<details%s><summary>Test points: %" PRId64 " passed, %" PRId64
                           " failed, %" PRId64 " planned</summary><ul>",
                           failed || json_length(points) <= OPEN_POINTS ? " open" : "",
                           json_get_integer(tests, "passed"), failed,
                           json_get_integer(tests, "planned"));
    for (size_t i = 0; i < json_length(points); i++)
        write_point(json_at(points, i), out);
    if (left_out > 0)
        g_string_append_printf(out, "<li>%zu more are in the file points.jsonl</li>", left_out);
    g_string_append(out, "</ul></details>");
}

static void write_output(const Report *report, const Json *result, const char *name, size_t size,
                         bool is_open, GString *out)
{
    g_autofree char *text = kept_ending(report, result, name, size);

    if (!*text)
        return;
    g_string_append_printf(out, "<details%s><summary>%s</summary>", is_open ? " open" : "", name);
    markup_element(out, "pre", text);
    g_string_append(out, "</details>");
}

static void write_command(const char *title, const char *command, GString *out)
{
    if (!command)
        return;
    markup_element(out, "h3", title);
    markup_element(out, "pre class=\"command\"", command);
}

static void write_attempt(const Report *report, const Json *result, Allowance allowance,
                          GString *out)
{
    g_autoptr(Json) diagnosis = document_diagnosis(result);
    const bool has_passed = json_has_text(result, "verdict", "pass");
    g_autofree char *directory = has_passed ? NULL : kept_directory(report, result);
    g_autofree char *gdb = directory ? evidence_gdb_command(diagnosis, directory) : NULL;

    html_write_diagnosis(diagnosis, out);
    write_points(report, result, allowance.points, out);
    write_output(report, result, "stdout", allowance.output_size,
                 !has_passed && !json_get(result, "failures"), out);
    write_output(report, result, "stderr", allowance.output_size, !has_passed, out);
    write_output(report, result, "console", allowance.output_size,
                 json_has_text(diagnosis, "kind", "kernel"), out);
    write_command("Run it again", json_get_text(result, "rerun"), out);
    write_command("Debug it", gdb, out);
}

static void write_facts(const Json *result, GString *out)
{
    g_autofree char *time = text_duration(json_get_number(result, "seconds"));
    g_autoptr(GString) facts = g_string_new(time);

    if (json_get_integer(result, "attempts") > 1)
        g_string_append_printf(facts, " · %" PRId64 " attempts",
                               json_get_integer(result, "attempts"));
    if (json_get_text(result, "host") && !json_has_text(result, "host", "local"))
        g_string_append_printf(facts, " · %s", json_get_text(result, "host"));
    g_string_append_printf(facts, " · %s", json_get_text_or_empty(result, "directory"));
    markup_element(out, "p class=\"quiet\"", facts->str);
}

void html_write_details(const Report *report, const Json *cell, Allowance allowance, GString *out)
{
    g_autoptr(GPtrArray) sentences = account_sentences(cell);
    g_autofree char *title = g_strdup_printf(" %s on %s", json_get_text_or_empty(cell, "case"),
                                             json_get_text_or_empty(cell, "target"));

    html_write_badge(cell, "b", "b", g_string_append(out, "<h2>"));
    markup_append(out, title);
    g_string_append(out, "</h2>");
    if (overview_is_unfinished(cell)) {
        markup_element(out, "p", "The run ended before this had a result.");
        return;
    }
    write_facts(cell, out);
    for (guint i = 0; i < sentences->len; i++)
        markup_element(out, "p class=\"said\"", sentences->pdata[i]);
    write_attempt(report, account_witness(cell), allowance, out);
}
