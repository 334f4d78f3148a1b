/* Workflow commands that GitHub shows on the lines of a pull request. It shows ten of each level
 * for a step, so a failure on several targets is one annotation. */
#include "report/report.h"

#include "base/defuse.h"
#include "base/files.h"
#include "base/text.h"
#include "report/account.h"
#include "report/overview.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *file; /* or NULL */
    int64_t line;
} Place;

/* The runner decodes only these escapes, and takes a line for one command at most. */
static void append_escaped(GString *out, const char *text, bool is_property)
{
    g_autofree char *printable = text_printable_lines(text, -1);

    for (const char *next = printable; *next; next++) {
        if (strchr(is_property ? "%\n:," : "%\n", *next))
            g_string_append_printf(out, "%%%02X", *next);
        else
            g_string_append_c(out, *next);
    }
}

static void write_command(const char *level, const Place *place, const char *title,
                          const char *message, GString *out)
{
    g_autoptr(GString) command = g_string_new(NULL);

    if (place && place->file) {
        append_escaped(g_string_append(command, "file="), place->file, true);
        g_string_append_printf(command, ",line=%" PRId64 ",", MAX(place->line, 1));
    }
    append_escaped(g_string_append(command, "title="), title, true);
    append_escaped(g_string_append(command, "::"), message, false);
    g_string_append_printf(out, "::%s ", level);
    defuse_append(out, command->str, DEFUSE_PLAIN);
    g_string_append_c(out, '\n');
}

/* `pattern` captures a file and a line. */
static Place find_place(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    if (!g_regex_match(regex, valid, 0, &match))
        return (Place){0};
    g_autofree char *line = g_match_info_fetch(match, 2);

    return (Place){g_match_info_fetch(match, 1), g_ascii_strtoll(line, NULL, 10)};
}

static Place blamed_place(const Json *result)
{
    const Json *diagnosis = json_get(account_witness(result), "diagnosis");
    Place place = {0};

    if (json_get_text(diagnosis, "path") && !json_has_text(diagnosis, "kind", "kernel"))
        return (Place){g_strdup(json_get_text(diagnosis, "path")),
                       json_get_integer(diagnosis, "line")};
    if (json_has_text(diagnosis, "kind", "build"))
        place = find_place("^[^:]*: ([^:]+):(\\d+):", json_get_text_or_empty(diagnosis, "summary"));
    else if (json_has_text(result, "verdict", "pass") && !json_get_bool(result, "flaky"))
        place = find_place("^(.+):(\\d+)$",
                           json_get_text_or_empty(json_get(result, "expected"), "place"));
    return place.file ? place : (Place){g_strdup(json_get_text(result, "origin")), 1};
}

/* GitHub wants a path within the repository. A run from another machine had its checkout
 * elsewhere, but the case's origin is relative. */
static char *repository_path(const char *file, const char *origin, const char *repository)
{
    g_autofree char *ending = g_strconcat("/", origin, NULL);
    g_autofree char *absolute = files_resolve(file);

    if (!files_below(absolute, repository) && origin && g_str_has_suffix(file, ending)) {
        g_free(absolute);
        absolute = files_resolve(origin);
    }
    const char *below = files_below(absolute, repository);

    return g_strdup(below ? below : file);
}

static void write_finding(const GPtrArray *finding, const char *repository, GString *out)
{
    const Json *result = finding->pdata[0];
    const char *rerun = json_get_text(account_witness(result), "rerun");
    const Place blamed = blamed_place(result);
    g_autofree char *file = blamed.file;
    g_autofree char *path = file && !g_file_test(file, G_FILE_TEST_IS_DIR)
                                ? repository_path(file, json_get_text(result, "origin"), repository)
                                : NULL;
    g_autofree char *targets = overview_finding_targets(finding);
    g_autofree char *label = account_label(result);
    g_autofree char *title =
        g_strdup_printf("%s on %s: %s", json_get_text_or_empty(result, "case"), targets, label);
    g_autofree char *summary = account_summary(result);
    g_autofree char *message = g_strconcat(summary, rerun ? "\nrerun: " : NULL, rerun, NULL);

    write_command(account_standing(result) >= STANDING_FAILED ? "error" : "warning",
                  &(Place){path, blamed.line}, title, message, out);
}

void report_github(const Report *report, GString *out)
{
    const char *workspace = g_getenv("GITHUB_WORKSPACE");
    g_autofree char *start = files_resolve(workspace && *workspace ? workspace : ".");
    g_autofree char *repository = files_project_of(start);
    g_autoptr(GPtrArray) problems = overview_problems(report), notes = overview_notes(report);
    g_autoptr(GPtrArray) findings = overview_findings(report);

    for (guint i = 0; i < findings->len; i++)
        write_finding(findings->pdata[i], repository, out);
    for (guint i = 0; i < problems->len; i++)
        write_command("error", NULL, "archrig", problems->pdata[i], out);
    g_ptr_array_add(notes, overview_totals(report));
    for (guint i = 0; i < notes->len; i++)
        write_command("notice", NULL, "archrig", notes->pdata[i], out);
}
