#include "guest/push.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

/* A zero run shorter than this costs the guest less to receive than to skip. */
enum {
    BLOCK = 4096
};

struct Push {
    GQueue waiting;
    Hasher *hasher; /* of the first one waiting, once it is under way */
    int file;
    uint64_t offset;
    uint8_t piece[WIRE_CHUNK];
};

Push *push_new(void)
{
    Push *push = g_new(Push, 1);

    g_queue_init(&push->waiting);
    push->hasher = NULL;
    push->file = -1;
    return push;
}

static void finish_content(Push *push)
{
    g_clear_pointer(&push->hasher, hasher_free);
    if (push->file >= 0)
        close(g_steal_fd(&push->file));
}

void push_free(Push *push)
{
    finish_content(push);
    g_queue_clear(&push->waiting);
    g_free(push);
}

void push_add(Push *push, Content *content)
{
    g_queue_push_tail(&push->waiting, content);
}

bool push_is_done(const Push *push)
{
    return push->waiting.length == 0;
}

static bool read_piece(Push *push, const Content *content, size_t length)
{
    if (length == 0)
        return true;
    if (content->bytes) {
        memcpy(push->piece, (const uint8_t *)g_bytes_get_data(content->bytes, NULL) + push->offset,
               length);
        return true;
    }
    if (push->file < 0)
        push->file = open(content->path, O_RDONLY | O_CLOEXEC);
    return pread(push->file, push->piece, length, (off_t)push->offset) == (ssize_t)length;
}

static void put_runs(const Push *push, size_t length, WireWriter *writer)
{
    size_t run = 0;

    for (size_t at = 0; run < length; at += BLOCK) {
        if (at < length && !wire_is_zero(push->piece + at, MIN(BLOCK, length - at)))
            continue;
        if (at > run) {
            wire_put_u64(writer, push->offset + run);
            wire_put_bytes(writer, push->piece + run, MIN(at, length) - run);
        }
        run = at + BLOCK;
    }
}

bool push_next(Push *push, WireWriter *writer, GError **error)
{
    const Content *content = g_queue_peek_head(&push->waiting);

    if (!push->hasher) {
        push->hasher = content_hasher(content);
        push->offset = 0;
    }
    const size_t length = (size_t)MIN(content->size - push->offset, WIRE_CHUNK);
    const bool is_last = push->offset + length == content->size;
    const bool is_read = read_piece(push, content, length);

    hasher_add(push->hasher, push->piece, is_read ? length : 0);
    if (!is_read || (is_last && !content_matches(content, push->hasher)))
        return fail(error, ERROR_HARNESS, "%s changed while archrig was using it", content->path);
    wire_begin(writer, WIRE_BLOB);
    wire_put_hash(writer, &content->hash);
    wire_put_u32(writer, content->mode);
    wire_put_u64(writer, content->size);
    wire_put_u32(writer, is_last);
    put_runs(push, length, writer);
    wire_end(writer);
    push->offset += length;
    if (is_last) {
        finish_content(push);
        g_queue_pop_head(&push->waiting);
    }
    return true;
}
