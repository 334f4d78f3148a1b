#include "suite/collect.h"

#include "base/files.h"

#include <string.h>

static GPtrArray *cases_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
}

static bool add_suite(const Selection *selection, const char *directory, Collection *found,
                      GError **error)
{
    if (!g_hash_table_add(found->visited, files_resolve(directory)))
        return true;
    g_autoptr(Suite) suite = suite_load(directory, error);
    g_autoptr(GPtrArray) inner = g_ptr_array_new_with_free_func(g_free);

    if (!suite)
        return false;
    if (suite->kind == SUITE_SOURCES
            ? !suite_find_cases(suite, found->cases, inner, error)
            : !project_import(suite, selection, found->cases, found->builds, error))
        return false;
    for (GStrv listed = suite->suites; listed && *listed; listed++)
        g_ptr_array_add(inner, g_strdup(*listed));
    for (guint i = 0; i < inner->len; i++)
        if (!add_suite(selection, inner->pdata[i], found, error))
            return false;
    return true;
}

/* The nearest directory at or above this one that has an archrig.yml, within the work tree. */
static char *find_enclosing_suite(const char *directory)
{
    g_autofree char *parent = g_path_get_dirname(directory);
    g_autofree char *repository = g_build_filename(directory, ".git", NULL);

    if (suite_is_root(directory))
        return g_strdup(directory);
    if (strcmp(parent, directory) == 0 || g_file_test(repository, G_FILE_TEST_EXISTS))
        return NULL;
    return find_enclosing_suite(parent);
}

/* Cases below an archrig.yml keep their settings, however they are named on the command line.
 * Returns the suite's cases; none if there is no such suite. `known` remembers them. */
static GPtrArray *enclosing_cases(const char *directory, GHashTable *known, GError **error)
{
    g_autofree char *root = find_enclosing_suite(directory);
    GPtrArray *cases = g_hash_table_lookup(known, root ? root : "");

    if (cases)
        return cases;
    g_hash_table_insert(known, g_strdup(root ? root : ""), cases = cases_new());
    if (!root)
        return cases;
    g_autoptr(Suite) suite = suite_load(root, error);
    g_autoptr(GPtrArray) inner = g_ptr_array_new_with_free_func(g_free);

    return suite && (suite->kind != SUITE_SOURCES || suite_find_cases(suite, cases, inner, error))
               ? cases
               : NULL;
}

/* Moves the cases whose first source is `path`, or is below it. Returns whether there were any. */
static bool take_cases(GPtrArray *from, const char *path, bool is_named, Collection *found)
{
    bool has_any = false;

    for (guint i = 0; i < from->len; i++) {
        const Case *test = from->pdata[i];

        if (!test || !test->sources || !files_below(test->sources[0], path))
            continue;
        if (is_named)
            g_hash_table_add(found->named, from->pdata[i]);
        g_ptr_array_add(found->cases, g_steal_pointer(&from->pdata[i]));
        has_any = true;
    }
    return has_any;
}

static bool add_file(const char *path, GHashTable *known, Collection *found, GError **error)
{
    g_autoptr(Case) bare = suite_case_for_file(path, error);

    if (!bare)
        return false;
    if (bare->sources) {
        GPtrArray *declared = enclosing_cases(bare->directory, known, error);

        if (!declared)
            return false;
        if (!g_hash_table_add(found->visited, g_strdup(bare->sources[0])) ||
            take_cases(declared, bare->sources[0], true, found))
            return true;
    }
    g_hash_table_add(found->named, bare);
    g_ptr_array_add(found->cases, g_steal_pointer(&bare));
    return true;
}

static bool add_directory(const Selection *selection, const char *path, GHashTable *known,
                          Collection *found, GError **error)
{
    g_autofree char *directory = files_resolve(path);
    const guint before = found->cases->len, suites_before = g_hash_table_size(found->visited);

    if (!suite_is_root(directory)) {
        GPtrArray *declared = enclosing_cases(directory, known, error);

        if (!declared)
            return false;
        take_cases(declared, directory, false, found);
    }
    /* What that took comes first, so it wins over the same files found bare. */
    if (!add_suite(selection, directory, found, error))
        return false;
    return found->cases->len > before || g_hash_table_size(found->visited) == suites_before ||
           fail(error, ERROR_USAGE,
                "no cases in %s: it has no C files, programs, " SUITE_FILE
                " with cases, or CMake or Meson tests",
                directory);
}

/* After a directory, a bare word names one of its cases even if a file here has that name. */
static bool is_path(const char *argument, bool follows_directory)
{
    return g_file_test(argument, G_FILE_TEST_EXISTS) &&
           (strchr(argument, '/') || case_is_source(argument) || !follows_directory ||
            g_file_test(argument, G_FILE_TEST_IS_DIR));
}

static void assign_projects(GPtrArray *cases)
{
    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    for (guint i = 0; i < cases->len; i++) {
        Case *test = cases->pdata[i];

        if (!g_hash_table_contains(roots, test->directory))
            g_hash_table_insert(roots, test->directory, files_project_of(test->directory));
        test->project = g_strdup(g_hash_table_lookup(roots, test->directory));
    }
}

bool collect(const Selection *selection, Collection *found, GError **error)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    bool has_directory = false;

    *found = (Collection){cases_new(), g_ptr_array_new_with_free_func((GDestroyNotify)build_free),
                          g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (const char *const *argument = selection->arguments; *argument; argument++) {
        g_autofree char *base = g_path_get_basename(*argument);
        g_autofree char *parent = g_path_get_dirname(*argument);
        const bool is_suite_file = suite_is_file_name(base) && suite_is_root(parent);
        const bool is_directory = is_suite_file || g_file_test(*argument, G_FILE_TEST_IS_DIR);

        if (!is_path(*argument, has_directory))
            g_ptr_array_add(found->patterns, g_strdup(*argument));
        else if (is_directory ? !add_directory(selection, is_suite_file ? parent : *argument, known,
                                               found, error)
                              : !add_file(*argument, known, found, error))
            return false;
        has_directory |= is_directory;
    }
    if (!has_directory && (found->patterns->len > 0 || !selection->arguments[0]) &&
        !add_directory(selection, ".", known, found, error)) {
        if (found->patterns->len > 0 && found->cases->len == 0)
            g_prefix_error(error, "'%s' is no file or directory, and ",
                           (char *)found->patterns->pdata[0]);
        return false;
    }
    assign_projects(found->cases);
    return true;
}

void collection_clear(Collection *found)
{
    g_ptr_array_unref(found->cases);
    g_ptr_array_unref(found->builds);
    g_hash_table_unref(found->named);
    g_ptr_array_unref(found->patterns);
    g_hash_table_unref(found->visited);
}
