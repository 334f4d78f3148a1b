/* What one line says, whatever came before it. */
#pragma once

#include "tap/lines.h"

typedef enum {
    TAP_LINE_STRAY,
    TAP_LINE_BLANK,
    TAP_LINE_COMMENT,
    TAP_LINE_VERSION,
    TAP_LINE_PLAN,
    TAP_LINE_POINT,
    TAP_LINE_BAIL_OUT,
    TAP_LINE_PRAGMA,
    TAP_LINE_YAML_START,
    TAP_LINE_YAML_END,
    TAP_LINE_TOTALS,     /* the comment with which a kernel selftest ends */
    TAP_LINE_UNREADABLE, /* looks like TAP, but its meaning depends on a part that was cut off */
} TapLineKind;

typedef enum {
    TAP_DIRECTIVE_NONE,
    TAP_DIRECTIVE_SKIP,
    TAP_DIRECTIVE_TODO,
    TAP_DIRECTIVE_XFAIL,
} TapDirective;

/* The spans point into the raw line, and are still escaped. */
typedef struct {
    TapLineKind kind;
    TapDirective directive;
    bool ok, numbered, dashed; /* of a point; `dashed` is "ok - name" */
    bool ktap;                 /* of a version */
    uint64_t number;           /* of a point, or how many a plan or the totals state */
    TapSpan text;              /* a point's name, or the body of a comment or pragma */
    TapSpan reason;            /* of a directive, a plan or a bail-out */
} TapLine;

void tap_line_parse(const TapRawLine *raw, TapLine *line);

bool tap_span_has_prefix(TapSpan span, const char *prefix);

/* Replaces `text` with the span, unescaped and as valid UTF-8. */
void tap_span_unescape(TapSpan span, GString *text);
