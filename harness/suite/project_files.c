/* The files of a project that its tests see, as suite/project.h declares them. */
#include "suite/project.h"

#include "base/files.h"
#include "base/process.h"
#include "suite/prepare.h"

#include <string.h>
#include <sys/stat.h>

static bool is_directory(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Directories are listed too, so that empty ones exist. */
static bool walk(const char *root, const char *relative, bool (*is_left_out)(const char *path),
                 GPtrArray *paths, GError **error)
{
    g_autofree char *directory = g_build_filename(root, relative, NULL);
    g_autoptr(GPtrArray) names = files_list(directory, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);

        if (strcmp(names->pdata[i], ".git") == 0 || is_left_out(path))
            continue;
        char *inner = g_build_filename(relative, names->pdata[i], NULL);

        g_ptr_array_add(paths, inner);
        if (is_directory(path) && !walk(root, inner, is_left_out, paths, error))
            return false;
    }
    return names != NULL;
}

static bool list_with_git(const char *root, const char *relative, GPtrArray *paths, GError **error)
{
    g_autofree char *directory = g_build_filename(root, relative, NULL);
    g_autoptr(GString) listing = process_output(
        (const char *const[]){"git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false",
                              "ls-files", "-z", "--cached", "--others", "--exclude-standard", NULL},
        directory);

    if (!listing)
        return fail(error, ERROR_HARNESS, "cannot ask git which files in %s it ignores", directory);
    for (const char *name = listing->str; name < listing->str + listing->len;
         name += strlen(name) + 1) {
        g_autofree char *inner = g_build_filename(relative, name, NULL);
        g_autofree char *path = g_build_filename(root, inner, NULL);
        g_autofree char *repository = g_build_filename(path, ".git", NULL);
        struct stat status;

        if (lstat(path, &status) != 0 ||
            strcmp(name, "./") == 0) /* deleted, and not yet committed */
            continue;
        if (!S_ISDIR(status.st_mode))
            g_ptr_array_add(paths, g_steal_pointer(&inner));
        else if (g_file_test(repository, G_FILE_TEST_EXISTS) &&
                 !list_with_git(root, inner, paths, error))
            return false;
    }
    return true;
}

/* results/ is among the folders that tell git to ignore all that they hold. */
static bool is_no_source(const char *path)
{
    g_autofree char *rules_path = g_build_filename(path, ".gitignore", NULL);
    g_autofree char *rules = NULL;

    return suite_is_generated(path) ||
           (g_file_get_contents(rules_path, &rules, NULL, NULL) && strcmp(rules, "*\n") == 0);
}

GPtrArray *project_list_sources(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *work_tree = files_work_tree(directory);

    if (work_tree && !list_with_git(directory, "", paths, error))
        return NULL;
    /* A project that an enclosing repository ignores as a whole is no part of it. */
    if (paths->len == 0 && !walk(directory, "", is_no_source, paths, error))
        return NULL;
    return g_steal_pointer(&paths);
}

/* Only the build system reads these, and its logs would make every run's tree a new one. */
static bool is_build_systems(const char *path)
{
    static const char *const endings[] = {"/CMakeFiles",  "/Testing",    "/meson-private",
                                          "/meson-logs",  "/meson-info", "/.ninja_log",
                                          "/.ninja_deps", ".o",          ".o.d"};

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(path, endings[i]) && (endings[i][0] == '/' || strstr(path, ".p/")))
            return true;
    return false;
}

static bool add_tree(const char *root, GPtrArray *listed, Linker *linker, const LinkerView *view,
                     Payload *payload, GError **error)
{
    g_autoptr(GPtrArray) paths = listed;
    g_autoptr(Tree) tree = tree_new(root);

    for (guint i = 0; paths && i < paths->len; i++) {
        g_autofree char *path = g_build_filename(root, paths->pdata[i], NULL);

        if (!tree_add(tree, paths->pdata[i], path, error))
            return false;
    }
    tree_seal(tree);
    payload_add_tree(payload, tree);
    return paths && prepare_tree_libraries(linker, tree, view, payload, error);
}

static Payload *pack(const Build *build, Linker *linker, const LinkerView *view, GError **error)
{
    g_autoptr(Payload) payload = payload_new();
    g_autoptr(GPtrArray) built = g_ptr_array_new_with_free_func(g_free);

    if (build->source && !add_tree(build->source, project_list_sources(build->source, error),
                                   linker, view, payload, error))
        return NULL;
    if (!walk(build->directory, "", is_build_systems, built, error) ||
        !add_tree(build->directory, g_steal_pointer(&built), linker, view, payload, error))
        return NULL;
    return g_steal_pointer(&payload);
}

bool build_add_payload(Build *build, const Case *test, Linker *linker, Payload *payload,
                       GError **error)
{
    const char *const trees[] = {build->directory, build->source, NULL};
    const LinkerView view = {.library_path = g_environ_getenv(test->environment, "LD_LIBRARY_PATH"),
                             .directory = test->working_directory,
                             .in_trees = trees};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&build->mutex);

    if (!build->payload &&
        !(build->payload =
              pack(build, linker, &(LinkerView){.directory = build->directory, .in_trees = trees},
                   error)))
        return false;
    payload_add_all(payload, build->payload);
    /* The test's own program may find more through the test's LD_LIBRARY_PATH. */
    g_autoptr(ElfInfo) info = test->command && payload_find_path(payload, test->command[0])
                                  ? elf_info_read(test->command[0], NULL)
                                  : NULL;

    return !info || linker_add_libraries(linker, test->command[0], info, &view, payload, error);
}
