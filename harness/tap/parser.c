/* What each line means, given the lines before it.
 *
 * Every stream is parsed as TAP from its first byte. Whether it is TAP is a separate question,
 * answered by the first line that an ordinary program would not print. */
#include "tap/state.h"

#include <string.h>

enum {
    SUBTEST_INDENT = 4
};

G_STATIC_ASSERT(TAP_MAX_DEPTH == 64); /* which a message states */

static void quote(TapSpan span, GString *text)
{
    if (span.length > TAP_MAX_QUOTE)
        span.length = TAP_MAX_QUOTE;
    tap_span_unescape(span, text);
}

static TapPointStatus point_status(const TapParser *parser, const TapLine *line, bool child_failed)
{
    if (line->directive == TAP_DIRECTIVE_SKIP)
        return TAP_POINT_SKIP;
    if (line->directive == TAP_DIRECTIVE_TODO)
        return TAP_POINT_TODO;
    bool ok = line->ok && !child_failed;
    /* Outside KTAP, XFAIL is no directive and so cannot excuse a failure. */
    if (line->directive == TAP_DIRECTIVE_XFAIL && (ok || parser->ktap))
        return TAP_POINT_TODO;
    return ok ? TAP_POINT_PASS : TAP_POINT_FAIL;
}

static void count_top_point(TapParser *parser, const TapLine *line, TapPointStatus status)
{
    parser->ends_with_skip = status == TAP_POINT_SKIP;
    parser->ends_with_totals = false;
    switch (status) {
    case TAP_POINT_PASS:
        parser->summary.passed++;
        break;
    case TAP_POINT_FAIL:
        if (parser->summary.failed++ == 0)
            quote(line->text, parser->first_failure);
        break;
    case TAP_POINT_SKIP:
        parser->summary.skipped++;
        quote(line->reason, parser->skip_reason);
        break;
    case TAP_POINT_TODO:
        parser->summary.todo++;
        break;
    }
}

static void read_point(TapParser *parser, TapLevel *level, const TapLine *line)
{
    const TapPoint point = {
        .number = line->numbered ? line->number : level->count + 1,
        .depth = parser->levels.depth,
        .status = point_status(parser, line, level->child_failed),
    };
    level->child_failed = false;
    level->failed = level->failed || point.status == TAP_POINT_FAIL;
    tap_levels_add_point(&parser->levels, point.number);
    if (point.depth == 0)
        count_top_point(parser, line, point.status);
    tap_points_hold(parser->points, &point, line);
}

static void read_plan(TapParser *parser, const TapLine *line)
{
    tap_points_flush(parser->points);
    tap_levels_add_plan(&parser->levels, line->number);
    if (parser->levels.depth > 0)
        return;
    parser->summary.has_plan = true;
    parser->summary.planned = MIN(parser->summary.planned + line->number, TAP_MAX_NUMBER);
    if (line->number == 0)
        quote(line->reason, parser->skip_reason);
}

static void read_version(TapParser *parser, const TapLevel *level, const TapLine *line)
{
    tap_points_flush(parser->points);
    if (line->ktap && level->indent == 0 && level->count == 0) {
        parser->ktap = true;
        tap_points_expect_comments_first(parser->points);
    }
}

/* Whether a version, plan or point, once read into its level, shows that the stream is TAP. */
static bool proves_tap(const TapLevel *level, const TapLine *line)
{
    if (level->indent > 0) {
        return line->kind == TAP_LINE_VERSION || (level->has_plan && level->count > 0) ||
               (line->kind == TAP_LINE_POINT && !line->ok && line->numbered);
    }
    return line->kind != TAP_LINE_POINT || !line->ok || line->numbered || line->dashed ||
           line->directive != TAP_DIRECTIVE_NONE;
}

/* Reads a version, a plan or a point: the lines that open and close subtests. */
static void read_structure(TapParser *parser, size_t indent, const TapLine *line)
{
    /* TAP indents by fours. KTAP indents as it likes, and opens a subtest with a version. */
    bool by_fours = !parser->ktap && indent % SUBTEST_INDENT == 0;
    if (!by_fours && !parser->ktap && line->kind != TAP_LINE_VERSION &&
        !tap_levels_is_open(&parser->levels, indent))
        return;

    parser->yaml_may_start = line->kind == TAP_LINE_POINT;
    parser->point_indent = indent;

    TapLevel *level = tap_levels_enter(&parser->levels, indent, by_fours ? SUBTEST_INDENT : 0);
    if (!level) {
        /* Too deep to follow. A failure there says more than that, and outranks a skip status. */
        tap_points_flush(parser->points);
        tap_level_set_fault(&parser->levels.stack[0], "subtests are nested more than 64 deep");
        if (line->kind == TAP_LINE_POINT && point_status(parser, line, false) == TAP_POINT_FAIL) {
            parser->levels.stack[TAP_MAX_DEPTH].child_failed = true;
            parser->summary.is_tap = parser->summary.is_tap || line->numbered;
        }
        return;
    }

    if (line->kind == TAP_LINE_POINT)
        read_point(parser, level, line);
    else if (line->kind == TAP_LINE_PLAN)
        read_plan(parser, line);
    else
        read_version(parser, level, line);
    parser->summary.is_tap = parser->summary.is_tap || proves_tap(level, line);
}

/* Returns whether the line belongs to a YAML block. */
static bool read_yaml(TapParser *parser, const TapRawLine *raw, TapLineKind kind)
{
    if (parser->yaml_indent == 0) {
        if (kind != TAP_LINE_YAML_START || !parser->yaml_may_start ||
            raw->indent <= parser->point_indent)
            return false;
        parser->yaml_may_start = false;
        parser->yaml_indent = raw->indent;
    } else if (kind == TAP_LINE_YAML_END && raw->indent == parser->yaml_indent) {
        parser->yaml_indent = 0;
    } else if (raw->indent >= parser->yaml_indent) {
        tap_points_add_yaml(parser->points, raw->indent - parser->yaml_indent, raw->text);
    } else if (kind == TAP_LINE_BLANK || kind == TAP_LINE_COMMENT) {
        tap_points_add_yaml(parser->points, 0, raw->text);
    } else {
        /* A block that lacks its "..." must not swallow the points that follow. */
        parser->yaml_indent = 0;
        return false;
    }
    return true;
}

static void read_pragma(TapParser *parser, TapSpan text)
{
    if (text.length != strlen("+strict"))
        return;
    if (tap_span_has_prefix(text, "+strict"))
        parser->strict = true;
    else if (tap_span_has_prefix(text, "-strict"))
        parser->strict = false;
}

static void read_line(const TapRawLine *raw, void *data)
{
    TapParser *parser = data;
    TapLevel *top = &parser->levels.stack[0];
    if (parser->bailed_out)
        return;

    TapLine line;
    tap_line_parse(raw, &line);
    if (read_yaml(parser, raw, line.kind))
        return;

    switch (line.kind) {
    case TAP_LINE_VERSION:
    case TAP_LINE_PLAN:
    case TAP_LINE_POINT:
        read_structure(parser, raw->indent, &line);
        break;
    case TAP_LINE_COMMENT:
        tap_points_add_comment(parser->points, line.text);
        break;
    case TAP_LINE_TOTALS:
        if (raw->indent == 0)
            parser->ends_with_totals = line.number == top->count;
        break;
    case TAP_LINE_BAIL_OUT:
        parser->summary.is_tap = parser->bailed_out = true;
        quote(line.reason, parser->bail_reason);
        break;
    case TAP_LINE_UNREADABLE:
        parser->summary.is_tap = true;
        tap_level_set_fault(top, "a TAP line is too long to read");
        break;
    case TAP_LINE_PRAGMA:
        if (raw->indent == 0 && !raw->cut)
            read_pragma(parser, line.text);
        break;
    case TAP_LINE_STRAY:
    case TAP_LINE_YAML_START:
    case TAP_LINE_YAML_END:
        if (parser->strict && raw->indent == 0)
            tap_level_set_fault(top, "a line is not TAP, under pragma +strict");
        break;
    case TAP_LINE_BLANK:
        break;
    }
}

TapParser *tap_parser_new(bool required, TapPointFunc on_point, void *data)
{
    TapParser *parser = g_new0(TapParser, 1);
    parser->summary.is_tap = required;
    parser->lines.on_line = read_line;
    parser->lines.data = parser;
    parser->points = tap_points_new(on_point, data);
    parser->first_failure = g_string_new(NULL);
    parser->skip_reason = g_string_new(NULL);
    parser->bail_reason = g_string_new(NULL);
    return parser;
}

void tap_parser_free(TapParser *parser)
{
    if (!parser)
        return;
    tap_points_free(parser->points);
    g_string_free(parser->first_failure, TRUE);
    g_string_free(parser->skip_reason, TRUE);
    g_string_free(parser->bail_reason, TRUE);
    g_free(parser->problem);
    g_free(parser);
}

void tap_parser_feed(TapParser *parser, const void *bytes, size_t length)
{
    if (!parser->bailed_out && !parser->finished)
        tap_lines_feed(&parser->lines, bytes, length);
}

bool tap_parser_bailed_out(const TapParser *parser)
{
    return parser->bailed_out;
}

const TapSummary *tap_parser_summary(const TapParser *parser)
{
    return &parser->summary;
}

const TapSummary *tap_parser_finish(TapParser *parser)
{
    if (!parser->finished) {
        parser->finished = true;
        tap_lines_finish(&parser->lines);
        tap_points_flush(parser->points);
        tap_summary_settle(parser);
    }
    return &parser->summary;
}
