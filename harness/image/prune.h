/* Frees the cache of what is out of date or can be made again quickly. */
#pragma once

#include "image/image.h"

/* Keeps the images of these targets, and whatever another archrig has locked. */
bool image_prune(const GPtrArray *targets, GError **error);
