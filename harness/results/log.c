#include "results/log.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

bool log_open(Log *log, const char *directory, const char *name, GError **error)
{
    *log = (Log){.path = g_build_filename(directory, name, NULL)};
    log->file = open(log->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return log->file >= 0 || fail_errno(error, ERROR_HARNESS, "write %s", log->path);
}

static void write_out(Log *log, const void *bytes, size_t length)
{
    if (!log->failure && !files_write_all(log->file, bytes, length))
        log->failure = errno;
}

void log_write(Log *log, const void *bytes, size_t length)
{
    const size_t head =
        log->size < LOG_HEAD_LIMIT ? (size_t)MIN(length, LOG_HEAD_LIMIT - log->size) : 0;

    write_out(log, bytes, head);
    log->size += length;
    if (head == length)
        return;
    if (!log->tail)
        log->tail = g_byte_array_new();
    g_byte_array_append(log->tail, (const guint8 *)bytes + head, (guint)(length - head));
    if (log->tail->len > 4 * LOG_TAIL_SIZE)
        g_byte_array_remove_range(log->tail, 0, log->tail->len - LOG_TAIL_SIZE);
}

bool log_finish(Log *log, GError **error)
{
    if (log->tail) {
        const guint kept = MIN(log->tail->len, LOG_TAIL_SIZE);
        const uint64_t left_out = log->size - LOG_HEAD_LIMIT - kept;
        g_autofree char *mark =
            g_strdup_printf("\n[archrig: %" PRIu64 " bytes are left out here]\n", left_out);

        write_out(log, mark, left_out ? strlen(mark) : 0);
        write_out(log, log->tail->data + log->tail->len - kept, kept);
    }
    errno = log->failure;
    return !log->failure || fail_errno(error, ERROR_HARNESS, "write %s", log->path);
}

void log_clear(Log *log)
{
    if (log->path && log->file >= 0)
        close(log->file);
    g_clear_pointer(&log->path, g_free);
    g_clear_pointer(&log->tail, g_byte_array_unref);
}
