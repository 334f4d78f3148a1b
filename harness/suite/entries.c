/* The entries of `cases` in archrig.yml: which apply to a case, and which are cases themselves. */
#include "suite/suite.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

static bool is_glob(const char *key)
{
    return strpbrk(key, "*?[") != NULL;
}

/* A name may itself look like a glob, as that of a test with parameters does. */
static bool matches(const char *glob, const char *name)
{
    return name && (strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0);
}

/* Not by config_each_pair(), whose check for repeats would be made again for every case. */
static const yaml_node_pair_t *entries(const Suite *suite, size_t *count)
{
    const ConfigNode *cases = suite_section(suite, "cases");
    const bool has_any = cases && cases->type == YAML_MAPPING_NODE;

    *count =
        has_any ? (size_t)(cases->data.mapping.pairs.top - cases->data.mapping.pairs.start) : 0;
    return has_any ? cases->data.mapping.pairs.start : NULL;
}

static ConfigNode *node_at(const Suite *suite, int index)
{
    return yaml_document_get_node(&suite->config->document, index);
}

void suite_index_entries(Suite *suite)
{
    size_t count;
    const yaml_node_pair_t *pairs = entries(suite, &count);

    suite->entries_by_key = g_hash_table_new(g_str_hash, g_str_equal);
    suite->glob_entries = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < count; i++) {
        const ConfigNode *key = node_at(suite, pairs[i].key);

        g_hash_table_insert(suite->entries_by_key, key->data.scalar.value, GUINT_TO_POINTER(i));
        if (is_glob(config_text(key, NULL)))
            g_array_append_val(suite->glob_entries, i);
    }
}

static int compare_positions(const void *left, const void *right)
{
    return (int)*(const guint *)left - (int)*(const guint *)right;
}

/* The positions of the entries that name the case, in the file's order. */
static GArray *entries_for(const Suite *suite, const Case *test)
{
    const char *const names[] = {
        test->name, g_strcmp0(test->whole_name, test->name) != 0 ? test->whole_name : NULL, NULL};
    GArray *found = g_array_new(FALSE, FALSE, sizeof(guint));
    size_t count;
    const yaml_node_pair_t *pairs = entries(suite, &count);
    void *position;

    for (const char *const *name = names; count > 0 && *name; name++)
        if (!is_glob(*name) &&
            g_hash_table_lookup_extended(suite->entries_by_key, *name, NULL, &position))
            g_array_append_vals(found, &(guint){GPOINTER_TO_UINT(position)}, 1);
    for (guint i = 0; count > 0 && i < suite->glob_entries->len; i++) {
        const guint entry = g_array_index(suite->glob_entries, guint, i);
        const char *glob = config_text(node_at(suite, pairs[entry].key), NULL);

        if (matches(glob, names[0]) || matches(glob, names[1]))
            g_array_append_val(found, entry);
    }
    g_array_sort(found, compare_positions);
    return found;
}

bool suite_apply_entries(const Suite *suite, Case *test, GError **error)
{
    g_autoptr(GArray) found = entries_for(suite, test);
    size_t count;
    const yaml_node_pair_t *pairs = entries(suite, &count);

    for (guint i = 0; count > 0 && i < found->len; i++)
        if (!case_read(test, suite->config,
                       node_at(suite, pairs[g_array_index(found, guint, i)].value), error))
            return false;
    return true;
}

bool suite_add_declared(const Suite *suite, GPtrArray *cases, GError **error)
{
    static const char *const defining[] = {"source", "program", "command"};
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    size_t count;
    const yaml_node_pair_t *pairs = entries(suite, &count);

    for (guint i = 0; i < cases->len; i++)
        g_hash_table_add(known, ((Case *)cases->pdata[i])->name);
    for (size_t i = 0; i < count; i++) {
        const char *name = config_text(node_at(suite, pairs[i].key), NULL);
        bool is_defined = false;

        for (size_t k = 0; k < G_N_ELEMENTS(defining); k++)
            is_defined |=
                config_find(suite->config, node_at(suite, pairs[i].value), defining[k]) ||
                (!is_glob(name) &&
                 config_find(suite->config, suite_section(suite, "defaults"), defining[k]));
        if (!is_defined || g_hash_table_contains(known, name))
            continue;
        g_autoptr(Case) test = suite_new_case(suite, name, error);

        if (!test || !suite_apply_entries(suite, test, error))
            return false;
        g_ptr_array_add(cases, g_steal_pointer(&test));
    }
    return true;
}

bool suite_check_entries(const Suite *suite, const GPtrArray *cases, GError **error)
{
    g_autofree const char **names = g_new0(const char *, cases->len + 1);
    size_t count;
    const yaml_node_pair_t *pairs = entries(suite, &count);
    g_autofree bool *is_used = g_new0(bool, count + 1);

    for (guint i = 0; i < cases->len; i++) {
        g_autoptr(GArray) found = entries_for(suite, cases->pdata[i]);

        names[i] = ((const Case *)cases->pdata[i])->name;
        for (guint j = 0; j < found->len; j++)
            is_used[g_array_index(found, guint, j)] = true;
    }
    for (size_t i = 0; i < count; i++) {
        const ConfigNode *key = node_at(suite, pairs[i].key);

        if (is_used[i])
            continue;
        g_autofree char *suggestion = text_suggest(config_text(key, NULL), names);

        return config_fail(suite->config, key, error,
                           "'%s' names no case of the suite, and has no 'source' or 'command'%s",
                           config_text(key, NULL), suggestion);
    }
    return true;
}
