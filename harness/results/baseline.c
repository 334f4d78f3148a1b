#include "results/baseline.h"

#include "base/files.h"
#include "results/cell.h"
#include "results/change.h"
#include "results/document.h"
#include "results/store.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *name, *target, *origin;
    Json *outcome; /* shared by all cells that have it */
} Entry;

struct Baseline {
    GPtrArray *entries;
    GHashTable *by_cell, *by_origin;
    GStringChunk *texts;
    Pool *outcomes;
    Json *head;
};

Baseline *baseline_new(const Json *results)
{
    Baseline *baseline = g_new(Baseline, 1);

    *baseline = (Baseline){g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_string_chunk_new(4096),
                           pool_new(),
                           json_object_new_object()};
    json_set_integer(baseline->head, "format", RESULTS_FORMAT);
    json_set(baseline->head, "targets", json_object_get(json_get(results, "targets")));
    json_set(baseline->head, "runs", json_object_new_array());
    json_set_bool(baseline->head, "complete", true);
    baseline_add(baseline, results);
    return baseline;
}

void baseline_free(Baseline *baseline)
{
    g_ptr_array_unref(baseline->entries);
    g_hash_table_unref(baseline->by_cell);
    g_hash_table_unref(baseline->by_origin);
    g_string_chunk_free(baseline->texts);
    g_hash_table_unref(baseline->outcomes);
    json_object_put(baseline->head);
    g_free(baseline);
}

static const char *last_component(const char *name)
{
    return strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
}

/* A name has as many folders as tell it from the other selected cases, so it may differ. */
static char *origin_key(const Json *cell)
{
    return g_strjoin("\n", json_get_text_or_empty(cell, "target"),
                     json_get_text_or_empty(cell, "origin"),
                     last_component(json_get_text_or_empty(cell, "case")), NULL);
}

static Entry *find_entry(const Baseline *baseline, const Json *cell)
{
    g_autofree char *key = cell_key_of(cell);
    g_autofree char *other_key = origin_key(cell);
    Entry *entry = g_hash_table_lookup(baseline->by_cell, key);

    if (entry || !(entry = g_hash_table_lookup(baseline->by_origin, other_key)))
        return entry;
    g_autofree char *old = g_strconcat("/", entry->name, NULL);
    g_autofree char *now = g_strconcat("/", json_get_text_or_empty(cell, "case"), NULL);

    return g_str_has_suffix(old, now) || g_str_has_suffix(now, old) ? entry : NULL;
}

static const char *keep_text(Baseline *baseline, const Json *result, const char *key)
{
    return g_string_chunk_insert_const(baseline->texts, json_get_text_or_empty(result, key));
}

static Json *paths_of(const Json *run)
{
    return json_get(json_get(run, "selection"), "paths");
}

static bool had_paths_of(const Baseline *baseline, const Json *run)
{
    const Json *runs = json_get(baseline->head, "runs");

    for (size_t i = 0; i < json_length(runs); i++)
        if (json_object_equal(paths_of(json_at(runs, i)), paths_of(run)))
            return true;
    return false;
}

void baseline_add(Baseline *baseline, const Json *results)
{
    const Json *list = json_get(results, "results"), *runs = json_get(results, "runs");

    for (size_t i = 0; i < json_length(runs); i++) {
        if (had_paths_of(baseline, json_at(runs, i)))
            continue;
        Json *run = json_append(json_get(baseline->head, "runs"), json_object_new_object());

        json_set(json_set(run, "selection", json_object_new_object()), "paths",
                 json_object_get(paths_of(json_at(runs, i))));
    }
    for (size_t i = 0; i < json_length(list); i++) {
        const Json *result = json_at(list, i);
        g_autofree char *key = cell_key_of(result);

        if (g_hash_table_contains(baseline->by_cell, key))
            continue;
        g_autoptr(Json) outcome = change_outcome(result);
        g_autoptr(Json) shared = pool_share(baseline->outcomes, outcome);
        Entry *entry = g_new(Entry, 1);

        *entry = (Entry){keep_text(baseline, result, "case"), keep_text(baseline, result, "target"),
                         keep_text(baseline, result, "origin"), shared};
        g_ptr_array_add(baseline->entries, entry);
        g_hash_table_insert(baseline->by_cell, g_steal_pointer(&key), entry);
        g_hash_table_insert(baseline->by_origin, origin_key(result), entry);
    }
}

static Json *entry_at(size_t index, const void *entries)
{
    if (index >= ((const GPtrArray *)entries)->len)
        return NULL;
    const Entry *entry = ((const GPtrArray *)entries)->pdata[index];
    Json *result = cell_new(entry->name, entry->target);
    struct json_object_iter field;

    json_object_object_foreachC(entry->outcome, field)
    {
        json_set(result, field.key, json_object_get(field.val));
    }
    json_set_text(result, "origin", entry->origin);
    return result;
}

bool baseline_save(const Baseline *baseline, const char *path, GError **error)
{
    return document_save(path, baseline->head, entry_at, baseline->entries, error);
}

void baseline_judge(const Baseline *baseline, Json *result)
{
    const Entry *entry = find_entry(baseline, result);

    change_judge(entry ? entry->outcome : NULL, result);
}

static bool any_item(const Json *list, bool (*holds)(const char *item, const Entry *entry),
                     const Entry *entry)
{
    for (size_t i = 0; i < json_length(list); i++)
        if (holds(json_text_at(list, i), entry))
            return true;
    return false;
}

static bool is_its_target(const char *target, const Entry *entry)
{
    return strcmp(target, entry->target) == 0;
}

static bool holds_its_origin(const char *path, const Entry *entry)
{
    return !*entry->origin || files_below(entry->origin, path) ||
           (strcmp(path, ".") == 0 && !g_path_is_absolute(entry->origin));
}

static bool matches_it(const char *pattern, const Entry *entry)
{
    g_autofree char *anywhere = g_strconcat("*/", pattern, NULL);
    g_autofree char *origin = g_strconcat("/", entry->origin, NULL);

    return strcmp(pattern, entry->name) == 0 || fnmatch(pattern, entry->name, 0) == 0 ||
           fnmatch(anywhere, entry->name, 0) == 0 || fnmatch(anywhere, origin, 0) == 0;
}

/* In doubt a cell counts as selected, since the other mistake would be a false pass. */
static bool was_selected(const Json *run, const Entry *entry, bool trusts_paths)
{
    const Json *selection = json_get(run, "selection"), *shard = json_get(run, "shard");
    const Json *patterns = json_get(selection, "patterns");

    return !json_get_bool(selection, "only_failures") &&
           any_item(json_get(selection, "targets"), is_its_target, entry) &&
           (!shard ||
            cell_shard(entry->name, entry->target, (unsigned)json_get_integer(shard, "count")) ==
                json_get_integer(shard, "index")) &&
           (json_length(patterns) == 0 || any_item(patterns, matches_it, entry)) &&
           (!trusts_paths || any_item(paths_of(run), holds_its_origin, entry));
}

Json *baseline_compare(const Baseline *baseline, Json *results)
{
    const Json *list = json_get(results, "results"), *runs = json_get(results, "runs");
    const Json *unfinished = json_get(results, "unfinished");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Json *gone = json_object_new_array();
    bool is_same_tree = false; /* or paths then and now cannot be compared */

    for (size_t i = 0; i < json_length(list); i++) {
        Entry *entry = find_entry(baseline, json_at(list, i));

        change_judge(entry ? entry->outcome : NULL, json_at(list, i));
        g_hash_table_add(seen, entry);
        is_same_tree |= entry && json_has_text(json_at(list, i), "origin", entry->origin);
    }
    for (size_t i = 0; i < json_length(unfinished); i++)
        g_hash_table_add(seen, find_entry(baseline, json_at(unfinished, i)));
    for (size_t r = 0; r < json_length(runs); r++) {
        const bool trusts_paths = is_same_tree && !had_paths_of(baseline, json_at(runs, r));

        for (guint i = 0; i < baseline->entries->len; i++) {
            Entry *entry = baseline->entries->pdata[i];

            if (!g_hash_table_contains(seen, entry) &&
                was_selected(json_at(runs, r), entry, trusts_paths)) {
                g_hash_table_add(seen, entry);
                json_append(gone, cell_new(entry->name, entry->target));
            }
        }
    }
    return gone;
}
