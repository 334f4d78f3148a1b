#include "base/places.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static char *program_directory(void)
{
    g_autofree char *program = files_resolve("/proc/self/exe");

    return g_path_get_dirname(program);
}

static void *find_data(void *unused)
{
    g_autofree char *directory = program_directory();
    g_autofree char *installed = g_canonicalize_filename("../share/archrig", directory);

    (void)unused;
    if (g_file_test(installed, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&installed);
    return g_path_get_dirname(directory); /* build/archrig in a checkout */
}

char *places_data(const char *relative)
{
    static GOnce root = G_ONCE_INIT;

    return g_build_filename(g_once(&root, find_data, NULL), relative, NULL);
}

char *places_module(const char *name)
{
    g_autofree char *directory = program_directory();
    g_autofree char *installed = g_canonicalize_filename("../lib/archrig", directory);

    return g_build_filename(g_file_test(installed, G_FILE_TEST_IS_DIR) ? installed : directory,
                            name, NULL);
}

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

char *places_cache(const char *relative)
{
    const char *chosen = setting("ARCHRIG_CACHE");
    g_autofree char *usual =
        chosen ? NULL : g_build_filename(g_get_user_cache_dir(), "archrig", NULL);
    g_autofree char *root = g_canonicalize_filename(chosen ? chosen : usual, NULL);

    return g_build_filename(root, relative, NULL);
}

char *places_cache_directory(const char *relative, GError **error)
{
    g_autofree char *path = places_cache(relative);

    if (g_mkdir_with_parents(path, 0700) != 0) {
        fail_errno(error, ERROR_HARNESS, "make %s (ARCHRIG_CACHE chooses another place)", path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

static void *find_runtime(void *unused)
{
    const char *session = setting("XDG_RUNTIME_DIR");
    struct stat status;
    /* After su or sudo the variable may still name the other user's directory. */
    g_autofree char *path = session && stat(session, &status) == 0 && status.st_uid == geteuid()
                                ? g_build_filename(session, "archrig", NULL)
                                : g_strdup_printf("%s/archrig-%u", g_get_tmp_dir(), geteuid());

    (void)unused;
    return g_canonicalize_filename(path, NULL);
}

const char *places_runtime(void)
{
    static GOnce path = G_ONCE_INIT;

    return g_once(&path, find_runtime, NULL);
}

int places_open_runtime(bool create, GError **error)
{
    const char *path = places_runtime();
    g_auto(Descriptor) directory = -1;
    struct stat status;

    /* The last keeper to end removes it, perhaps just after we have made it. */
    while ((directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0 &&
           errno == ENOENT && create)
        if (mkdir(path, 0700) != 0 && errno != EEXIST) {
            fail_errno(error, ERROR_HARNESS, "make %s (XDG_RUNTIME_DIR chooses another place)",
                       path);
            return -1;
        }
    if (directory < 0 || fstat(directory, &status) != 0) {
        fail_errno(error, ERROR_HARNESS, "open %s", path);
        return -1;
    }
    if (status.st_uid != geteuid() || (status.st_mode & 077)) {
        fail(error, ERROR_HARNESS,
             "%s is open to other users; remove it, or set XDG_RUNTIME_DIR to a private directory",
             path);
        return -1;
    }
    return g_steal_fd(&directory);
}
