/* A file's content, as the guest's store knows it: by hash. */
#pragma once

#include "base/hash.h"
#include "wire/protocol.h"

/* Counted references. The bytes are in the file at `path`, or else in `bytes`. */
typedef struct {
    WireHash hash;
    uint64_t size;
    uint32_t mode;
    char *path;
    GBytes *bytes;
    char *salt;
    bool is_named_by_inode;
} Content;

/* Files with different salts are different files in the guest, even if their bytes are equal. */
Content *content_from_file(const char *path, const char *salt, GError **error);
Content *content_from_bytes(GBytes *bytes);

/* For a file that only a package manager writes. It is named by its inode and the time of its last
 * change, and so need not be read, unless that change was a moment ago. */
Content *content_from_system_file(const char *path, GError **error);

Content *content_ref(Content *content);
void content_unref(Content *content);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Content, content_unref)

/* A hasher that gives the content's hash once it has been fed the bytes. */
Hasher *content_hasher(const Content *content);
bool content_matches(const Content *content, const Hasher *hasher);

/* WireHash to Content, holding no references. */
GHashTable *content_index_new(void);
