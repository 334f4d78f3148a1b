#include "guest/content.h"

#include <string.h>
#include <sys/stat.h>

G_STATIC_ASSERT(sizeof(Hash) == sizeof(WireHash));

enum {
    SETTLED_SECONDS = 3
};

static void settle_hash(Content *content, const Hasher *hasher)
{
    const Hash hash = hasher_digest(hasher);

    memcpy(content->hash.bytes, hash.bytes, sizeof hash.bytes);
}

Content *content_from_file(const char *path, const char *salt, GError **error)
{
    g_autoptr(Content) content = g_atomic_rc_box_new0(Content);
    struct stat status;

    if (stat(path, &status) != 0) {
        fail_errno(error, ERROR_USAGE, "read %s", path);
        return NULL;
    }
    /* Without a salt it is a program or a library, whose mode an archive may have lost. */
    content->mode = !salt || (status.st_mode & 0111) ? 0755 : 0644;
    content->path = g_strdup(path);
    content->salt = g_strdup(salt);
    g_autoptr(Hasher) hasher = content_hasher(content);

    if (!hasher_add_file(hasher, path, &content->size, error))
        return NULL;
    settle_hash(content, hasher);
    return g_steal_pointer(&content);
}

static Hash hash_inode(const struct stat *status)
{
    g_autoptr(Hasher) hasher = hasher_new();
    const int64_t identity[] = {(int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
                                status->st_ctim.tv_sec, status->st_ctim.tv_nsec};

    hasher_add(hasher, identity, sizeof identity);
    return hasher_digest(hasher);
}

Content *content_from_system_file(const char *path, GError **error)
{
    struct stat status;

    /* A second change within one tick of the file system's clock would not show. */
    if (stat(path, &status) != 0 || status.st_ctime > time(NULL) - SETTLED_SECONDS)
        return content_from_file(path, NULL, error);
    Content *content = g_atomic_rc_box_new0(Content);

    *content = (Content){.size = (uint64_t)status.st_size,
                         .mode = 0755,
                         .path = g_strdup(path),
                         .is_named_by_inode = true};
    memcpy(content->hash.bytes, hash_inode(&status).bytes, sizeof content->hash.bytes);
    return content;
}

Content *content_from_bytes(GBytes *bytes)
{
    Content *content = g_atomic_rc_box_new0(Content);

    *content =
        (Content){.size = g_bytes_get_size(bytes), .mode = 0644, .bytes = g_bytes_ref(bytes)};
    g_autoptr(Hasher) hasher = content_hasher(content);

    hasher_add(hasher, g_bytes_get_data(bytes, NULL), content->size);
    settle_hash(content, hasher);
    return content;
}

Content *content_ref(Content *content)
{
    return g_atomic_rc_box_acquire(content);
}

static void clear_content(void *data)
{
    Content *content = data;

    g_free(content->path);
    g_free(content->salt);
    g_clear_pointer(&content->bytes, g_bytes_unref);
}

void content_unref(Content *content)
{
    g_atomic_rc_box_release_full(content, clear_content);
}

Hasher *content_hasher(const Content *content)
{
    Hasher *hasher = hasher_new();

    hasher_add(hasher, &content->mode, sizeof content->mode);
    hasher_add_string(hasher, content->salt ? content->salt : "");
    return hasher;
}

bool content_matches(const Content *content, const Hasher *hasher)
{
    struct stat status;

    if (content->is_named_by_inode && stat(content->path, &status) != 0)
        return false;
    const Hash hash = content->is_named_by_inode ? hash_inode(&status) : hasher_digest(hasher);

    return memcmp(content->hash.bytes, hash.bytes, sizeof hash.bytes) == 0;
}

static guint hash_of_hash(const void *hash)
{
    guint start;

    memcpy(&start, hash, sizeof start);
    return start;
}

static gboolean hashes_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(WireHash)) == 0;
}

GHashTable *content_index_new(void)
{
    return g_hash_table_new(hash_of_hash, hashes_equal);
}
