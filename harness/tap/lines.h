/* Splits a stream of bytes into lines of bounded length. */
#pragma once

#include "tap/tap.h"

/* Borrowed bytes: not terminated, and not necessarily UTF-8. */
typedef struct {
    const char *start;
    size_t length;
} TapSpan;

typedef struct {
    size_t indent;  /* leading spaces, which are counted and not kept */
    TapSpan text;   /* at most TAP_MAX_LINE bytes, without the line's end */
    bool cut;       /* the line was longer than `text` */
    bool lost_hash; /* the part cut off held a '#', so perhaps a directive */
} TapRawLine;

/* The line lasts for the call only. */
typedef void (*TapRawLineFunc)(const TapRawLine *line, void *data);

/* Starts as zeroes but for `on_line` and `data`. */
typedef struct {
    TapRawLineFunc on_line;
    void *data;
    TapRawLine line; /* the one being read */
    bool after_cr;   /* an LF that comes next ends no further line */
    char buffer[TAP_MAX_LINE];
} TapLines;

/* LF, CRLF and CR each end a line. The lines do not depend on how the bytes are divided. */
void tap_lines_feed(TapLines *lines, const char *bytes, size_t length);

/* Delivers a last line that has no end. */
void tap_lines_finish(TapLines *lines);
