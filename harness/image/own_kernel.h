/* A kernel of the user's: an image, or a source tree. */
#pragma once

#include "base/hash.h"
#include "target/target.h"

/* Adds what tells it from any other, and from itself once it has changed. */
bool own_kernel_identify(const Target *target, const char *path, Hasher *hasher, GError **error);
