/* A deadlock, drawn: a row for each thread with an arrow to the lock that it waits for, and from
 * each lock an arrow to the row of its holder. Unlike a ring, this reads well at any length. */
#include "report/html.h"

#include "base/text.h"
#include "report/markup.h"

#include <inttypes.h>

enum {
    WIDTH = 640,
    LEFT = 44,
    RIGHT = 396,
    BOX_WIDTH = 232,
    BOX_HEIGHT = 46,
    PITCH = 92,
    TOP = 4,
    LABEL_LENGTH = 28,
    DRAWN_LINKS = 32
};

static void draw_text(const char *class, int x, int y, const char *text, GString *out)
{
    g_autofree char *printable = text_printable(text);
    g_autofree char *shown = g_utf8_strlen(printable, -1) > LABEL_LENGTH
                                 ? g_utf8_substring(printable, 0, LABEL_LENGTH - 1)
                                 : NULL;

    g_string_append_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
    markup_append(out, shown ? shown : printable);
    if (shown)
        markup_element(g_string_append(out, "…"), "title", printable);
    g_string_append(out, "</text>");
}

static void draw_box(const char *class, int x, int y, const char *name, const char *remark,
                     GString *out)
{
    g_string_append_printf(
        out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\"/>", class,
        x, y, BOX_WIDTH, BOX_HEIGHT, x == LEFT ? 6 : BOX_HEIGHT / 2);
    draw_text("name", x + BOX_WIDTH / 2, y + (remark ? 19 : 28), name, out);
    if (remark)
        draw_text("remark", x + BOX_WIDTH / 2, y + 36, remark, out);
}

static void draw_head_pointing_right(int x, int y, GString *out)
{
    g_string_append_printf(out, "<path class=\"head\" d=\"M%d %dl-9 -5v10z\"/>", x, y);
}

/* To the next row from above, or back to an earlier one round the left. */
static void draw_holding(int row, int holder, GString *out)
{
    const int bottom = TOP + row * PITCH + BOX_HEIGHT, lane = bottom + 20;
    const int to = TOP + holder * PITCH, middle = LEFT + BOX_WIDTH / 2;

    g_string_append_printf(out, "<path d=\"M%d %dV%d", RIGHT + BOX_WIDTH / 2, bottom, lane);
    if (holder > row) {
        g_string_append_printf(out, "H%dV%d\"/><path class=\"head\" d=\"M%d %dl-5 -9h10z\"/>",
                               middle, to - 8, middle, to);
    } else {
        g_string_append_printf(out, "H8V%dH%d\"/>", to + BOX_HEIGHT / 2, LEFT - 8);
        draw_head_pointing_right(LEFT, to + BOX_HEIGHT / 2, out);
    }
    draw_text("remark", (LEFT + BOX_WIDTH + RIGHT) / 2, lane - 6, "held by", out);
}

static int row_of_holder(const Json *cycle, const Json *link)
{
    for (size_t i = 0; json_get(link, "holder") && i < json_length(cycle); i++)
        if (json_get_integer(json_at(cycle, i), "tid") == json_get_integer(link, "holder"))
            return (int)i;
    return -1;
}

static void draw_link(const Json *cycle, int row, GString *out)
{
    const Json *link = json_at(cycle, (size_t)row);
    const char *lock = json_get_text(link, "lock");
    const int y = TOP + row * PITCH, holder = row_of_holder(cycle, link);
    g_autofree char *thread =
        g_strdup_printf("thread %" PRId64 " (%s)", json_get_integer(link, "tid"),
                        json_get_text_or_empty(link, "name"));
    g_autofree char *function = g_strconcat("in ", json_get_text_or_empty(link, "function"), NULL);

    draw_box("thread", LEFT, y, thread, function, out);
    if (!lock && holder < 0)
        return;
    draw_box("lock", RIGHT, y, lock ? lock : "the end of a thread",
             holder < 0 ? "its holder has exited" : NULL, out);
    g_string_append_printf(out, "<path d=\"M%d %dH%d\"/>", LEFT + BOX_WIDTH, y + BOX_HEIGHT / 2,
                           RIGHT - 8);
    draw_head_pointing_right(RIGHT, y + BOX_HEIGHT / 2, out);
    draw_text("remark", (LEFT + BOX_WIDTH + RIGHT) / 2, y + BOX_HEIGHT / 2 - 6, "waits for", out);
    if (holder >= 0)
        draw_holding(row, holder, out);
}

void html_write_cycle(const Json *cycle, GString *out)
{
    const int rows = (int)MIN(json_length(cycle), DRAWN_LINKS);

    g_string_append_printf(out,
                           "<svg class=\"cycle\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label="
                           "\"The cycle of locks that the summary describes\">",
                           WIDTH, TOP + rows * PITCH - 20);
    for (int row = 0; row < rows; row++)
        draw_link(cycle, row, out);
    g_string_append(out, "</svg>");
    if (json_length(cycle) > DRAWN_LINKS)
        g_string_append_printf(out, "<p>And so on through %zu more threads.</p>",
                               json_length(cycle) - DRAWN_LINKS);
}
