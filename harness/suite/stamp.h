/* A record of the files that went into a program, to tell later whether any has changed.
 * It compares inode, size and change time for equality, so an older file counts as a change. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Remembers what it has seen of the files that many programs share. Threads can share one. */
typedef struct Stamper Stamper;

Stamper *stamper_new(void);
void stamper_free(Stamper *stamper);

bool stamp_is_current(Stamper *stamper, const char *stamp, const char *program);

/* Writes nothing if an input has changed since `start_us`, when the compiler may have read it. */
void stamp_write(const char *stamp, const char *program, const GPtrArray *inputs, int64_t start_us);

/* Appends the paths in a dependency file of GCC's or ld's, which is written for Make. */
void stamp_read_dependencies(const char *path, const char *directory, GPtrArray *inputs);
