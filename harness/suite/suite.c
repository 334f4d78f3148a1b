#include "suite/suite.h"

#include "base/files.h"
#include "base/text.h"

#include <sys/stat.h>

/* One that is passed over would go unnoticed, with its expectations and limits. */
static const char *const file_names[] = {
    SUITE_FILE,    "archrig.yaml", "archrig.YML", "archrig.YAML",
    "Archrig.yml", "Archrig.yaml", "ARCHRIG.YML", NULL};

bool suite_is_file_name(const char *name)
{
    return g_strv_contains(file_names, name);
}

/* Names of the same file count once, as where the file system ignores case. */
static GPtrArray *find_suite_files(const char *directory)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    struct stat first = {0}, status;

    for (const char *const *name = file_names; *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);

        if (stat(path, &status) != 0 || (paths->len > 0 && status.st_ino == first.st_ino))
            continue;
        if (paths->len == 0)
            first = status;
        g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

bool suite_is_root(const char *directory)
{
    g_autoptr(GPtrArray) files = find_suite_files(directory);

    return files->len > 0;
}

/* A project's subdirectories have these files too, without the call that starts a project. */
static bool starts_project(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *content = NULL;

    return g_file_get_contents(path, &content, NULL, NULL) &&
           g_regex_match_simple("^\\W*(project|cmake_minimum_required)\\s*\\(", content,
                                G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool read_build(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const char *const names[] = {[SUITE_SOURCES] = "none",
                                        [SUITE_COMMAND] = "",
                                        [SUITE_CMAKE] = "cmake",
                                        [SUITE_MESON] = "meson",
                                        NULL};
    Suite *suite = field;
    unsigned kind = SUITE_COMMAND;

    if (!config_string(config, node, &suite->build_command, error))
        return false;
    text_parse_choice(suite->build_command, names, &kind, NULL);
    suite->kind = (SuiteKind)kind;
    return true;
}

static bool read_suites(Config *config, ConfigNode *node, void *field, GError **error)
{
    Suite *suite = field;

    return config_strings(config, node, &suite->suites, error) &&
           case_expand_paths(suite->directory, &suite->suites, error);
}

ConfigNode *suite_section(const Suite *suite, const char *key)
{
    return suite->config ? config_find(suite->config, config_root(suite->config), key) : NULL;
}

static bool check_entry(Config *config, ConfigNode *key, ConfigNode *value, void *suite,
                        GError **error)
{
    g_autoptr(Case) trial = suite_new_case(suite, config_text(key, NULL), error);

    return trial && (*trial->name || config_fail(config, key, error, "a case needs a name")) &&
           case_read(trial, config, value, error) &&
           (!trial->split || ((Suite *)suite)->kind != SUITE_SOURCES ||
            config_fail(config, key, error, "'split' needs a project with a 'build'"));
}

static bool read_suite_file(Suite *suite, const char *path, GError **error)
{
    static const ConfigKey keys[] = {
        {"build", read_build, 0},
        {"options", config_words, offsetof(Suite, build_options)},
        {"goals", config_words, offsetof(Suite, build_goals)},
        {"programs", config_strings, offsetof(Suite, programs)},
        {"suites", read_suites, 0},
        {"defaults", config_skip, 0},
        {"cases", config_skip, 0},
        {0},
    };

    if (!(suite->config = config_load(path, error)) ||
        !config_read_keys(suite->config, config_root(suite->config), keys, suite, error))
        return false;
    if (suite->programs && suite->kind != SUITE_COMMAND)
        return config_fail(suite->config, suite_section(suite, "programs"), error,
                           "'programs' needs a 'build' command that makes them");
    const char *unusable = suite->build_options ? "options" : suite->build_goals ? "goals" : NULL;

    if (unusable && suite->kind != SUITE_CMAKE && suite->kind != SUITE_MESON)
        return config_fail(suite->config, suite_section(suite, unusable), error,
                           "'%s' are for CMake and Meson projects", unusable);
    /* Mistakes are found now, and not after minutes of building. */
    g_autoptr(Case) with_defaults = suite_new_case(suite, "", error);

    if (!with_defaults ||
        !config_each_pair(suite->config, suite_section(suite, "cases"), check_entry, suite, error))
        return false;
    suite_index_entries(suite);
    return true;
}

Suite *suite_load(const char *directory, GError **error)
{
    g_autoptr(Suite) suite = g_new0(Suite, 1);
    g_autoptr(GPtrArray) files = find_suite_files(directory);
    const char *file = files->len > 0 ? files->pdata[0] : NULL;

    if (files->len > 1) {
        fail(error, ERROR_USAGE, "%s and %s both describe the suite; keep one", file,
             (const char *)files->pdata[1]);
        return NULL;
    }
    suite->directory = files_resolve(directory);
    suite->kind = starts_project(directory, "CMakeLists.txt") ? SUITE_CMAKE
                  : starts_project(directory, "meson.build")  ? SUITE_MESON
                                                              : SUITE_SOURCES;
    return !file || read_suite_file(suite, file, error) ? g_steal_pointer(&suite) : NULL;
}

void suite_free(Suite *suite)
{
    g_free(suite->directory);
    g_clear_pointer(&suite->config, config_free);
    g_clear_pointer(&suite->entries_by_key, g_hash_table_unref);
    g_clear_pointer(&suite->glob_entries, g_array_unref);
    g_free(suite->build_command);
    g_strfreev(suite->build_options);
    g_strfreev(suite->build_goals);
    g_strfreev(suite->programs);
    g_strfreev(suite->suites);
    g_free(suite);
}

Case *suite_new_case(const Suite *suite, const char *name, GError **error)
{
    g_autoptr(Case) test = case_new(name, suite->directory);

    test->selector = g_new0(char *, 3);
    test->selector[0] = files_shorten(suite->directory);
    test->selector[1] = g_strdup(name);
    if (suite->config && !case_read(test, suite->config, suite_section(suite, "defaults"), error))
        return NULL;
    return g_steal_pointer(&test);
}
