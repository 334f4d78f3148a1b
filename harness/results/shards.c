#include "results/shards.h"

#include "base/text.h"

enum {
    NAMED_SHARDS = 8
};

static char *shard_key(const Json *shard, int64_t index)
{
    return g_strdup_printf("%s %d/%d", json_get_text_or_empty(shard, "matrix"), (int)index,
                           (int)json_get_integer(shard, "count"));
}

static void add_missing(const Json *shard, GHashTable *present, bool has_other_matrices,
                        Json *problems)
{
    const int count = (int)json_get_integer(shard, "count");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    unsigned missing = 0;

    for (int index = 1; index <= count; index++) {
        g_autofree char *key = shard_key(shard, index);

        if (!g_hash_table_contains(present, key) && ++missing <= NAMED_SHARDS)
            g_ptr_array_add(names, g_strdup_printf("%d/%d", index, count));
    }
    if (missing == 0)
        return;
    if (missing > NAMED_SHARDS)
        g_ptr_array_add(names, g_strdup_printf("%u more", missing - NAMED_SHARDS));
    g_autofree char *list = text_join(names);
    g_autofree char *sentence = g_strdup_printf(
        "Shard%s %s %s missing%s.", text_plural(missing), list, missing == 1 ? "is" : "are",
        has_other_matrices ? "; the runs do not all split the same cases and targets" : "");

    json_append(problems, json_text(sentence));
}

bool shards_check(const Json *runs, Json *problems, GError **error)
{
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) matrices = g_ptr_array_new();

    for (size_t i = 0; i < json_length(runs); i++) {
        Json *shard = json_get(json_at(runs, i), "shard");
        const int64_t index = json_get_integer(shard, "index");
        const int64_t count = json_get_integer(shard, "count");

        if (!shard)
            continue;
        if (index < 1 || index > count || count > MAX_SHARDS)
            return fail(error, ERROR_USAGE, "a run's shard number is damaged");
        if (!g_hash_table_add(present, shard_key(shard, index)))
            return fail(error, ERROR_USAGE, "shard %d/%d is repeated", (int)index, (int)count);
        if (g_hash_table_add(present, shard_key(shard, 0)))
            g_ptr_array_add(matrices, shard);
    }
    for (guint i = 0; i < matrices->len; i++)
        add_missing(matrices->pdata[i], present, matrices->len > 1, problems);
    return true;
}
