#include "report/overview.h"

#include "base/text.h"
#include "report/account.h"
#include "results/load.h"

#include <string.h>

enum {
    LISTED_CELLS = 20
};

const char *overview_outcome(const Report *report)
{
    const int status = results_exit_status(report->results);

    return status == EXIT_AS_EXPECTED ? "Passed"
           : status == EXIT_ERRORS    ? "Inconclusive"
                                      : "Failed";
}

static bool is_excused_failure(const Json *result)
{
    return account_standing(result) == STANDING_EXCUSED && !json_get_bool(result, "flaky");
}

char *overview_totals(const Report *report)
{
    const Json *list = json_get(report->results, "results");
    const size_t unfinished = json_length(json_get(report->results, "unfinished"));
    GString *line = g_string_new(NULL);
    size_t excused = 0, known = 0;

    for (const char *const *verdict = account_verdicts; *verdict; verdict++) {
        size_t count = 0;

        for (size_t i = 0; i < json_length(list); i++)
            count += strcmp(account_verdict(json_at(list, i)), *verdict) == 0 &&
                     !is_excused_failure(json_at(list, i));
        if (count > 0 || line->len == 0)
            g_string_append_printf(line, "%s%zu %s", line->len ? ", " : "", count, *verdict);
    }
    for (size_t i = 0; i < json_length(list); i++)
        if (is_excused_failure(json_at(list, i)))
            ++*(g_strcmp0(account_remark(json_at(list, i)), "known") == 0 ? &known : &excused);
    if (excused > 0)
        g_string_append_printf(line, ", %zu expected failure%s", excused, text_plural(excused));
    if (known > 0)
        g_string_append_printf(line, ", %zu known failure%s", known, text_plural(known));
    if (unfinished > 0)
        g_string_append_printf(line, ", %zu not run", unfinished);
    return g_string_free(line, FALSE);
}

static void add_note(GPtrArray *notes, const char *title, const Json *cells)
{
    const size_t count = json_length(cells);

    if (count == 0)
        return;
    GString *note = g_string_new(NULL);

    g_string_printf(note, "%s (%zu): ", title, count);
    for (size_t i = 0; i < MIN(count, LISTED_CELLS); i++) {
        const char *name = json_get_text_or_empty(json_at(cells, i), "case");

        if (i > 0 && json_has_text(json_at(cells, i - 1), "case", name))
            g_string_append(note, ", ");
        else
            g_string_append_printf(note, "%s%s on ", i ? "; " : "", name);
        g_string_append(note, json_get_text_or_empty(json_at(cells, i), "target"));
    }
    if (count > LISTED_CELLS)
        g_string_append_printf(note, "; and %zu more", count - LISTED_CELLS);
    g_ptr_array_add(notes, g_string_free(note, FALSE));
}

GPtrArray *overview_notes(const Report *report)
{
    static const char *const changes[] = {"regressed", "gone", "new", "fixed", "known"};
    const Json *list = json_get(report->results, "results");
    g_autoptr(Json) flaky = json_object_new_array();
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        add_note(notes, changes[i], json_get(json_get(report->results, "baseline"), changes[i]));
    for (size_t i = 0; i < json_length(list); i++)
        if (json_get_bool(json_at(list, i), "flaky"))
            json_append(flaky, json_object_get(json_at(list, i)));
    add_note(notes, "flaky", flaky);
    add_note(notes, "not run", json_get(report->results, "unfinished"));
    return notes;
}

GPtrArray *overview_problems(const Report *report)
{
    const Json *listed = json_get(report->results, "problems");
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < json_length(listed); i++)
        g_ptr_array_add(problems, g_strdup(json_text_at(listed, i)));
    if (problems->len == 0 && !json_get_bool(report->results, "complete"))
        g_ptr_array_add(problems, g_strdup("The run did not finish."));
    return problems;
}

static void add_to_rows(const Json *cells, const Json *targets, GHashTable *by_name,
                        GPtrArray *rows)
{
    for (size_t i = 0; i < json_length(cells); i++) {
        const Json *cell = json_at(cells, i);
        const char *name = json_get_text_or_empty(cell, "case");
        Row *row = g_hash_table_lookup(by_name, name);

        if (!row) {
            row = g_malloc0(sizeof *row + json_length(targets) * sizeof(void *));
            row->name = name;
            g_hash_table_insert(by_name, g_strdup(name), row);
            g_ptr_array_add(rows, row);
        }
        row->needs_attention |= account_standing(cell) >= STANDING_FAILED;
        for (size_t t = 0; t < json_length(targets); t++)
            if (json_has_text(cell, "target", json_get_text(json_at(targets, t), "name")))
                row->cells[t] = cell;
    }
}

GPtrArray *overview_rows(const Report *report)
{
    const Json *targets = json_get(report->results, "targets");
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);

    add_to_rows(json_get(report->results, "results"), targets, by_name, rows);
    add_to_rows(json_get(report->results, "unfinished"), targets, by_name, rows);
    return rows;
}

static void add_findings(const Json *list, bool rejected, GPtrArray *findings)
{
    g_autoptr(GHashTable) alike = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < json_length(list); i++) {
        Json *result = json_at(list, i);

        if ((account_standing(result) >= STANDING_FAILED) != rejected ||
            (!rejected && !json_get_bool(result, "flaky")))
            continue;
        g_autofree char *likeness = account_likeness(result);
        GPtrArray *finding = g_hash_table_lookup(alike, likeness);

        if (!finding) {
            g_hash_table_insert(alike, g_steal_pointer(&likeness), finding = g_ptr_array_new());
            g_ptr_array_add(findings, finding);
        }
        g_ptr_array_add(finding, result);
    }
}

GPtrArray *overview_findings(const Report *report)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    add_findings(json_get(report->results, "results"), true, findings);
    add_findings(json_get(report->results, "results"), false, findings);
    return findings;
}

char *overview_finding_targets(const GPtrArray *finding)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < finding->len; i++)
        g_ptr_array_add(names, g_strdup(json_get_text_or_empty(finding->pdata[i], "target")));
    return text_join(names);
}
