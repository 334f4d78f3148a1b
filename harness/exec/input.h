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
    uint32_t taken; /* in all, modulo 2^32 */
    bool has_ended;
} Input;

Input input_open(void);

/* The descriptor to wait on, or -1. */
int input_descriptor(Input *input, const Session *session);
void input_forward(Input *input, Session *session);

/* Takes from stdin the rest of what the job has read. The last piece may never have reached it. */
void input_settle(Input *input, uint32_t read_in_all);
void input_close(const Input *input);
