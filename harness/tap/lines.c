/* Line splitting. A line is copied only when it spans two pieces of input. */
#include "tap/lines.h"

#include <string.h>

static const char *find_or_end(const char *start, const char *end, char wanted)
{
    const char *found = memchr(start, wanted, (size_t)(end - start));
    return found ? found : end;
}

/* Accounts for indentation and excess in the next part of a line; returns what is to be kept. */
static inline TapSpan line_admit(TapRawLine *line, const char *start, const char *end)
{
    if (line->text.length == 0) {
        const char *first = start;
        while (start < end && *start == ' ')
            start++;
        /* The sum must not wrap to the top level on a 32-bit host. */
        line->indent += MIN((size_t)(start - first), SIZE_MAX - line->indent);
    }

    size_t length = (size_t)(end - start);
    size_t room = TAP_MAX_LINE - line->text.length;
    if (length > room) {
        line->cut = true;
        line->lost_hash = line->lost_hash || memchr(start + room, '#', length - room) != NULL;
        length = room;
    }
    return (TapSpan){start, length};
}

static void lines_store(TapLines *lines, const char *start, const char *end)
{
    TapSpan kept = line_admit(&lines->line, start, end);
    memcpy(lines->buffer + lines->line.text.length, kept.start, kept.length);
    lines->line.text = (TapSpan){lines->buffer, lines->line.text.length + kept.length};
}

static void lines_deliver(TapLines *lines)
{
    lines->on_line(&lines->line, lines->data);
    lines->line = (TapRawLine){0};
}

void tap_lines_feed(TapLines *lines, const char *bytes, size_t length)
{
    if (length == 0)
        return;

    /* Each search resumes only once its last find is passed, so no byte is scanned twice for it. */
    const char *end = bytes + length;
    const char *next_cr = find_or_end(bytes, end, '\r');
    const char *next_lf = find_or_end(bytes, end, '\n');

    for (const char *start = bytes; start < end;) {
        if (next_cr < start)
            next_cr = find_or_end(start, end, '\r');
        if (next_lf < start)
            next_lf = find_or_end(start, end, '\n');

        const char *stop = MIN(next_cr, next_lf);
        bool completes_crlf = lines->after_cr && start == next_lf;
        lines->after_cr = stop < end && stop == next_cr;
        if (stop == end) {
            lines_store(lines, start, end);
            return;
        }
        if (!completes_crlf) {
            if (lines->line.text.length > 0)
                lines_store(lines, start, stop);
            else
                lines->line.text = line_admit(&lines->line, start, stop);
            lines_deliver(lines);
        }
        start = stop + 1;
    }
}

void tap_lines_finish(TapLines *lines)
{
    if (lines->line.text.length > 0)
        lines_deliver(lines);
}
