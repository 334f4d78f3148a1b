#include "base/hash.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

Hasher *hasher_new(void)
{
    XXH3_state_t *state = g_aligned_alloc0(1, sizeof *state, _Alignof(XXH3_state_t));

    XXH3_128bits_reset(state);
    return (Hasher *)state;
}

void hasher_free(Hasher *hasher)
{
    g_aligned_free(hasher);
}

void hasher_add(Hasher *hasher, const void *bytes, size_t length)
{
    XXH3_128bits_update((XXH3_state_t *)hasher, bytes, length);
}

void hasher_add_string(Hasher *hasher, const char *text)
{
    hasher_add(hasher, text, strlen(text) + 1);
}

bool hasher_add_file(Hasher *hasher, const char *path, uint64_t *size, GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t block[64 << 10];
    uint64_t total = 0;
    ssize_t got = -1;

    while (file >= 0 && (got = read(file, block, sizeof block)) > 0) {
        hasher_add(hasher, block, (size_t)got);
        total += (uint64_t)got;
    }
    if (size)
        *size = total;
    return got == 0 || fail_errno(error, ERROR_USAGE, "read %s", path);
}

Hash hasher_digest(const Hasher *hasher)
{
    XXH128_canonical_t canonical;
    Hash hash;

    XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest((const XXH3_state_t *)hasher));
    memcpy(hash.bytes, canonical.digest, sizeof hash.bytes);
    return hash;
}

char *hasher_name(const Hasher *hasher)
{
    return g_strdup_printf("%016" PRIx64,
                           (uint64_t)XXH3_128bits_digest((const XXH3_state_t *)hasher).low64);
}
