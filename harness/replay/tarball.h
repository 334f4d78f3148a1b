/* Reads and writes the archive of a bundle with libarchive, which is loaded on first use: linked
 * in, it would add a third to the time of every `archrig exec`. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *name;
    const char *path; /* where the content is; or else */
    GBytes *bytes;
    uint32_t mode;
} TarballMember;

/* Writes a gzip-compressed tar file. It appears under its name only once it is whole. */
bool tarball_write(const char *path, const TarballMember *members, size_t count, GError **error);

/* Unpacks regular files into an empty directory, and refuses all else: links, devices, names that
 * lead outside, names that repeat, and more than these limits. */
bool tarball_unpack(const char *path, const char *directory, uint64_t most_bytes,
                    unsigned most_files, GError **error);
