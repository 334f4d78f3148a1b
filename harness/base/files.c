#include "base/files.h"

#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum {
    LOCK_RETRY_US = 50 * 1000
};

bool files_write_all(int file, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t wrote = write(file, (const char *)bytes + done, length - done);

        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool files_replace(const char *path, const char *content, gssize length, GError **error)
{
    return g_file_set_contents_full(
        path, content, length, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
        0666, error);
}

bool files_make_directory(const char *path, int mode, GError **error)
{
    return g_mkdir_with_parents(path, mode) == 0 ||
           fail_errno(error, ERROR_HARNESS, "make %s", path);
}

bool files_copy(const char *from, const char *to, GError **error)
{
    g_auto(Descriptor) source = open(from, O_RDONLY | O_CLOEXEC);
    struct stat status;
    ssize_t copied = -1;

    if (source < 0 || fstat(source, &status) != 0)
        return fail_errno(error, ERROR_HARNESS, "read %s", from);
    unlink(to);
    g_auto(Descriptor) copy =
        open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & 0777) | S_IWUSR);

    while (copy >= 0 && (copied = sendfile(copy, source, NULL, 1 << 30)) > 0)
        continue;
    return copied == 0 || fail_errno(error, ERROR_HARNESS, "write %s", to);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path) != 0 && errno != ENOENT;
}

bool files_remove_tree(const char *path)
{
    return nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

GPtrArray *files_list(const char *directory, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

    if (!entries) {
        fail_errno(error, ERROR_USAGE, "read %s", directory);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

int files_lock(const char *path, void (*on_wait)(const char *path), GError **error)
{
    g_auto(Descriptor) lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    for (; lock < 0 || flock(lock, LOCK_EX | LOCK_NB) != 0; on_wait = NULL) {
        if (lock < 0 || errno != EWOULDBLOCK) {
            fail_errno(error, ERROR_HARNESS, "lock %s", path);
            return -1;
        }
        if (!interrupt_check(error))
            return -1;
        if (on_wait)
            on_wait(path);
        g_usleep(LOCK_RETRY_US);
    }
    return g_steal_fd(&lock);
}

const char *files_below(const char *path, const char *directory)
{
    const size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    if (strncmp(path, directory, length) != 0)
        return NULL;
    return path[length] == '/' ? path + length + 1 : path[length] ? NULL : "";
}

char *files_resolve(const char *path)
{
    char resolved[PATH_MAX];

    return realpath(path, resolved) ? g_strdup(resolved) : g_canonicalize_filename(path, NULL);
}

char *files_shorten(const char *path)
{
    g_autofree char *here = files_resolve(".");
    const char *relative = files_below(path, here);

    return g_strdup(!relative ? path : *relative ? relative : ".");
}

char *files_work_tree(const char *directory)
{
    g_autofree char *repository = g_build_filename(directory, ".git", NULL);
    g_autofree char *parent = g_path_get_dirname(directory);

    if (g_file_test(repository, G_FILE_TEST_EXISTS))
        return g_strdup(directory);
    return strcmp(parent, directory) == 0 ? NULL : files_work_tree(parent);
}

char *files_project_of(const char *directory)
{
    char *work_tree = files_work_tree(directory);

    return work_tree ? work_tree : g_strdup(directory);
}
