/* Our stdin, passed to the job. What the job does not read stays for whoever reads it next, as it
 * would with a local program: a file is not advanced, and a pipe is only peeked at. */
#pragma once

#include "job/job.h"

typedef struct {
    enum {
        INPUT_NONE,
        INPUT_FILE,
        INPUT_PIPE,
        INPUT_TERMINAL,
        INPUT_OTHER
    } kind;
    int peeked[2];  /* a pipe of ours, for tee() */
    size_t on_loan; /* sent, and not yet taken from stdin */
    bool has_ended;
} Input;

Input input_open(void);

/* The descriptor to wait on, or -1. */
int input_descriptor(Input *input, const Session *session);
void input_forward(Input *input, Session *session);

/* Takes from stdin what the job has read of the last piece. */
void input_close(Input *input, size_t unread);
