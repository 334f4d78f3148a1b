/* The syntax of a line. Each take_* function consumes what it matches from the front of a span. */
#include "tap/syntax.h"

#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool at_word_end(TapSpan span)
{
    return span.length == 0 || is_blank(*span.start);
}

static TapSpan span_after(TapSpan span, size_t count)
{
    return (TapSpan){span.start + count, span.length - count};
}

static TapSpan span_trim(TapSpan span)
{
    while (span.length > 0 && is_blank(*span.start))
        span = span_after(span, 1);
    while (span.length > 0 && is_blank(span.start[span.length - 1]))
        span.length--;
    return span;
}

bool tap_span_has_prefix(TapSpan span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static inline bool take(TapSpan *span, const char *word)
{
    if (!tap_span_has_prefix(*span, word))
        return false;
    *span = span_after(*span, strlen(word));
    return true;
}

static inline bool take_any_case(TapSpan *span, const char *word)
{
    size_t length = strlen(word);
    if (span->length < length || g_ascii_strncasecmp(span->start, word, length) != 0)
        return false;
    *span = span_after(*span, length);
    return true;
}

static bool take_number(TapSpan *span, uint64_t *number)
{
    size_t digits = 0;
    *number = 0;
    for (; digits < span->length && g_ascii_isdigit(span->start[digits]); digits++) {
        uint64_t digit = (uint64_t)(span->start[digits] - '0');
        *number = *number > (TAP_MAX_NUMBER - digit) / 10 ? TAP_MAX_NUMBER : *number * 10 + digit;
    }
    *span = span_after(*span, digits);
    return digits > 0;
}

/* Leaves the reason. A keyword may run on, as in "Skipped:". */
static TapDirective take_directive(TapSpan *span)
{
    TapDirective directive;
    if (take_any_case(span, "SKIP"))
        directive = TAP_DIRECTIVE_SKIP;
    else if (take_any_case(span, "TODO"))
        directive = TAP_DIRECTIVE_TODO;
    else if (take(span, "XFAIL"))
        directive = TAP_DIRECTIVE_XFAIL;
    else
        return TAP_DIRECTIVE_NONE;

    while (!at_word_end(*span))
        *span = span_after(*span, 1);
    *span = span_trim(*span);
    return directive;
}

static bool is_escape(TapSpan span, size_t i)
{
    return span.start[i] == '\\' && i + 1 < span.length &&
           (span.start[i + 1] == '\\' || span.start[i + 1] == '#');
}

/* Divides the rest of a point into its name and its directive. */
static void parse_description(TapSpan rest, TapLine *line)
{
    line->text = rest;
    bool may_delimit = true; /* not inside a word, where '#' may be part of a URL */
    for (size_t i = 0; i < rest.length; i++) {
        if (is_escape(rest, i)) {
            may_delimit = rest.start[++i] == '\\';
            continue;
        }
        if (rest.start[i] == '#' && may_delimit) {
            TapSpan after = span_after(rest, i + 1);
            TapSpan reason = span_trim(after);
            line->directive = take_directive(&reason);
            if (line->directive != TAP_DIRECTIVE_NONE) {
                line->text = span_trim((TapSpan){rest.start, i});
                line->reason = reason;
                return;
            }
            /* Only the first " # " can start a directive; "#12" is just a word. */
            if (at_word_end(after))
                return;
        }
        may_delimit = is_blank(rest.start[i]);
    }
}

static TapLineKind parse_point(const TapRawLine *raw, TapSpan rest, TapLine *line)
{
    line->ok = !take(&rest, "not ");
    if (!take(&rest, "ok"))
        return TAP_LINE_STRAY;
    /* Doubt goes against the program: "not ok: why" is a failure, but "ok: why" is no success. */
    if (!at_word_end(rest) && (line->ok || g_ascii_isalnum(*rest.start)))
        return TAP_LINE_STRAY;

    rest = span_trim(rest);
    TapSpan after = rest;
    line->numbered = take_number(&after, &line->number) && at_word_end(after);
    if (line->numbered)
        rest = span_trim(after);
    after = rest;
    line->dashed = take(&after, "-") && at_word_end(after);
    if (line->dashed)
        rest = span_trim(after);
    parse_description(rest, line);

    if (raw->cut && line->directive == TAP_DIRECTIVE_NONE &&
        (rest.length == 0 || raw->lost_hash || memchr(rest.start, '#', rest.length)))
        return TAP_LINE_UNREADABLE;
    return TAP_LINE_POINT;
}

static TapLineKind parse_plan(const TapRawLine *raw, TapSpan rest, TapLine *line)
{
    if (!take(&rest, "1..") || !take_number(&rest, &line->number))
        return TAP_LINE_STRAY;
    rest = span_trim(rest);
    if (rest.length == 0)
        return raw->cut ? TAP_LINE_UNREADABLE : TAP_LINE_PLAN;
    if (!take(&rest, "#"))
        return TAP_LINE_STRAY;
    line->reason = span_trim(rest);
    line->directive = take_directive(&line->reason);
    return TAP_LINE_PLAN;
}

static TapLineKind parse_version(const TapRawLine *raw, TapSpan rest, TapLine *line)
{
    line->ktap = take(&rest, "K");
    if (!take_any_case(&rest, "TAP version ") || !take_number(&rest, &line->number) ||
        span_trim(rest).length > 0)
        return TAP_LINE_STRAY;
    return raw->cut ? TAP_LINE_UNREADABLE : TAP_LINE_VERSION;
}

static TapLineKind parse_comment(const TapRawLine *raw, TapSpan rest, TapLine *line)
{
    static const char *const counters[] = {
        "Totals: pass:", " fail:", " xfail:", " xpass:", " skip:", " error:",
    };

    rest = span_after(rest, 1);
    (void)take(&rest, " ");
    line->text = rest;
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
        uint64_t count;
        if (raw->cut || !take(&rest, counters[i]) || !take_number(&rest, &count))
            return TAP_LINE_COMMENT;
        line->number = MIN(line->number + count, TAP_MAX_NUMBER);
    }
    return TAP_LINE_TOTALS;
}

static TapLineKind parse_kind(const TapRawLine *raw, TapLine *line)
{
    TapSpan rest = raw->text;
    if (rest.length == 0)
        return TAP_LINE_BLANK;

    /* The first byte is enough to dismiss most output that is not TAP. */
    switch (*rest.start) {
    case 'o':
    case 'n':
        return parse_point(raw, rest, line);
    case '1':
        return parse_plan(raw, rest, line);
    case 'T':
    case 'K':
        return parse_version(raw, rest, line);
    case '#':
        return parse_comment(raw, rest, line);
    case 'B':
    case 'b':
        if (!take_any_case(&rest, "Bail out!"))
            return TAP_LINE_STRAY;
        line->reason = span_trim(rest);
        return TAP_LINE_BAIL_OUT;
    case 'p':
        if (!take(&rest, "pragma "))
            return TAP_LINE_STRAY;
        line->text = span_trim(rest);
        return TAP_LINE_PRAGMA;
    case '-':
        return !raw->cut && take(&rest, "---") && at_word_end(rest) ? TAP_LINE_YAML_START
                                                                    : TAP_LINE_STRAY;
    case '.':
        return take(&rest, "...") && at_word_end(rest) ? TAP_LINE_YAML_END : TAP_LINE_STRAY;
    case '\t':
        return !raw->cut && span_trim(rest).length == 0 ? TAP_LINE_BLANK : TAP_LINE_STRAY;
    default:
        return TAP_LINE_STRAY;
    }
}

void tap_line_parse(const TapRawLine *raw, TapLine *line)
{
    *line = (TapLine){0};
    line->kind = parse_kind(raw, line);
}

void tap_span_unescape(TapSpan span, GString *text)
{
    g_string_truncate(text, 0);
    for (size_t i = 0; i < span.length; i++) {
        if (is_escape(span, i))
            i++;
        g_string_append_c(text, span.start[i]);
    }
    if (!g_utf8_validate_len(text->str, text->len, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
        g_string_assign(text, valid);
    }
}
