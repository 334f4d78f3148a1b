/* Renders the content of results.json. Whatever a case printed, or is named, stays text. */
#pragma once

#include "base/json.h"

#include <stdio.h>

typedef struct {
    Json *results;
    const char *directory; /* that the results' own paths are relative to */
    bool is_terminal, has_colour;
    bool has_shown_lines; /* a line for each result has been printed as it came */
} Report;

/* NULL-terminated. A format is its index here. */
extern const char *const report_format_names[];

enum {
    REPORT_TEXT
};

void report_write(unsigned format, const Report *report, FILE *stream);

/* The formats. */
void report_text(const Report *report, GString *out);
void report_tap(const Report *report, GString *out);
void report_junit(const Report *report, GString *out);
void report_html(const Report *report, GString *out);
void report_markdown(const Report *report, GString *out);
void report_github(const Report *report, GString *out);

/* One result as a line: verdict, target, case, time, and why. */
void report_line(const Json *result, bool has_colour, GString *out);
