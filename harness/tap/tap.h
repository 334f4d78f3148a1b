/* A streaming parser for TAP 12, 13 and 14 and the kernel's KTAP.
 *
 * Feed it a program's stdout in pieces of any size, then finish it. Time is linear in the input
 * and memory is bounded, whatever the input is. Every string that it hands out is valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The limits. docs/tap.md says what happens beyond each. */
enum {
    TAP_MAX_LINE = 64 * 1024,      /* bytes kept of a line, after its indentation */
    TAP_MAX_DETAILS = 64 * 1024,   /* bytes kept of the YAML and comments of a point */
    TAP_MAX_QUOTE = 200,           /* bytes of a name or reason that a summary quotes */
    TAP_MAX_DEPTH = 64,            /* levels of subtests that are followed */
    TAP_MAX_REORDER = 1024 * 1024, /* how far a test number may run ahead of a missing one */
};

/* Larger plans and test numbers read as this, which JSON libraries can hold. */
#define TAP_MAX_NUMBER ((uint64_t)INT64_MAX)

typedef enum {
    TAP_POINT_PASS,
    TAP_POINT_FAIL,
    TAP_POINT_SKIP,
    TAP_POINT_TODO,
} TapPointStatus;

typedef struct {
    uint64_t number;
    unsigned depth; /* 0 at the top level, 1 in a subtest, and so on */
    TapPointStatus status;
    const char *name;    /* unescaped; may be empty */
    const char *reason;  /* of a SKIP or TODO, or NULL */
    const char *details; /* the YAML block or comments that belong to it, or NULL */
} TapPoint;

/* The counts are of top-level test points. */
typedef struct {
    bool is_tap; /* if not, the program is judged by its exit status alone */
    bool has_plan;
    bool all_skipped; /* a plan of 1..0, or nothing but skipped points */
    /* The only problem is a plan left unmet or unstated after a final SKIP, which is how the
     * kernel's selftests give up. With an exit status that means skip, the stream is a skip. */
    bool skipped_rest;
    uint64_t planned, passed, failed, skipped, todo;
    const char *skip_reason; /* or NULL */
    const char *problem;     /* why the stream is a failure, in a few words; NULL if it is not */
} TapSummary;

typedef struct TapParser TapParser;

/* The point and its strings last for the call only. A point arrives once its details are complete:
 * at the next point or plan, or in tap_parser_finish(). Subtests come before their parent. If the
 * stream ends with `is_tap` false, the points that arrived were ordinary output. */
typedef void (*TapPointFunc)(const TapPoint *point, void *data);

/* With `required`, the stream counts as TAP whatever it looks like. `on_point` may be NULL. */
TapParser *tap_parser_new(bool required, TapPointFunc on_point, void *data);
void tap_parser_free(TapParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TapParser, tap_parser_free)

void tap_parser_feed(TapParser *parser, const void *bytes, size_t length);

/* Whether `Bail out!` has been read. Nothing after it is parsed. */
bool tap_parser_bailed_out(const TapParser *parser);

/* The counts so far; the parser owns them. `problem` is settled only by tap_parser_finish(). */
const TapSummary *tap_parser_summary(const TapParser *parser);

/* Ends the stream, which may stop in the middle of a line. */
const TapSummary *tap_parser_finish(TapParser *parser);
