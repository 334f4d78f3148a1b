#include "image/archive.h"

#include "base/files.h"
#include "base/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

bool archive_run_tar(const char *directory, const char *const *options, const GPtrArray *members,
                     GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) output = g_string_new(NULL);
    bool succeeded = false;

    /* Without --force-local, a colon in the file's name would mean another host. */
    g_strv_builder_add_many(builder, "tar", "--force-local", "--no-recursion", NULL);
    for (; *options; options++)
        g_strv_builder_add(builder, *options);
    for (guint i = 0; i < members->len; i++)
        g_strv_builder_add(builder, members->pdata[i]);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    const Process tar = {.arguments = (const char *const *)arguments,
                         .directory = directory,
                         .environment = (const char *const[]){"TAR_OPTIONS=", NULL}};

    if (!process_run(&tar, output, &succeeded, error))
        return false;
    const char *complaint = g_strstrip(output->str);

    return succeeded || fail(error, ERROR_USAGE, "%.*s", (int)strcspn(complaint, "\n"), complaint);
}

char *archive_sha256(const char *path, GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    g_autofree char *name = g_path_get_basename(path);
    struct stat status;

    if (file < 0 || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail(error, ERROR_USAGE, "'%s' is not a regular file", name);
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, error);
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;

    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}
