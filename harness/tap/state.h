/* The parser's state: parser.c builds it up line by line, and summary.c judges it. */
#pragma once

#include "tap/levels.h"
#include "tap/points.h"

struct TapParser {
    TapSummary summary;
    TapLines lines;
    TapLevels levels;
    TapPoints *points;

    bool ktap;   /* the stream began with "KTAP version" */
    bool strict; /* "pragma +strict" is in force */
    bool bailed_out, finished;

    bool yaml_may_start;
    size_t point_indent; /* of the last point */
    size_t yaml_indent;  /* of the open YAML block, or 0 */

    bool ends_with_skip;   /* the last top-level point is a SKIP */
    bool ends_with_totals; /* a "# Totals:" that counts every point follows the last */

    GString *first_failure, *skip_reason, *bail_reason;
    char *problem;
};

/* Completes parser->summary once the last line is read. */
void tap_summary_settle(TapParser *parser);
