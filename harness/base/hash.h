/* Names for content. XXH3 is fast enough to read every program anew for every job; it tells
 * files apart but is no defence against someone who forges them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint8_t bytes[16];
} Hash;

typedef struct XXH3_state_s Hasher;

Hasher *hasher_new(void);
void hasher_free(Hasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hasher, hasher_free)

void hasher_add(Hasher *hasher, const void *bytes, size_t length);

/* With its NUL, so that neighbours cannot run together. */
void hasher_add_string(Hasher *hasher, const char *text);

/* `size` may be NULL. */
bool hasher_add_file(Hasher *hasher, const char *path, uint64_t *size, GError **error);

Hash hasher_digest(const Hasher *hasher);

/* Sixteen hexadecimal digits, for file names. */
char *hasher_name(const Hasher *hasher);
