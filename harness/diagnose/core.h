/* Writes what gdb needs to look at one process: a core file, and the files that it had mapped. */
#pragma once

#include "diagnose/scene.h"

/* Writes DIRECTORY/core, with `current` as the thread that gdb selects, and DIRECTORY/sysroot.
 * Returns the program's path within the directory. */
char *core_write(const SceneThread *current, const char *directory, GError **error);
