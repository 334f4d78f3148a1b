/* Wording and reading of short texts. Every `char *` result is the caller's to free. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Valid UTF-8 with control characters written as escapes, so it cannot drive a terminal. */
char *text_printable(const char *text);

/* The same for several lines: newlines and tabs stay. A negative length means up to the NUL. */
char *text_printable_lines(const char *text, gssize length);

/* "; did you mean 'NAME'?" for the candidate nearest to `word`, or "" if none is near. */
char *text_suggest(const char *word, const char *const *candidates);

/* "a", "a and b", "a, b and c" */
char *text_join(const GPtrArray *words);

/* Words as a shell would need them, quoted only where necessary. */
char *text_shell_word(const char *word);
char *text_shell_command(const char *const *words);

char *text_last_lines(const char *text, unsigned count);

/* "250 ms", "4.2 s", "90 s" */
char *text_duration(double seconds);

static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* "30", "1.5", "500ms", "30s", "2m", "1h" */
bool text_parse_seconds(const char *text, double *seconds, GError **error);

/* "512", "512M", "2G" */
bool text_parse_megabytes(const char *text, unsigned *megabytes, GError **error);

bool text_parse_count(const char *text, unsigned least, unsigned most, unsigned *count,
                      GError **error);

/* Finds `text` in a NULL-terminated list of names, in any letter case. */
bool text_parse_choice(const char *text, const char *const *names, unsigned *index, GError **error);
