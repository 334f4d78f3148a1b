#include "guest/tree.h"

#include "base/files.h"
#include "wire/job.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MAX_ENTRIES = 100 * 1000,
    BYTES_PER_ENTRY = 2048
};

Tree *tree_new(const char *guest_path)
{
    Tree *tree = g_atomic_rc_box_new0(Tree);

    tree->guest_path = g_strdup(guest_path);
    tree->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)content_unref);
    tree->by_hash = content_index_new();
    tree->others = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return tree;
}

Tree *tree_ref(Tree *tree)
{
    return g_atomic_rc_box_acquire(tree);
}

static void clear_tree(void *data)
{
    Tree *tree = data;

    g_free(tree->guest_path);
    g_clear_pointer(&tree->list, content_unref);
    g_hash_table_unref(tree->by_hash);
    g_hash_table_unref(tree->files);
    g_hash_table_unref(tree->others);
    wire_writer_clear(&tree->entries);
}

void tree_unref(Tree *tree)
{
    g_atomic_rc_box_release_full(tree, clear_tree);
}

static bool has_entry(const Tree *tree, const char *relative)
{
    return !*relative || strcmp(relative, ".") == 0 ||
           g_hash_table_contains(tree->others, relative) ||
           g_hash_table_contains(tree->files, relative);
}

static void begin_entry(Tree *tree, WireEntryKind kind, const char *relative)
{
    g_autofree char *parent = g_path_get_dirname(relative);

    if (!has_entry(tree, parent))
        begin_entry(tree, WIRE_ENTRY_DIRECTORY, parent);
    if (kind != WIRE_ENTRY_FILE)
        g_hash_table_add(tree->others, g_strdup(relative));
    wire_put_u32(&tree->entries, kind);
    wire_put_string(&tree->entries, relative);
}

bool tree_add(Tree *tree, const char *relative, const char *host_path, GError **error)
{
    struct stat status;

    if (has_entry(tree, relative))
        return true;
    if (g_hash_table_size(tree->files) + g_hash_table_size(tree->others) >= MAX_ENTRIES)
        return fail(error, ERROR_USAGE, "more than %d files for a guest, at %s", MAX_ENTRIES,
                    host_path);
    if (lstat(host_path, &status) != 0)
        return fail_errno(error, ERROR_USAGE, "read %s", host_path);
    if (S_ISDIR(status.st_mode)) {
        begin_entry(tree, WIRE_ENTRY_DIRECTORY, relative);
    } else if (S_ISLNK(status.st_mode)) {
        g_autofree char *target = g_file_read_link(host_path, error);

        if (!target)
            return false;
        begin_entry(tree, WIRE_ENTRY_LINK, relative);
        wire_put_string(&tree->entries, target);
    } else if (S_ISREG(status.st_mode)) {
        Content *content = content_from_file(host_path, relative, error);

        if (!content)
            return false;
        begin_entry(tree, WIRE_ENTRY_FILE, relative);
        wire_put_hash(&tree->entries, &content->hash);
        g_hash_table_insert(tree->files, g_strdup(relative), content);
        g_hash_table_insert(tree->by_hash, &content->hash, content);
    }
    return true;
}

bool tree_add_all(Tree *tree, const char *relative, const char *host_path, GError **error)
{
    struct stat status;

    if (!tree_add(tree, relative, host_path, error))
        return false;
    if (lstat(host_path, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    g_autoptr(GPtrArray) names = files_list(host_path, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(relative, names->pdata[i], NULL);
        g_autofree char *host_inner = g_build_filename(host_path, names->pdata[i], NULL);

        if (strcmp(names->pdata[i], ".git") != 0 && !tree_add_all(tree, inner, host_inner, error))
            return false;
    }
    return names != NULL;
}

void tree_seal(Tree *tree)
{
    g_autoptr(GBytes) bytes = g_bytes_new(tree->entries.data, tree->entries.length);

    wire_writer_clear(&tree->entries);
    tree->list = content_from_bytes(bytes);
    g_hash_table_insert(tree->by_hash, &tree->list->hash, tree->list);
}

uint64_t tree_footprint(const Tree *tree, unsigned page_size)
{
    uint64_t bytes = (uint64_t)g_hash_table_size(tree->others) * BYTES_PER_ENTRY;
    GHashTableIter entries;
    void *content;

    g_hash_table_iter_init(&entries, tree->files);
    while (g_hash_table_iter_next(&entries, NULL, &content))
        bytes += (((const Content *)content)->size + page_size - 1) / page_size * page_size +
                 BYTES_PER_ENTRY;
    return bytes;
}
