/* Moves images between machines as one tar archive. docs/install.md describes the format. */
#pragma once

#include "image/image.h"

/* Builds what is missing. The file's suffix chooses the compression, as it does for tar. */
bool image_export(const GPtrArray *targets, const char *file, GError **error);

/* Puts the images of the `wanted` targets, or all with NULL, into the cache. Nothing enters it
 * unless every name and checksum is right. Returns the names of the targets. */
GPtrArray *image_import(const char *file, const GPtrArray *wanted, GError **error);
