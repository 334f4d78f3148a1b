/* Test points and their details.
 *
 * Producers disagree on where a point's comments go. Perl, bats and cmocka print them after it;
 * GLib and the kernel print them before it, and are known by a comment that they print early. */
#include "tap/points.h"

struct TapPoints {
    TapPointFunc on_point;
    void *data;
    bool comments_first;
    bool holding;
    TapPoint held;
    GString *name, *reason, *details; /* of the point that is held */
    GString *next_details;            /* of the point to come */
};

static const char *const comments_first_marks[] = {
    "random seed: ", /* GLib */
    "selftests: ",   /* run_kselftest.sh */
    " RUN   ",       /* kselftest_harness.h */
};

TapPoints *tap_points_new(TapPointFunc on_point, void *data)
{
    TapPoints *points = g_new(TapPoints, 1);
    *points = (TapPoints){
        .on_point = on_point,
        .data = data,
        .name = g_string_new(NULL),
        .reason = g_string_new(NULL),
        .details = g_string_new(NULL),
        .next_details = g_string_new(NULL),
    };
    return points;
}

void tap_points_free(TapPoints *points)
{
    g_string_free(points->name, TRUE);
    g_string_free(points->reason, TRUE);
    g_string_free(points->details, TRUE);
    g_string_free(points->next_details, TRUE);
    g_free(points);
}

static void points_deliver(TapPoints *points)
{
    if (!points->holding)
        return;
    points->holding = false;

    g_autofree char *details = NULL;
    if (points->details->len > 0)
        details = g_utf8_make_valid(points->details->str, (gssize)points->details->len);

    TapPoint point = points->held;
    point.name = points->name->str;
    point.reason = points->reason->len > 0 ? points->reason->str : NULL;
    point.details = details;
    points->on_point(&point, points->data);
    g_string_truncate(points->details, 0);
}

void tap_points_hold(TapPoints *points, const TapPoint *point, const TapLine *line)
{
    if (!points->on_point)
        return;
    points_deliver(points);

    points->holding = true;
    points->held = *point;
    tap_span_unescape(line->text, points->name);
    tap_span_unescape(line->reason, points->reason);

    GString *empty = points->details;
    points->details = points->next_details;
    points->next_details = empty;
}

void tap_points_flush(TapPoints *points)
{
    points_deliver(points);
    g_string_truncate(points->next_details, 0);
}

static void details_add_line(GString *details, size_t indent, TapSpan text)
{
    if (details->len >= TAP_MAX_DETAILS)
        return;
    size_t room = TAP_MAX_DETAILS - details->len - 1;
    for (; indent > 0 && room > 0; indent--, room--)
        g_string_append_c(details, ' ');
    g_string_append_len(details, text.start, (gssize)MIN(text.length, room));
    g_string_append_c(details, '\n');
}

void tap_points_add_yaml(TapPoints *points, size_t indent, TapSpan text)
{
    if (points->holding)
        details_add_line(points->details, indent, text);
}

void tap_points_add_comment(TapPoints *points, TapSpan text)
{
    if (!points->on_point)
        return;
    if (tap_span_has_prefix(text, "Subtest")) {
        tap_points_flush(points);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(comments_first_marks); i++)
        if (tap_span_has_prefix(text, comments_first_marks[i]))
            points->comments_first = true;

    bool for_held = points->holding && !points->comments_first;
    details_add_line(for_held ? points->details : points->next_details, 0, text);
}

void tap_points_expect_comments_first(TapPoints *points)
{
    points->comments_first = true;
}
