#include "target/registry.h"

#include "base/files.h"
#include "base/places.h"
#include "base/text.h"

#include <string.h>

static GPtrArray *targets;

/* The user's come first. */
static GStrv search_path(void)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *setting = g_getenv("ARCHRIG_TARGETS");
    g_auto(GStrv) chosen = g_strsplit(setting ? setting : "", ":", 0);
    g_autofree char *users = g_build_filename(g_get_user_config_dir(), "archrig/targets", NULL);
    g_autofree char *ours = places_data("targets");

    g_strv_builder_addv(builder, (const char **)(void *)chosen);
    g_strv_builder_add_many(builder, users, ours, NULL);
    return g_strv_builder_end(builder);
}

static char *find_file(const char *name, const char *except)
{
    static const char *const endings[] = {".yml", ".yaml"};
    g_auto(GStrv) directories = search_path();

    for (GStrv directory = directories; *directory; directory++) {
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
            g_autofree char *path = g_strconcat(*directory, "/", name, endings[i], NULL);

            if (strcmp(path, except) != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

static Target *find_named(const char *name)
{
    for (guint i = 0; i < targets->len; i++)
        if (strcmp(((const Target *)targets->pdata[i])->name, name) == 0)
            return targets->pdata[i];
    return NULL;
}

static bool is_target_file(const char *name)
{
    const char *ending = strrchr(name, '.');

    return ending &&
           (g_ascii_strcasecmp(ending, ".yml") == 0 || g_ascii_strcasecmp(ending, ".yaml") == 0);
}

static bool load_directory(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);

    for (guint i = 0; names && i < names->len; i++) {
        if (!is_target_file(names->pdata[i]) || g_str_has_prefix(names->pdata[i], "."))
            continue;
        g_autofree char *path = g_strdup_printf("%s/%s", directory, (char *)names->pdata[i]);
        g_autoptr(Target) target = target_load(path, find_file, error);

        if (!target)
            return false;
        if (!find_named(target->name))
            g_ptr_array_add(targets, g_steal_pointer(&target));
    }
    return true;
}

static int compare_order(const void *left, const void *right)
{
    return (int)(*(const Target *const *)left)->order - (int)(*(const Target *const *)right)->order;
}

bool registry_load(GError **error)
{
    if (targets)
        return true;
    g_auto(GStrv) directories = search_path();

    targets = g_ptr_array_new();
    for (GStrv directory = directories; *directory; directory++)
        if (!load_directory(*directory, error))
            return false;
    g_ptr_array_sort(targets, compare_order);
    return targets->len > 0 ||
           fail(error, ERROR_HARNESS, "no target files in %s; archrig is not installed whole",
                directories[g_strv_length(directories) - 1]);
}

const GPtrArray *registry_all(void)
{
    return targets;
}

/* Lower case, and without the vendor that a GNU triplet may have. */
static char *normalise(const char *spelling)
{
    g_autofree char *lower = g_ascii_strdown(spelling, -1);
    GString *name = g_string_new(lower);

    g_string_replace(name, "-unknown-linux", "-linux", 1);
    g_string_replace(name, "-pc-linux", "-linux", 1);
    if (g_str_has_suffix(name->str, "-linux"))
        g_string_append(name, "-gnu");
    return g_string_free(name, FALSE);
}

static bool answers_to(const Target *target, const char *name)
{
    return strcmp(name, "all") == 0 || (strcmp(name, "default") == 0 && target->is_default) ||
           g_ascii_strcasecmp(name, target->name) == 0 ||
           g_strv_contains((const char *const *)target->aliases, name) ||
           g_strv_contains((const char *const *)target->groups, name);
}

static bool fail_unknown(const char *word, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (guint i = 0; i < targets->len; i++)
        g_strv_builder_add(builder, ((const Target *)targets->pdata[i])->name);
    for (guint i = 0; i < targets->len; i++)
        for (GStrv alias = ((const Target *)targets->pdata[i])->aliases; *alias; alias++)
            g_strv_builder_add(builder, *alias);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *suggestion = text_suggest(word, (const char *const *)names);

    return fail(error, ERROR_USAGE, "unknown target '%s'%s", word,
                *suggestion ? suggestion : "; 'archrig targets' lists them");
}

static bool select_file(const char *path, GHashTable *chosen, GError **error)
{
    Target *target = target_load(path, find_file, error);

    if (!target)
        return false;
    g_ptr_array_remove(targets, find_named(target->name));
    g_ptr_array_add(targets, target);
    g_hash_table_add(chosen, target);
    return true;
}

static bool select_word(const char *word, GHashTable *chosen, GError **error)
{
    g_autofree char *name = normalise(word);
    bool is_known = false;

    if (is_target_file(word))
        return select_file(word, chosen, error);
    for (guint i = 0; i < targets->len; i++) {
        if (answers_to(targets->pdata[i], name)) {
            g_hash_table_add(chosen, targets->pdata[i]);
            is_known = true;
        }
    }
    return is_known || fail_unknown(word, error);
}

GPtrArray *registry_select(const char *const *words, GError **error)
{
    static const char *const defaults[] = {"default", NULL};
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) selection = g_ptr_array_new();

    if (!registry_load(error))
        return NULL;
    for (words = words && *words ? words : defaults; *words; words++) {
        g_auto(GStrv) parts = g_strsplit(*words, ",", 0);

        for (GStrv part = parts; *part; part++)
            if (*g_strstrip(*part) && !select_word(*part, chosen, error))
                return NULL;
    }
    for (guint i = 0; i < targets->len; i++)
        if (g_hash_table_contains(chosen, targets->pdata[i]))
            g_ptr_array_add(selection, targets->pdata[i]);
    if (selection->len == 0) {
        fail(error, ERROR_USAGE, "the list of targets is empty");
        return NULL;
    }
    return g_steal_pointer(&selection);
}

const Target *registry_for_abi(const ElfAbi *abi)
{
    for (guint i = 0; i < targets->len; i++) {
        const ElfAbi offered = target_abi(targets->pdata[i]);

        if (elf_abi_equal(&offered, abi))
            return targets->pdata[i];
    }
    return NULL;
}

bool registry_read_names(Config *config, ConfigNode *node, void *field, GError **error)
{
    g_auto(GStrv) words = NULL;
    GStrv *names = field;

    if (!config_words(config, node, &words, error))
        return false;
    if (!*words)
        return fail(error, ERROR_USAGE, "the list is empty");
    g_autoptr(GPtrArray) chosen = registry_select((const char *const *)words, error);

    if (!chosen)
        return false;
    g_strfreev(*names);
    *names = g_new0(char *, chosen->len + 1);
    for (guint i = 0; i < chosen->len; i++)
        (*names)[i] = g_strdup(((const Target *)chosen->pdata[i])->name);
    return true;
}
