/* A project that a command builds, such as Make's or Autotools'. It builds in a copy of the
 * sources, since few such projects can build for several targets in one tree. */
#include "suite/project.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "suite/toolchain.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define COPIES_FILE ".archrig-copies"

/* What an earlier build for the host left among the sources would pass for up to date. */
static bool is_build_product(const char *path, const struct stat *status)
{
    return g_regex_match_simple("\\.(o|a|lo|la|so(\\.\\d+)*)$|/config\\.(status|cache)$", path,
                                G_REGEX_RAW, 0) ||
           (S_ISREG(status->st_mode) && (status->st_mode & 0111) && elf_has_magic(path));
}

/* A first copy keeps its time, or Autotools would regenerate everything; a changed one is new. */
static bool copy_source(const char *from, const struct stat *status, const char *to, bool is_first,
                        GError **error)
{
    g_autofree char *parent = g_path_get_dirname(to);
    g_autofree char *link = S_ISLNK(status->st_mode) ? g_file_read_link(from, NULL) : NULL;

    if (!files_make_directory(S_ISDIR(status->st_mode) ? to : parent, 0777, error))
        return false;
    if (link)
        return (files_remove_tree(to) && symlink(link, to) == 0) ||
               fail_errno(error, ERROR_HARNESS, "make %s", to);
    if (S_ISREG(status->st_mode) && !files_copy(from, to, error))
        return false;
    if (is_first)
        utimensat(AT_FDCWD, to, (const struct timespec[]){status->st_atim, status->st_mtim}, 0);
    return true;
}

static char *fingerprint(const char *path, const struct stat *status)
{
    g_autoptr(Hasher) hasher = hasher_new();
    g_autofree char *link = g_file_read_link(path, NULL);

    hasher_add(hasher, &status->st_mode, sizeof status->st_mode);
    if (link)
        hasher_add_string(hasher, link);
    else if (S_ISREG(status->st_mode))
        hasher_add_file(hasher, path, NULL, NULL);
    return hasher_name(hasher);
}

/* `before` and `now` map each copied file to its fingerprint. */
static bool update_copy(const Suite *suite, const Build *build, Json *before, Json *now,
                        GError **error)
{
    g_autoptr(GPtrArray) sources = project_list_sources(suite->directory, error);

    for (guint i = 0; sources && i < sources->len; i++) {
        const char *relative = sources->pdata[i];
        g_autofree char *from = g_build_filename(suite->directory, relative, NULL);
        g_autofree char *to = g_build_filename(build->directory, relative, NULL);
        struct stat status;

        if (lstat(from, &status) != 0 || is_build_product(from, &status))
            continue;
        g_autofree char *digits = fingerprint(from, &status);

        json_set_text(now, relative, digits);
        if (!json_has_text(before, relative, digits) &&
            !copy_source(from, &status, to, !before, error))
            return false;
    }
    if (sources && before) {
        json_object_object_foreach(before, relative, unused)
        {
            g_autofree char *gone = g_build_filename(build->directory, relative, NULL);

            (void)unused;
            if (!json_get(now, relative))
                unlink(gone);
        }
    }
    return sources != NULL;
}

static bool build_copy(const Suite *suite, const Build *build, unsigned jobs, GError **error)
{
    g_auto(GStrv) tools = toolchain_environment(build->target);
    g_autofree char *tool_list = g_strjoinv("\n", tools);
    g_autofree char *settings = g_strconcat(tool_list, "\n", suite->build_command, NULL);
    g_autofree char *parallel = g_strdup_printf("-j%u", jobs);
    g_autofree char *list = g_build_filename(build->directory, COPIES_FILE, NULL);
    g_autofree char *done = g_strconcat(list, "-built", NULL);

    if (build_needs_configuring(build, settings) && !build_note_configured(build, settings, error))
        return false;
    g_autoptr(Json) before = json_load(list, NULL);
    g_autoptr(Json) now = json_object_new_object();
    const bool was_built = unlink(done) == 0;

    if (!update_copy(suite, build, before, now, error) ||
        !files_replace(list, json_line(now), -1, error))
        return false;
    tools = g_environ_setenv(tools, "MAKEFLAGS", parallel, TRUE);
    return ((was_built && json_object_equal(before, now)) ||
            build_run(build, (const char *const[]){"sh", "-ec", suite->build_command, NULL},
                      (const char *const *)tools, error)) &&
           files_replace(done, "", 0, error);
}

bool import_command(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                    GError **error)
{
    g_auto(GStrv) programs = g_strdupv(suite->programs);

    if (!build_copy(suite, build, jobs, error))
        return false;
    if (programs && !case_expand_paths(build->directory, &programs, error)) {
        g_prefix_error(error, "%s: programs: after the build for %s, ", suite->config->path,
                       build->target->name);
        return false;
    }
    const guint known = cases->len;

    for (GStrv path = programs; path && *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_IS_REGULAR) ||
            !g_file_test(*path, G_FILE_TEST_IS_EXECUTABLE))
            continue; /* such as the sources that a glob also matches */
        Case *test = suite_new_case(suite, strrchr(*path, '/') + 1, error);

        if (!test)
            return false;
        g_ptr_array_add(cases, test);
        import_set_command(test, build, (const char *const[]){*path, NULL});
    }
    return !programs || cases->len > known ||
           fail(error, ERROR_USAGE,
                "%s: programs: after the build for %s, none of those files is executable",
                suite->config->path, build->target->name);
}
