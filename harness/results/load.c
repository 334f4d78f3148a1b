#include "results/load.h"

#include "base/files.h"
#include "results/cell.h"
#include "results/contrast.h"
#include "results/shards.h"
#include "results/source.h"
#include "results/store.h"

#include <string.h>

static char *directory_of(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
}

/* The part of a run's directory below `top`, or NULL if it is outside. */
static char *place_below(const char *path, const char *top)
{
    g_autofree char *directory = directory_of(path);
    g_autofree char *resolved = files_resolve(directory);

    return g_strdup(files_below(resolved, top));
}

static char *common_directory(const char *const *paths)
{
    g_autofree char *first = directory_of(paths[0]);
    char *top = files_resolve(first);

    for (const char *const *path = paths; *path;) {
        g_autofree char *place = place_below(*path, top);
        g_autofree char *old = place ? NULL : top;

        if (place)
            path++;
        else
            top = g_path_get_dirname(old);
    }
    return top;
}

static void relocate(Json *attempt, const char *place)
{
    if (*place && json_get_text(attempt, "directory"))
        json_set_format(attempt, "directory", "%s/%s", place, json_get_text(attempt, "directory"));
}

static void append_all(Json *list, const Json *items)
{
    for (size_t i = 0; i < json_length(items); i++)
        json_append(list, json_object_get(json_at(items, i)));
}

static size_t target_index(const Json *targets, const char *name)
{
    size_t index = 0;

    while (index < json_length(targets) && !json_has_text(json_at(targets, index), "name", name))
        index++;
    return index;
}

static Json *merged_new(const Json *first)
{
    static const char *const copied[] = {"format", "archrig", "started"};
    static const char *const lists[] = {"targets", "runs", "unfinished", "problems", "results"};
    Json *merged = json_object_new_object();

    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_set(merged, copied[i], json_object_get(json_get(first, copied[i])));
    json_set_bool(merged, "complete", true);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_set(merged, lists[i], json_object_new_array());
    return merged;
}

static void add_run(Json *merged, const Json *run, const char *place)
{
    const Json *list = json_get(run, "results"), *own_targets = json_get(run, "targets");
    Json *targets = json_get(merged, "targets");

    for (size_t i = 0; i < json_length(own_targets); i++)
        if (target_index(targets, json_get_text(json_at(own_targets, i), "name")) ==
            json_length(targets))
            json_append(targets, json_object_get(json_at(own_targets, i)));
    for (size_t i = 0; i < json_length(list); i++) {
        const Json *others = json_get(json_at(list, i), "other_attempts");

        relocate(json_at(list, i), place);
        for (size_t j = 0; j < json_length(others); j++)
            relocate(json_at(others, j), place);
    }
    append_all(json_get(merged, "runs"), json_get(run, "runs"));
    append_all(json_get(merged, "unfinished"), json_get(run, "unfinished"));
    append_all(json_get(merged, "results"), list);
    if (!json_get_bool(run, "complete"))
        json_set_bool(merged, "complete", false);
}

static int compare_results(const void *left, const void *right, void *targets)
{
    const Json *one = *(Json *const *)left, *other = *(Json *const *)right;
    const int order = strcmp(json_get_text(one, "case"), json_get_text(other, "case"));

    return order ? order
                 : (int)target_index(targets, json_get_text(one, "target")) -
                       (int)target_index(targets, json_get_text(other, "target"));
}

static bool sort_results(Json *merged, GError **error)
{
    Json *list = json_get(merged, "results");

    g_qsort_with_data(json_object_get_array(list)->array, (int)json_length(list), sizeof(void *),
                      compare_results, json_get(merged, "targets"));
    for (size_t i = 1; i < json_length(list); i++) {
        const char *name = json_get_text(json_at(list, i), "case");
        const char *target = json_get_text(json_at(list, i), "target");

        if (json_has_text(json_at(list, i - 1), "case", name) &&
            json_has_text(json_at(list, i - 1), "target", target))
            return fail(error, ERROR_USAGE, "%s on %s is repeated: two of the runs have it", name,
                        target);
    }
    return true;
}

/* The baselines that the runs were given, as one. `*baseline` stays NULL if they had none. */
static bool read_own_baselines(const char *const *paths, Baseline **baseline, GError **error)
{
    for (; *paths; paths++) {
        g_autofree char *path = g_build_filename(*paths, RESULTS_BASELINE, NULL);
        g_autoptr(Pool) pool = pool_new();

        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(Json) results = source_read(path, pool, error);

        if (!results)
            return false;
        if (*baseline)
            baseline_add(*baseline, results);
        else
            *baseline = baseline_new(results);
    }
    return true;
}

static void list_changes(Json *merged, const Json *gone)
{
    static const char *const changes[] = {"regressed", "known", "fixed", "new", "gone"};
    const Json *list = json_get(merged, "results");
    Json *lists = json_set(merged, "baseline", json_object_new_object());
    g_autoptr(Pool) pool = pool_new();

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        json_set(lists, changes[i], json_object_new_array());
    for (size_t i = 0; i < json_length(list); i++) {
        const Json *result = json_at(list, i);
        Json *cells =
            json_get(lists, json_get_text_or_empty(json_get(result, "baseline"), "change"));

        if (!cells)
            continue;
        g_autoptr(Json) cell =
            cell_new(json_get_text(result, "case"), json_get_text(result, "target"));

        json_append(cells, pool_compact(pool, cell));
    }
    append_all(json_get(lists, "gone"), gone);
    for (size_t i = 0; i < json_length(gone); i++) {
        g_autofree char *sentence =
            g_strdup_printf("%s on %s is gone: the baseline has it, and this run does not.",
                            json_get_text_or_empty(json_at(gone, i), "case"),
                            json_get_text_or_empty(json_at(gone, i), "target"));

        json_append(json_get(merged, "problems"), json_text(sentence));
    }
}

/* `gone` gets the cells that runs read from a results.json had found gone, if they compared. */
static Json *read_runs(const Merge *merge, const char *top, Json **gone, GError **error)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Json) merged = NULL;

    for (const char *const *path = merge->paths; *path; path++) {
        g_autoptr(Json) run = source_read(*path, pool, error);
        g_autofree char *place = place_below(*path, top);

        if (!run)
            return NULL;
        if (!merged)
            merged = merged_new(run);
        add_run(merged, run, place);
        if (json_get(run, "baseline") && !*gone)
            *gone = json_object_new_array();
        append_all(*gone, json_get(json_get(run, "baseline"), "gone"));
    }
    g_autoptr(Json) missing = json_object_new_array();

    if (!shards_check(json_get(merged, "runs"), missing, error) ||
        (merge->paths[1] && !sort_results(merged, error)))
        return NULL;
    if (json_length(missing) > 0 && !merge->is_partial) {
        append_all(json_get(merged, "problems"), missing);
        json_set_bool(merged, "complete", false);
    }
    return g_steal_pointer(&merged);
}

Json *results_merge(const Merge *merge, char **directory, GError **error)
{
    g_autofree char *top = common_directory(merge->paths);
    g_autoptr(Baseline) own = NULL;
    g_autoptr(Json) gone = NULL;
    Json *merged = merge->baseline || read_own_baselines(merge->paths, &own, error)
                       ? read_runs(merge, top, &gone, error)
                       : NULL;

    if (!merged)
        return NULL;
    if (merge->baseline || own) {
        json_object_put(gone);
        gone = baseline_compare(own ? own : merge->baseline, merged);
    }
    if (gone)
        list_changes(merged, gone);
    results_add_contrasts(merged);
    if (directory)
        *directory = merge->paths[1] ? files_shorten(top) : directory_of(merge->paths[0]);
    return merged;
}

Json *results_load(const char *directory, GError **error)
{
    return results_merge(&(Merge){(const char *const[]){directory, NULL}, NULL, true}, NULL, error);
}

Baseline *results_load_baseline(const char *const *paths, GError **error)
{
    g_autofree char *top = common_directory(paths);
    g_autoptr(Json) gone = NULL;
    g_autoptr(Json) results = read_runs(&(Merge){paths, NULL, true}, top, &gone, error);

    if (results && json_get_bool(results, "complete"))
        return baseline_new(results);
    if (results)
        fail(error, ERROR_USAGE, "a run that did not finish cannot be a baseline");
    return NULL;
}

int results_exit_status(const Json *results)
{
    const Json *list = json_get(results, "results");
    bool has_errors = !json_get_bool(results, "complete");

    for (size_t i = 0; i < json_length(list); i++) {
        if (cell_fails_gate(json_at(list, i)))
            return EXIT_UNEXPECTED;
        has_errors |= json_has_text(json_at(list, i), "verdict", "error");
    }
    if (json_length(json_get(json_get(results, "baseline"), "gone")) > 0)
        return EXIT_UNEXPECTED;
    return has_errors ? EXIT_ERRORS : EXIT_AS_EXPECTED;
}
