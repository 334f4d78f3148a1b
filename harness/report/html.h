/* The parts of the HTML page. */
#pragma once

#include "report/report.h"

/* How much of one result the page can afford. */
typedef struct {
    size_t output_size, points;
} Allowance;

/* A verdict as a sign and words, in an element that starts with `opening`. */
void html_write_badge(const Json *cell, const char *opening, const char *closing, GString *out);

/* All that is shown for a cell. */
void html_write_details(const Report *report, const Json *cell, Allowance allowance, GString *out);

void html_write_diagnosis(const Json *diagnosis, GString *out);

/* A deadlock's `cycle` as a drawing. */
void html_write_cycle(const Json *cycle, GString *out);
