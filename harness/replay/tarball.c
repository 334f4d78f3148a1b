#include "replay/tarball.h"

#include "base/files.h"
#include "base/interrupt.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define EACH_FUNCTION(X) \
    X(error_string) X(read_new) X(read_support_format_tar) X(read_support_filter_gzip) \
    X(read_open_fd) X(read_next_header) X(read_data) X(read_free) \
    X(write_new) X(write_set_format_gnutar) X(write_add_filter_gzip) X(write_set_options) \
    X(write_open_fd) X(write_header) X(write_data) X(write_close) X(write_free) \
    X(entry_new) X(entry_free) X(entry_set_pathname) X(entry_set_size) X(entry_set_mode) \
    X(entry_set_mtime) X(entry_pathname) X(entry_size) X(entry_filetype) X(entry_hardlink)
/* clang-format on */

#define DECLARE(name) __typeof__(archive_##name) *(name);
#define RESOLVE(name) \
    is_whole &= (tar.name = (__typeof__(tar.name))dlsym(library, "archive_" #name)) != NULL;

static struct {
    EACH_FUNCTION(DECLARE)
} tar;

typedef struct archive Archive;
typedef struct archive_entry Entry;

static bool load_library(GError **error)
{
    void *library = dlopen("libarchive.so.13", RTLD_NOW);
    bool is_whole = library != NULL;

    if (library) {
        EACH_FUNCTION(RESOLVE)
    }
    return is_whole ||
           fail(error, ERROR_HARNESS,
                "bundles need libarchive; install it with: sudo apt-get install libarchive13");
}

static const char *complaint_of(Archive *archive)
{
    return tar.error_string(archive) ? tar.error_string(archive) : "it is cut short";
}

static bool write_member(Archive *archive, const TarballMember *member, GError **error)
{
    g_autoptr(GMappedFile) file =
        member->bytes ? NULL : g_mapped_file_new(member->path, FALSE, error);

    if (!member->bytes && !file)
        return false;
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : g_bytes_ref(member->bytes);
    const size_t size = g_bytes_get_size(bytes);
    Entry *entry = tar.entry_new();

    tar.entry_set_pathname(entry, member->name);
    tar.entry_set_size(entry, (la_int64_t)size);
    tar.entry_set_mode(entry, AE_IFREG | member->mode);
    tar.entry_set_mtime(entry, time(NULL), 0);
    const bool is_written = tar.write_header(archive, entry) == ARCHIVE_OK &&
                            (size == 0 || tar.write_data(archive, g_bytes_get_data(bytes, NULL),
                                                         size) == (la_ssize_t)size);

    tar.entry_free(entry);
    return is_written || fail(error, ERROR_HARNESS, "%s", complaint_of(archive));
}

bool tarball_write(const char *path, const TarballMember *members, size_t count, GError **error)
{
    g_autofree char *aside = g_strconcat(path, ".XXXXXX", NULL);

    if (!load_library(error))
        return false;
    g_auto(Descriptor) file = g_mkstemp_full(aside, O_WRONLY | O_CLOEXEC, 0666);

    if (file < 0)
        return fail_errno(error, ERROR_USAGE, "write %s", path);
    Archive *archive = tar.write_new();
    bool is_fine = (tar.write_set_format_gnutar(archive) == ARCHIVE_OK &&
                    tar.write_add_filter_gzip(archive) == ARCHIVE_OK &&
                    tar.write_set_options(archive, "compression-level=3") == ARCHIVE_OK &&
                    tar.write_open_fd(archive, file) == ARCHIVE_OK) ||
                   fail(error, ERROR_HARNESS, "%s", complaint_of(archive));

    for (size_t i = 0; is_fine && i < count; i++)
        is_fine = write_member(archive, &members[i], error);
    is_fine = is_fine &&
              (tar.write_close(archive) == ARCHIVE_OK ||
               fail(error, ERROR_HARNESS, "%s", complaint_of(archive))) &&
              (rename(aside, path) == 0 || fail_errno(error, ERROR_USAGE, "rename it"));
    tar.write_free(archive);
    if (!is_fine) {
        unlink(aside);
        g_prefix_error(error, "cannot write %s: ", path);
    }
    return is_fine;
}

static bool unpack_file(Archive *archive, const char *name, const char *path, int64_t size,
                        GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_auto(Descriptor) file = g_mkdir_with_parents(parent, 0700) == 0
                                  ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                                  : -1;
    char block[64 << 10];
    la_ssize_t got;

    if (file < 0)
        return fail_errno(error, ERROR_USAGE, "unpack '%s'", name);
    while ((got = tar.read_data(archive, block, sizeof block)) > 0 && (size -= got) >= 0)
        if (!files_write_all(file, block, (size_t)got))
            return fail_errno(error, ERROR_HARNESS, "unpack '%s'", name);
    return got == 0 ||
           fail(error, ERROR_USAGE, "it is damaged in '%s': %s", name, complaint_of(archive));
}

static bool unpack_all(Archive *archive, const char *directory, uint64_t most_bytes,
                       unsigned most_files, GError **error)
{
    uint64_t bytes = 0;
    Entry *entry;
    int status;

    for (unsigned count = 0; (status = tar.read_next_header(archive, &entry)) == ARCHIVE_OK;
         count++) {
        const char *name = tar.entry_pathname(entry) ? tar.entry_pathname(entry) : "";
        g_autofree char *path = g_canonicalize_filename(name, directory);
        const int64_t size = tar.entry_size(entry);

        if (size < 0 || (uint64_t)size > most_bytes - bytes || count == most_files)
            return fail(error, ERROR_USAGE,
                        "it holds more than %" G_GUINT64_FORMAT " MB or %u files", most_bytes >> 20,
                        most_files);
        bytes += (uint64_t)size;
        if (!files_below(path, directory))
            return fail(error, ERROR_USAGE, "its member '%s' lies outside it", name);
        if (tar.entry_filetype(entry) == AE_IFDIR)
            continue;
        if (tar.entry_filetype(entry) != AE_IFREG || tar.entry_hardlink(entry))
            return fail(error, ERROR_USAGE, "its member '%s' is not a regular file", name);
        if (!interrupt_check(error) || !unpack_file(archive, name, path, size, error))
            return false;
    }
    return status == ARCHIVE_EOF ||
           fail(error, ERROR_USAGE, "it is damaged: %s", complaint_of(archive));
}

bool tarball_unpack(const char *path, const char *directory, uint64_t most_bytes,
                    unsigned most_files, GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return fail_errno(error, ERROR_USAGE, "read it");
    if (!load_library(error))
        return false;
    Archive *archive = tar.read_new();

    tar.read_support_format_tar(archive);
    tar.read_support_filter_gzip(archive);
    const bool is_unpacked =
        tar.read_open_fd(archive, file, 64 << 10) == ARCHIVE_OK
            ? unpack_all(archive, directory, most_bytes, most_files, error)
            : fail(error, ERROR_USAGE, "it is not a tar archive, or is damaged: %s",
                   complaint_of(archive));

    tar.read_free(archive);
    return is_unpacked;
}
