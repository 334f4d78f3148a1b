/* One program in a guest, in place of qemu-user. */
#pragma once

#include "suite/prepare.h"

enum {
    EXEC_HANG = 124,
    EXEC_TROUBLE = 125
};

typedef struct {
    const Target *target; /* NULL: the program's header decides */
    const char *program;
    const char *const *arguments; /* from argv[0] */
    const char *sysroot;
    const char *const *environment_changes, *const *shares;
    Overrides overrides;
    bool wants_terminal, is_quiet;
} ExecRequest;

/* Returns the exit status, or ends the process by the program's signal. Sets an error with
 * EXEC_TROUBLE. */
int exec_program(const ExecRequest *request, GError **error);
