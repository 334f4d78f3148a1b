#include "image/transfer.h"

#include "base/files.h"
#include "base/json.h"
#include "base/temporary.h"
#include "image/archive.h"
#include "image/recipe.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *stage; /* holds a link to each directory, under its name in the archive */
    GPtrArray *members;
} Export;

static bool add_directory(Export *export, const char *directory, const char *name, Json *checksums,
                          GError **error)
{
    g_autofree char *link = g_build_filename(export->stage, name, NULL);
    const bool is_shared = g_file_test(link, G_FILE_TEST_EXISTS);

    if (!recipe_is_intact(directory))
        return fail(error, ERROR_HARNESS, "%s is damaged; remove it to have it made again",
                    directory);
    if (!is_shared && symlink(directory, link) != 0)
        return fail_errno(error, ERROR_HARNESS, "make %s", link);
    g_autoptr(GPtrArray) files = files_list(directory, error);

    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *path = g_build_filename(directory, files->pdata[i], NULL);
        g_autofree char *member = g_build_filename(name, files->pdata[i], NULL);
        g_autofree char *checksum = archive_sha256(path, error);

        if (!checksum)
            return false;
        json_set_text(checksums, member, checksum);
        if (!is_shared)
            g_ptr_array_add(export->members, g_steal_pointer(&member));
    }
    return files != NULL;
}

/* BusyBox goes along, so that a newer archrig can rebuild its agent without the network. */
static bool add_target(Export *export, const Target *target, Json *checksums, GError **error)
{
    g_autoptr(Image) image = image_locate(target, error);
    g_autofree char *busybox = image ? image_locate_busybox(target, error) : NULL;

    if (!busybox || !image_ensure(image, error))
        return false;
    g_autofree char *kernel = g_path_get_basename(image->kernel_directory);
    g_autofree char *initramfs_name = g_path_get_basename(image->initramfs_directory);
    g_autofree char *busybox_name = g_path_get_basename(busybox);
    g_autofree char *kernel_name =
        g_strdup_printf("%.*s-imported", (int)(strrchr(kernel, '-') - kernel), kernel);

    return add_directory(export, image->kernel_directory, kernel_name, checksums, error) &&
           add_directory(export, image->initramfs_directory, initramfs_name, checksums, error) &&
           (!g_file_test(busybox, G_FILE_TEST_IS_DIR) ||
            add_directory(export, busybox, busybox_name, checksums, error));
}

static bool export_through(const char *stage, const GPtrArray *targets, const char *file,
                           GError **error)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Json) manifest = json_object_new_object();
    g_autofree char *manifest_path = g_build_filename(stage, ARCHIVE_MANIFEST, NULL);
    g_autofree char *name = g_path_get_basename(file);
    g_autofree char *aside = g_strconcat(stage, "/new-", name, NULL);
    Export export = {stage, members};

    json_set_integer(manifest, "format", ARCHIVE_FORMAT);
    json_set_text(manifest, "archrig", ARCHRIG_VERSION);
    Json *listed = json_set(manifest, "targets", json_object_new_object());

    g_ptr_array_add(members, g_strdup(ARCHIVE_MANIFEST));
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];

        if (!add_target(&export, target, json_set(listed, target->name, json_object_new_object()),
                        error))
            return false;
    }
    const char *const options[] = {"--create",
                                   "--auto-compress",
                                   "--hard-dereference",
                                   "--numeric-owner",
                                   "--owner=0",
                                   "--group=0",
                                   "--mtime=@0",
                                   "--file",
                                   aside,
                                   NULL};

    return files_replace(manifest_path, json_pretty(manifest), -1, error) &&
           archive_run_tar(stage, options, members, error) &&
           (rename(aside, file) == 0 || fail_errno(error, ERROR_USAGE, "write %s", file));
}

bool image_export(const GPtrArray *targets, const char *file, GError **error)
{
    g_autofree char *absolute = files_resolve(file);
    g_autofree char *parent = g_path_get_dirname(absolute);

    if (g_file_test(file, G_FILE_TEST_EXISTS) && !g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_USAGE, "%s is not a regular file", file);
    g_autoptr(Temporary) stage = temporary_new(parent, ".archrig-export-XXXXXX");

    return stage ? export_through(stage->path, targets, absolute, error)
                 : fail_errno(error, ERROR_USAGE, "write %s", file);
}
