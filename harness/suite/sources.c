/* Finds the cases of a suite of bare sources, as suite/suite.h declares it. */
#include "suite/suite.h"

#include "base/files.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    GPtrArray *sources, *programs, *inner;
} Found;

static char *stem_of(const char *path)
{
    char *name = g_path_get_basename(path);

    if (case_is_source(name))
        *strrchr(name, '.') = '\0';
    return name;
}

static void give_file(Case *test, const char *path)
{
    if (test->sources || test->program)
        return;
    if (case_is_source(path)) {
        test->sources = g_new0(char *, 2);
        test->sources[0] = g_strdup(path);
    } else {
        test->program = g_strdup(path);
    }
    g_strfreev(test->selector);
    test->selector = g_new0(char *, 2);
    test->selector[0] = files_shorten(path);
}

Case *suite_case_for_file(const char *path, GError **error)
{
    g_autofree char *given = g_path_get_dirname(path);
    g_autofree char *directory = files_resolve(given);
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *full = g_build_filename(directory, base, NULL);
    g_autofree char *name = stem_of(path);

    if (!case_is_source(path) && !elf_has_magic(path)) {
        if (access(path, R_OK) != 0)
            fail_errno(error, ERROR_USAGE, "read %s", path);
        else
            fail(error, ERROR_USAGE,
                 "%s is not a C or C++ source or an ELF program; a script needs a "
                 "'command' in " SUITE_FILE,
                 path);
        return NULL;
    }
    Case *test = case_new(name, directory);

    give_file(test, full);
    return test;
}

static bool is_program(const char *path, const struct stat *status)
{
    return (status->st_mode & 0111) && !strstr(strrchr(path, '/'), ".so") && elf_has_magic(path);
}

bool suite_is_generated(const char *directory)
{
    static const char *const marks[] = {"plan.json", "CMakeCache.txt", "meson-private"};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *path = g_build_filename(directory, marks[i], NULL);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static bool search(const char *directory, const Found *found, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(directory, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
        struct stat status;

        if (g_str_has_prefix(names->pdata[i], ".") || stat(path, &status) != 0)
            continue;
        if (!S_ISDIR(status.st_mode)) {
            if (case_is_source(path))
                g_ptr_array_add(found->sources, g_steal_pointer(&path));
            else if (is_program(path, &status))
                g_ptr_array_add(found->programs, g_steal_pointer(&path));
        } else if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) || suite_is_generated(path)) {
            continue;
        } else if (suite_is_root(path)) {
            g_ptr_array_add(found->inner, g_steal_pointer(&path));
        } else if (!search(path, found, error)) {
            return false;
        }
    }
    return names != NULL;
}

static void note_inputs(const Case *test, GHashTable *used)
{
    for (GStrv path = test->sources; path && *path; path++)
        g_hash_table_add(used, *path);
    for (GStrv path = test->files; path && *path; path++)
        g_hash_table_add(used, *path);
    if (test->program)
        g_hash_table_add(used, test->program);
    for (guint i = 0; i < test->libraries->len; i++)
        for (GStrv path = ((CaseLibrary *)test->libraries->pdata[i])->sources; *path; path++)
            g_hash_table_add(used, *path);
}

/* A file is no case of its own if another is built from it, or takes it as data. */
static bool is_used(const char *path, GHashTable *used)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return g_hash_table_contains(used, path) ||
           (strcmp(parent, path) != 0 && is_used(parent, used));
}

bool suite_find_cases(const Suite *suite, GPtrArray *cases, GPtrArray *inner, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);

    if (!suite->suites && !search(suite->directory, &(Found){sources, programs, inner}, error))
        return false;
    g_autoptr(Case) defaults = suite_new_case(suite, "", NULL);

    if (defaults &&
        (defaults->sources || defaults->program)) /* the entries are then all there is */
        g_ptr_array_set_size(sources, 0);
    /* Programs beside sources were most likely built from them, for the host. */
    const GPtrArray *files = sources->len > 0 || suite->config ? sources : programs;

    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = stem_of(files->pdata[i]);
        Case *test = suite_new_case(suite, name, error);

        if (!test)
            return false;
        g_ptr_array_add(own, test);
        if (!suite_apply_entries(suite, test, error))
            return false;
    }
    if (!suite_add_declared(suite, own, error))
        return false;
    for (guint i = 0; i < own->len; i++)
        note_inputs(own->pdata[i], used);
    g_hash_table_remove(used, suite->directory);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    for (guint i = 0; i < own->len; i++) {
        Case *test = own->pdata[i];

        if (i >= files->len || test->sources || test->program || !is_used(files->pdata[i], used))
            g_ptr_array_add(kept, test);
        if (i < files->len)
            give_file(test, files->pdata[i]);
    }
    if (!suite_check_entries(suite, kept, error))
        return false;
    for (guint i = 0, next = 0; i < own->len; i++)
        if (next < kept->len && own->pdata[i] == kept->pdata[next]) {
            g_ptr_array_add(cases, kept->pdata[next++]);
            own->pdata[i] = NULL;
        }
    return true;
}
