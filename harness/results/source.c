#include "results/source.h"

#include "base/files.h"
#include "results/cell.h"
#include "results/store.h"
#include "results/tally.h"

#include <string.h>

typedef struct {
    Pool *pool;
    bool is_repeat;
    GHashTable *open;     /* by cell, the Tally of those that have more attempts to come */
    GHashTable *finished; /* by cell, the result */
} Attempts;

static void tally_free(void *tally)
{
    tally_clear(tally);
    g_free(tally);
}

/* Reports open the files that a result names, and results may come from a stranger's CI job. */
static bool is_attempt(const Json *attempt)
{
    static const char *const verdicts[] = {"pass", "skip", "error", NULL};
    g_autofree char *directory =
        g_strconcat("/", json_get_text_or_empty(attempt, "directory"), "/", NULL);

    return json_get_text(attempt, "case") && json_get_text(attempt, "target") &&
           (cell_misbehaved(attempt) ||
            g_strv_contains(verdicts, json_get_text_or_empty(attempt, "verdict"))) &&
           !strstr(directory, "/../");
}

static bool is_result(const Json *result)
{
    const Json *others = json_get(result, "other_attempts");

    for (size_t i = 0; i < json_length(others); i++)
        if (!is_attempt(json_at(others, i)))
            return false;
    return is_attempt(result);
}

static bool check_format(const Json *document, const char *path, GError **error)
{
    if (!json_get(document, "format"))
        return fail(error, ERROR_USAGE, "%s holds no results of archrig", path);
    return json_get_integer(document, "format") == RESULTS_FORMAT ||
           fail(error, ERROR_USAGE, "%s is not in format %d; a newer archrig may read it", path,
                RESULTS_FORMAT);
}

static void add_attempt(Attempts *attempts, Json *attempt)
{
    g_autofree char *key = cell_key_of(attempt);
    Tally *tally = g_hash_table_lookup(attempts->open, key);

    if (!tally)
        g_hash_table_insert(attempts->open, g_strdup(key), tally = g_new0(Tally, 1));
    tally_add(tally, attempt);
    if (json_get_bool(attempt, "continues"))
        return;
    g_autoptr(Json) result = tally_conclude(tally, attempts->is_repeat);

    g_hash_table_remove(attempts->open, key);
    g_hash_table_insert(attempts->finished, g_steal_pointer(&key),
                        pool_compact(attempts->pool, result));
}

/* A run that was killed may have left half a line at the end. */
static bool read_attempts(const char *directory, Attempts *attempts, GError **error)
{
    g_autofree char *path = g_build_filename(directory, RESULTS_ATTEMPTS, NULL);
    FILE *file = fopen(path, "re");
    g_autofree char *line = NULL;
    size_t capacity = 0;
    bool is_sound = true;

    if (!file)
        return fail_errno(error, ERROR_USAGE, "read %s", path);
    for (size_t number = 1; is_sound && getline(&line, &capacity, file) > 0; number++) {
        g_autoptr(Json) attempt = json_tokener_parse(line);

        if (is_result(attempt))
            add_attempt(attempts, attempt);
        else if (!feof(file))
            is_sound = fail(error, ERROR_USAGE, "%s:%zu is damaged", path, number);
    }
    fclose(file);
    return is_sound;
}

/* A failure counts even if the attempts that were to follow it never ended. */
static void add_cell(Json *run, Attempts *attempts, const char *name, const char *target)
{
    g_autofree char *key = cell_key(name, target);
    Json *result = g_hash_table_lookup(attempts->finished, key);
    Tally *tally = g_hash_table_lookup(attempts->open, key);

    if (result) {
        json_append(json_get(run, "results"), json_object_get(result));
        return;
    }
    g_autoptr(Json) cell = cell_new(name, target);

    json_set_bool(run, "complete", false);
    if (tally && tally->failures > 0)
        json_append(json_get(run, "results"), tally_conclude(tally, attempts->is_repeat));
    else
        json_append(json_get(run, "unfinished"), pool_compact(attempts->pool, cell));
}

static Json *read_directory(const char *directory, const char *plan_path, Pool *pool,
                            GError **error)
{
    g_autoptr(Json) run = document_read(plan_path, pool, error);
    g_autoptr(GHashTable) open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tally_free);
    g_autoptr(Pool) finished = pool_new();
    Attempts attempts = {pool, json_get_integer(json_get(run, "selection"), "repeat") > 1, open,
                         finished};
    struct json_object_iter row;

    if (!run || !check_format(run, plan_path, error) || !read_attempts(directory, &attempts, error))
        return NULL;
    if (!json_object_is_type(json_get(run, "cells"), json_type_object)) {
        fail(error, ERROR_USAGE, "%s is damaged: it lists no cells", plan_path);
        return NULL;
    }
    Json *entry =
        json_append(json_set(run, "runs", json_object_new_array()), json_object_new_object());

    json_set(entry, "selection", json_object_get(json_get(run, "selection")));
    json_set(entry, "shard", json_object_get(json_get(run, "shard")));
    json_set_bool(run, "complete", true);
    json_set(run, "unfinished", json_object_new_array());
    json_set(run, "results", json_object_new_array());
    json_object_object_foreachC(json_get(run, "cells"), row)
    {
        for (size_t i = 0; i < json_length(row.val); i++)
            add_cell(run, &attempts, row.key, json_text_at(row.val, i));
    }
    return g_steal_pointer(&run);
}

static Json *read_summary(const char *path, Pool *pool, GError **error)
{
    g_autoptr(Json) run = document_read(path, pool, error);
    const Json *list = json_get(run, "results");
    bool is_sound = run && check_format(run, path, error) &&
                    (list || fail(error, ERROR_USAGE, "%s holds no results of archrig", path));

    for (size_t i = 0; is_sound && i < json_length(list); i++)
        is_sound = is_result(json_at(list, i)) ||
                   fail(error, ERROR_USAGE, "%s is damaged at result %zu", path, i + 1);
    return is_sound ? g_steal_pointer(&run) : NULL;
}

Json *source_read(const char *path, Pool *pool, GError **error)
{
    g_autofree char *plan = g_build_filename(path, RESULTS_PLAN, NULL);
    g_autofree char *summary = g_build_filename(path, RESULTS_SUMMARY, NULL);

    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_summary(path, pool, error);
    if (g_file_test(plan, G_FILE_TEST_EXISTS))
        return read_directory(path, plan, pool, error);
    if (g_file_test(summary, G_FILE_TEST_EXISTS))
        return read_summary(summary, pool, error);
    fail(error, ERROR_USAGE, "%s holds no results: it has no " RESULTS_PLAN " or " RESULTS_SUMMARY,
         path);
    return NULL;
}
