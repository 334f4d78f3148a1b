/* Runs a program of the host to its end. An interrupt, or our own death, ends it and all that it
 * started. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    const char *const *arguments;
    const char *directory;          /* or NULL */
    const char *const *environment; /* "NAME=value" on top of ours, or NULL */
    bool ignore_stderr;             /* otherwise it is mixed into the output */
    void (*on_line)(const char *line, void *data);
    void *data;
} Process;

/* Appends what it prints to `output`. Returns false if it could not start, was interrupted or
 * printed without end; otherwise `succeeded` says whether it exited with 0. */
bool process_run(const Process *process, GString *output, bool *succeeded, GError **error);

/* Whether a failed build's output blames a full disk or a lack of memory, and not the code. */
bool process_lacked_resources(const GString *output);

/* Has the kernel send a signal whenever a pipe or socket gets input or is closed at its other end.
 * A negative `receiver` is a process group. */
void process_signal_on_input(int descriptor, pid_t receiver, int number);

/* What the program prints on stdout, or NULL if it cannot run or fails. */
GString *process_output(const char *const *arguments, const char *directory);
