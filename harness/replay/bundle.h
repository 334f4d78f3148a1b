/* A bundle: one archive that holds a specimen and its recorded outcome.
 * docs/reproducing.md describes the format. */
#pragma once

#include "replay/specimen.h"

enum {
    BUNDLE_FORMAT = 1,
    BUNDLE_MAX_FILES = 200 * 1000
};

#define BUNDLE_MAX_BYTES (UINT64_C(2) << 30)
#define BUNDLE_MANIFEST "manifest.json"
#define BUNDLE_SOURCES "sources"

/* Fails early if a bundle could not be written there. NULL is always fine. */
bool bundle_check_path(const char *path, GError **error);

/* A name in the working directory that is not taken. */
char *bundle_choose_path(const Cell *cell);

/* `result` is that of the specimen's last try, or of a run if the bundle is not `is_exact`.
 * Lists the bundle's files on stderr. */
bool bundle_write(const char *path, const Specimen *specimen, const Json *result,
                  const char *results_directory, bool is_exact, GError **error);

/* A bundle that has been unpacked and checked. It may be a stranger's. */
typedef struct {
    char *directory;
    Json *manifest;
    Case *test;
    Cell cell;
    Image *image;
    char *source_root;
    Specimen *specimen;
} Bundle;

/* Unpacks it into `directory`, which is empty and has no link in its path. */
Bundle *bundle_open(const char *path, const char *directory, GError **error);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* Fills in all but the files, from `manifest` alone, which it trusts in nothing. */
bool bundle_read_settings(Bundle *bundle, GError **error);
