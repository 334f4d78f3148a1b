/* A directory in the image cache that one script of images/ makes, named after its inputs.
 *
 * It is built aside and renamed into place under a lock, so it is there whole or not at all,
 * whoever else builds and whenever the build is interrupted. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *directory; /* the result, in the cache */
    const char *title;     /* "the ppc32 kernel" */
    const char *script;    /* in images/; it gets the output directory, then `arguments` */
    const char *const *arguments;
} Recipe;

/* Builds it, showing progress, unless it is there. */
bool recipe_make(const Recipe *recipe, GError **error);

/* Records the checksums of the files in a directory that is about to enter the cache. */
bool recipe_seal(const char *directory, GError **error);

/* Whether all its files are as they were built. */
bool recipe_is_intact(const char *directory);

/* Takes it out of the cache, if it is not intact. */
bool recipe_discard_damaged(const char *directory, GError **error);
