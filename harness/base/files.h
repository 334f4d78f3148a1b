/* Files and directories. */
#pragma once

#include "base/error.h"

#include <unistd.h>

/* `g_auto(Descriptor) file = open(...)` closes at the end of the scope. */
typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

bool files_write_all(int file, const void *bytes, size_t length);

/* Replaces the file in one step, so that a reader sees the old content or the new. */
bool files_replace(const char *path, const char *content, gssize length, GError **error);

bool files_make_directory(const char *path, int mode, GError **error);
bool files_copy(const char *from, const char *to, GError **error);

/* Follows no symbolic link. A path that does not exist is no failure. */
bool files_remove_tree(const char *path);

/* The sorted names in a directory. */
GPtrArray *files_list(const char *directory, GError **error);

/* Waits for an exclusive lock, which lasts until the result is closed. `on_wait` may be NULL. */
int files_lock(const char *path, void (*on_wait)(const char *path), GError **error);

/* The part of `path` below `directory` ("" for the directory itself), or NULL if it is outside. */
const char *files_below(const char *path, const char *directory);

/* Absolute, with links resolved as far as the path exists. */
char *files_resolve(const char *path);

/* Relative to the working directory where it is below it, for showing to the user. */
char *files_shorten(const char *path);

/* The git work tree that holds the resolved directory; NULL if there is none. */
char *files_work_tree(const char *directory);

/* That, or else the directory itself. */
char *files_project_of(const char *directory);
