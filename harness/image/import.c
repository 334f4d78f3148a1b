#include "image/transfer.h"

#include "base/files.h"
#include "base/json.h"
#include "base/places.h"
#include "image/archive.h"
#include "image/recipe.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MEMBER_PATTERN \
    "^(kernel|initramfs|busybox)-[\\w.+-]+-[0-9a-f]{16}(-imported)?/[a-z][a-z.]*\\z"

enum {
    MAX_MANIFEST_SIZE = 1 << 20
};

/* Only members that we name are unpacked, so no other can place a file or a link. */
static bool unpack(const char *archive, const char *stage, const GPtrArray *members, GError **error)
{
    const char *const options[] = {
        "--extract", "--touch", "--no-same-owner", "--no-same-permissions", "--file",
        archive,     NULL};

    return archive_run_tar(stage, options, members, error);
}

static Json *read_manifest(const char *archive, const char *stage, GError **error)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(stage, ARCHIVE_MANIFEST, NULL);
    struct stat status;

    g_ptr_array_add(members, g_strdup(ARCHIVE_MANIFEST));
    if (!unpack(archive, stage, members, error))
        return NULL;
    const bool is_sane =
        lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_MANIFEST_SIZE;
    g_autoptr(Json) manifest = is_sane ? json_load(path, NULL) : NULL;

    unlink(path);
    if (manifest && json_get_integer(manifest, "format") != ARCHIVE_FORMAT)
        fail(error, ERROR_USAGE, "it is not in format %d; a newer archrig may read it",
             ARCHIVE_FORMAT);
    else if (!json_object_is_type(json_get(manifest, "targets"), json_type_object))
        fail(error, ERROR_USAGE, "its " ARCHIVE_MANIFEST " is damaged");
    else
        return g_steal_pointer(&manifest);
    return NULL;
}

static GPtrArray *choose_targets(const Json *listed, const GPtrArray *wanted)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; wanted && i < wanted->len; i++)
        g_ptr_array_add(names, g_strdup(((const Target *)wanted->pdata[i])->name));
    if (wanted)
        return names;
    json_object_object_foreach(listed, name, files)
    {
        (void)files;
        g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

/* Adds the target's files to `members`, and their checksums to `checksums`. */
static bool list_members(const Json *listed, const char *target, GPtrArray *members,
                         Json *checksums, GError **error)
{
    const Json *files = json_get(listed, target);

    if (!json_object_is_type(files, json_type_object) || json_object_object_length(files) == 0)
        return fail(error, ERROR_USAGE, "it has no images for %s", target);
    json_object_object_foreach(files, member, checksum)
    {
        if (!g_regex_match_simple(MEMBER_PATTERN, member, G_REGEX_RAW, 0))
            return fail(error, ERROR_USAGE, "'%s' is not the name of an image's file", member);
        if (!json_object_object_get_ex(checksums, member, NULL))
            g_ptr_array_add(members, g_strdup(member));
        json_set(checksums, member, json_object_get(checksum));
    }
    return true;
}

static bool verify(const char *stage, const GPtrArray *members, const Json *checksums,
                   GError **error)
{
    for (guint i = 0; i < members->len; i++) {
        const char *member = members->pdata[i];
        g_autofree char *path = g_build_filename(stage, member, NULL);
        g_autofree char *actual = archive_sha256(path, error);

        if (!actual)
            return false;
        if (!json_has_text(checksums, member, actual))
            return fail(error, ERROR_USAGE, "%s does not match its checksum", member);
    }
    return true;
}

/* A sound directory that is there already stays, since guests may be using it. */
static bool adopt_all(const char *stage, const char *images, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(stage, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *from = g_build_filename(stage, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(images, names->pdata[i], NULL);

        if (!recipe_discard_damaged(to, error))
            return false;
        if (rename(from, to) != 0 && errno != ENOTEMPTY && errno != EEXIST)
            return fail_errno(error, ERROR_HARNESS, "make %s", to);
    }
    return names != NULL;
}

static GPtrArray *import_through(const char *stage, const char *images, const char *archive,
                                 const GPtrArray *wanted, GError **error)
{
    g_autoptr(Json) manifest = read_manifest(archive, stage, error);

    if (!manifest)
        return NULL;
    const Json *listed = json_get(manifest, "targets");
    g_autoptr(GPtrArray) names = choose_targets(listed, wanted);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Json) checksums = json_object_new_object();

    for (guint i = 0; i < names->len; i++)
        if (!list_members(listed, names->pdata[i], members, checksums, error))
            return NULL;
    if (members->len == 0) {
        fail(error, ERROR_USAGE, "it has no images");
        return NULL;
    }
    return unpack(archive, stage, members, error) && verify(stage, members, checksums, error) &&
                   adopt_all(stage, images, error)
               ? g_steal_pointer(&names)
               : NULL;
}

GPtrArray *image_import(const char *file, const GPtrArray *wanted, GError **error)
{
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
        fail(error, ERROR_USAGE, "cannot import %s: there is no such file", file);
        return NULL;
    }
    g_autofree char *images = places_cache_directory("images", error);
    g_autofree char *lock_path = places_cache("images/import.lock");
    g_autofree char *stage = places_cache("images/import.building");
    g_autofree char *archive = files_resolve(file);
    g_auto(Descriptor) lock = images ? files_lock(lock_path, NULL, error) : -1;

    if (lock < 0)
        return NULL;
    files_remove_tree(stage);
    GPtrArray *names = files_make_directory(stage, 0700, error)
                           ? import_through(stage, images, archive, wanted, error)
                           : NULL;

    files_remove_tree(stage);
    g_prefix_error(error, "cannot import %s: ", file);
    return names;
}
