/* What export and import share. */
#pragma once

#include "base/error.h"

enum {
    ARCHIVE_FORMAT = 1
};

#define ARCHIVE_MANIFEST "manifest.json"

/* Runs tar in `directory` with the NULL-terminated `options`, and then the `members`. */
bool archive_run_tar(const char *directory, const char *const *options, const GPtrArray *members,
                     GError **error);

/* In hexadecimal. Fails unless the path itself is a regular file. */
char *archive_sha256(const char *path, GError **error);
