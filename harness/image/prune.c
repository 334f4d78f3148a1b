#include "image/prune.h"

#include "base/files.h"
#include "base/places.h"
#include "base/progress.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

/* An entry belongs to the lock beside it: X, X.log and X.building all to X.lock. */
static bool remove_unless_locked(const char *path, const char *owner)
{
    g_autofree char *lock_path = g_strconcat(owner, ".lock", NULL);
    g_auto(Descriptor) lock = open(lock_path, O_RDWR | O_CLOEXEC);

    return (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0) && files_remove_tree(path);
}

/* Lock files stay: removing one would let two builders each lock their own. */
static unsigned prune_directory(const char *directory, GHashTable *kept)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    unsigned removed = 0;

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
        const bool has_suffix =
            g_str_has_suffix(path, ".log") || g_str_has_suffix(path, ".building");
        g_autofree char *owner =
            g_strndup(path, has_suffix ? (size_t)(strrchr(path, '.') - path) : strlen(path));

        if (!g_str_has_suffix(path, ".lock") && !g_hash_table_contains(kept, path))
            removed += remove_unless_locked(path, owner);
    }
    return removed;
}

bool image_prune(const GPtrArray *targets, GError **error)
{
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *images = places_cache("images"), *cases = places_cache("cases");
    g_autofree char *cores = places_cache("cores"), *projects = places_cache("projects");
    g_autoptr(GPtrArray) project_names = files_list(projects, NULL);

    for (guint i = 0; i < targets->len; i++) {
        g_autoptr(Image) image = image_locate(targets->pdata[i], error);
        char *busybox = image ? image_locate_busybox(image->target, error) : NULL;

        if (!busybox)
            return false;
        g_hash_table_add(kept, busybox);
        g_hash_table_add(kept, g_strdup(image->kernel_directory));
        g_hash_table_add(kept, g_strdup(image->initramfs_directory));
    }
    const unsigned old_images = prune_directory(images, kept);
    unsigned builds = prune_directory(cases, kept);

    prune_directory(cores, kept);
    for (guint i = 0; project_names && i < project_names->len; i++) {
        g_autofree char *project = g_build_filename(projects, project_names->pdata[i], NULL);

        builds += prune_directory(project, kept);
    }
    progress_say("removed %u unused images and %u builds", old_images, builds);
    return true;
}
