/* Carries the job's stdin, stdout and stderr, as pipes or as one terminal.
 *
 * Switching between job and agent is dear under emulation, so output is left to pile up for a
 * moment before it is read. */
#pragma once

#include "wire/job.h"

#include <poll.h>

enum {
    STREAMS_POLL_COUNT = 3
};

void streams_open(const WireJob *job);
void streams_close(void);

/* The job's ends. Commands that only set up get no input, and print to stderr. */
void streams_for_command(bool is_main, int ends[3]);

/* After the last command has started: a reader then sees the end when the job closes its side. */
void streams_hand_over(void);

/* Fills in what to poll for. Returns when streams_pump() is due even without an event, or 0. */
uint64_t streams_prepare_poll(uint64_t now_ns, struct pollfd polled[STREAMS_POLL_COUNT]);
void streams_pump(uint64_t now_ns, const struct pollfd polled[STREAMS_POLL_COUNT]);

/* Sends all output that is waiting. */
void streams_drain(void);

void streams_close_output(WireStream stream);
void streams_accept_input(WireBytes input);
void streams_resize(uint32_t rows, uint32_t columns);
uint32_t streams_input_read(void);
bool streams_input_may_come(void);

/* The inode of the pipe behind standard stream `index`, or 0. */
uint64_t streams_inode(int index);
