#include "replay/keep.h"

#include "base/files.h"
#include "report/evidence.h"
#include "run/plan.h"
#include "target/registry.h"

#include <stdio.h>

ResultsStore *keep_open(const Cell *cell, const char *directory, GError **error)
{
    g_autoptr(GPtrArray) targets =
        registry_select((const char *const[]){cell->target->name, NULL}, error);
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    const char *const none[] = {NULL};
    const Selection selection = {
        .arguments = cell->test->selector ? (const char *const *)cell->test->selector : none,
        .targets = targets,
        .are_targets_chosen = true};
    Matrix matrix = {
        .cells = g_array_append_vals(cells, cell, 1), .targets = targets, .patterns = patterns};
    g_autoptr(Json) plan =
        targets ? plan_make(&matrix,
                            &(Scope){.selection = &selection, .options = none, .repeat = 1}, error)
                : NULL;

    return plan ? results_create(directory, plan, NULL, error) : NULL;
}

char *keep_scratch(const ResultsStore *store, unsigned index)
{
    return g_strdup_printf("%s/.tries-%u", store->directory, index);
}

bool keep_result(ResultsStore *store, Json *result, const char *scratch, GError **error)
{
    const char *target = json_get_text_or_empty(result, "target");
    g_autofree char *from = g_build_filename(scratch, target, NULL);
    g_autofree char *to = g_build_filename(store->directory, target, NULL);
    g_autofree char *files =
        g_build_filename(store->directory, json_get_text_or_empty(result, "directory"), NULL);
    g_autofree char *gdb = evidence_gdb_command(json_get(result, "diagnosis"), files);

    if (g_file_test(from, G_FILE_TEST_IS_DIR) && rename(from, to) != 0)
        return fail_errno(error, ERROR_HARNESS, "write %s", to);
    if (gdb)
        json_set_text(json_get(result, "diagnosis"), "gdb", gdb);
    return results_append(store, result, error);
}
