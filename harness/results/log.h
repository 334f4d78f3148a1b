/* One stream of a case's output, written as it arrives. Past a limit only its end is kept. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    LOG_HEAD_LIMIT = 128 << 20,
    LOG_TAIL_SIZE = 256 << 10
};

typedef struct {
    char *path;
    int file;
    uint64_t size; /* of all that was offered */
    GByteArray *tail;
    int failure; /* errno of the first write that failed */
} Log;

bool log_open(Log *log, const char *directory, const char *name, GError **error);
void log_write(Log *log, const void *bytes, size_t length);

/* Adds the end, after a line that says how much is left out. Fails if any write did. */
bool log_finish(Log *log, GError **error);

/* All zeros is fine too. */
void log_clear(Log *log);
