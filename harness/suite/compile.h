/* Compiles a case's sources into the cache, unless nothing that went into them has changed. */
#pragma once

#include "suite/case.h"

/* Remembers the files that it has looked at, for one run. Threads can share one. */
typedef struct Compiler Compiler;

/* `flags`, which may be NULL, go after every case's own. */
Compiler *compiler_new(const char *const *flags);
void compiler_free(Compiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiler, compiler_free)

/* Returns the program, with the case's libraries beside it.
 * Fails with ERROR_BUILD, and the compiler's output as the message, if the code is at fault. */
char *compiler_build(Compiler *compiler, const Case *test, const Target *target, GError **error);
