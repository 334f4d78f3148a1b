#include "run/plan.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/progress.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/contrast.h"
#include "results/document.h"
#include "results/store.h"
#include "suite/suite.h"

#include <string.h>

GHashTable *plan_failed_cells(const Json *results)
{
    static const char *const lists[] = {"results", "unfinished"};
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++) {
        const Json *list = json_get(results, lists[l]);

        for (size_t i = 0; i < json_length(list); i++)
            if (!json_get_bool(json_at(list, i), "as_expected"))
                g_hash_table_add(keys, cell_key_of(json_at(list, i)));
    }
    return keys;
}

static Json *texts_to_json(const char *const *texts)
{
    Json *list = json_object_new_array();

    for (; texts && *texts; texts++)
        json_append(list, json_text(*texts));
    return list;
}

static void add_target_names(const GPtrArray *targets, Json *names)
{
    for (guint i = 0; i < targets->len; i++) {
        const char *name = ((const Target *)targets->pdata[i])->name;
        bool is_there = false;

        for (size_t j = 0; j < json_length(names); j++)
            is_there |= strcmp(json_text_at(names, j), name) == 0;
        if (!is_there)
            json_append(names, json_text(name));
    }
}

static Json *describe_selection(const Matrix *matrix, const Scope *scope)
{
    const Selection *selection = scope->selection;
    Json *object = json_object_new_object();
    bool has_directory = false;

    json_set(object, "arguments", texts_to_json(selection->arguments));
    Json *paths = json_set(object, "paths", json_object_new_array());
    Json *patterns = json_set(object, "patterns", json_object_new_array());
    Json *targets = json_set(object, "targets", json_object_new_array());

    for (const char *const *argument = selection->arguments; *argument; argument++) {
        g_autofree char *resolved = files_resolve(*argument);
        g_autofree char *place = g_str_has_suffix(resolved, "/" SUITE_FILE)
                                     ? g_path_get_dirname(resolved)
                                     : g_strdup(resolved);
        g_autofree char *path = files_shorten(place);
        const bool is_pattern =
            g_ptr_array_find_with_equal_func(matrix->patterns, *argument, g_str_equal, NULL);

        json_append(is_pattern ? patterns : paths, json_text(is_pattern ? *argument : path));
        has_directory |= !is_pattern && g_file_test(path, G_FILE_TEST_IS_DIR);
    }
    if (!has_directory && (json_length(patterns) > 0 || json_length(paths) == 0))
        json_append(paths, json_text("."));
    add_target_names(selection->targets, targets);
    add_target_names(matrix->targets, targets); /* a program's header may choose another */
    json_set(object, "options", texts_to_json(scope->options));
    json_set_integer(object, "repeat", scope->repeat);
    json_set_bool(object, "only_failures", scope->only != NULL);
    return object;
}

/* Names are compared as the results spell them, which is as valid UTF-8. */
static bool is_kept(const Cell *cell, GHashTable *only, const Shard *shard)
{
    g_autofree char *name = g_utf8_make_valid(cell->name, -1);
    g_autofree char *key = cell_key(name, cell->target->name);

    return (!only || g_hash_table_contains(only, key)) &&
           (!shard || cell_shard(name, cell->target->name, shard->count) == shard->index);
}

static void narrow(Matrix *matrix, GHashTable *only, const Shard *shard)
{
    Cell *cells = (Cell *)(void *)matrix->cells->data;
    guint kept = 0;

    for (guint i = 0; i < matrix->cells->len; i++)
        if (is_kept(&cells[i], only, shard))
            cells[kept++] = cells[i];
    g_array_set_size(matrix->cells, kept);
}

static Json *describe_cells(const Matrix *matrix)
{
    Json *cells = json_object_new_object();
    g_autoptr(Pool) pool = pool_new();

    for (guint next = 0; next < matrix->cells->len;) {
        const Cell *row = &g_array_index(matrix->cells, Cell, next);
        g_autofree char *name = g_utf8_make_valid(row->name, -1);
        g_autoptr(Json) targets = json_object_new_array();

        for (const Cell *cell = row;
             next < matrix->cells->len && strcmp(cell->name, row->name) == 0; cell++, next++)
            json_append(targets, json_text(cell->target->name));
        json_set(cells, name, pool_share(pool, targets));
    }
    return cells;
}

static Json *describe_shard(const Matrix *whole, const Shard *shard)
{
    g_autoptr(Json) cells = describe_cells(whole);
    g_autoptr(Hasher) hasher = hasher_new();
    Json *object = json_object_new_object();

    hasher_add_string(hasher, json_line(cells));
    g_autofree char *digest = hasher_name(hasher);

    json_set_integer(object, "index", shard->index);
    json_set_integer(object, "count", shard->count);
    json_set_text(object, "matrix", digest);
    return object;
}

static bool narrow_to_failures(Matrix *matrix, GHashTable *failed, GError **error)
{
    narrow(matrix, failed, NULL);
    const guint left_out = g_hash_table_size(failed) - matrix->cells->len;

    if (matrix->cells->len == 0)
        return fail(error, ERROR_USAGE, "none of the cases that failed is selected now");
    if (left_out > 0)
        progress_say("leaving out %u earlier failure%s, not selected now", left_out,
                     text_plural(left_out));
    return true;
}

Json *plan_make(Matrix *matrix, const Scope *scope, GError **error)
{
    if (scope->only && !narrow_to_failures(matrix, scope->only, error))
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    Json *plan = json_object_new_object();

    json_set_integer(plan, "format", RESULTS_FORMAT);
    json_set_text(plan, "archrig", ARCHRIG_VERSION);
    json_set_text(plan, "started", started);
    Json *targets = json_set(plan, "targets", json_object_new_array());

    for (guint i = 0; i < matrix->targets->len; i++)
        json_append(targets, results_describe_target(matrix->targets->pdata[i]));
    json_set(plan, "selection", describe_selection(matrix, scope));
    if (scope->shard.count > 0) {
        json_set(plan, "shard", describe_shard(matrix, &scope->shard));
        narrow(matrix, NULL, &scope->shard);
    }
    json_set(plan, "cells", describe_cells(matrix));
    return plan;
}
