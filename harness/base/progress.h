/* Messages on stderr, and the one line of live progress that a terminal gets below them.
 * Text is made printable here. Any thread may call these. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Whether the stream is a terminal that can move its cursor. */
bool progress_is_terminal(FILE *stream);

/* The same, unless NO_COLOR is set. */
bool progress_wants_colour(FILE *stream);

/* "archrig: TEXT", as a line that stays. */
void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Replaces the live line. Does nothing unless stderr is a terminal. */
void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);
void progress_clear(void);

/* Writes text that is already printable to `stream`, above the live line, and defuses it. */
void progress_write(FILE *stream, const char *text);

/* Call it after writing, while errno still says why that failed. */
void progress_flush(FILE *stream);

/* Fails, once, if some of stdout was lost, unless its reader had left and so wanted no more. */
bool progress_check_output(GError **error);
