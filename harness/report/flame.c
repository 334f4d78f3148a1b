#include "report/flame.h"

#include "base/text.h"
#include "report/markup.h"

#include <string.h>

enum {
    WIDTH = 720,
    MARGIN = 8,
    HEADING = 30,
    ROW = 20,
    PADDING = 4,
    MAX_DEPTH = 512
};

static const double CHARACTER_WIDTH = 7.3, NARROWEST_BOX = 0.5;

typedef struct {
    double count;    /* its own and its callees' */
    GTree *children; /* by name */
} Call;

typedef struct {
    const char *unit;
    double total, scale;
    unsigned rows;
    GString *out;
} Canvas;

static int compare_names(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

static void call_free(void *data)
{
    Call *call = data;

    g_tree_unref(call->children);
    g_free(call);
}

static Call *call_new(void)
{
    Call *call = g_new0(Call, 1);

    call->children = g_tree_new_full(compare_names, NULL, g_free, call_free);
    return call;
}

static void add_stack(Call *call, const char *stack, double count)
{
    g_auto(GStrv) names = g_strsplit(stack, ";", MAX_DEPTH);

    call->count += count;
    for (GStrv name = names; *name; name++) {
        Call *callee = g_tree_lookup(call->children, *name);

        if (!callee)
            g_tree_insert(call->children, g_strdup(*name), callee = call_new());
        call = callee;
        call->count += count;
    }
}

static bool is_visible(const Canvas *canvas, const Call *call)
{
    return call->count * canvas->scale >= NARROWEST_BOX;
}

static unsigned count_rows(const Canvas *canvas, const Call *call)
{
    unsigned above = 0;

    if (!is_visible(canvas, call))
        return 0;
    for (GTreeNode *node = g_tree_node_first(call->children); node; node = g_tree_node_next(node)) {
        const unsigned rows = count_rows(canvas, g_tree_node_value(node));

        above = MAX(above, rows);
    }
    return above + 1;
}

static void draw_label(const char *name, double x, unsigned y, double width, GString *out)
{
    const glong room = (glong)((width - 2 * PADDING) / CHARACTER_WIDTH);
    const bool fits = g_utf8_strlen(name, -1) <= room;

    if (!fits && room < 3)
        return;
    g_autofree char *shown = fits ? g_strdup(name) : g_utf8_substring(name, 0, room - 1);

    g_string_append_printf(out, "<text x=\"%.1f\" y=\"%u\">", x + PADDING, y + ROW - 7);
    markup_append(out, shown);
    g_string_append(out, fits ? "</text>" : "…</text>");
}

/* A function has the same colour in every graph. Code without a name is grey. */
static void draw_call(const Canvas *canvas, const char *raw_name, const Call *call, double x,
                      unsigned row)
{
    g_autofree char *name = text_printable(raw_name);
    const unsigned y = HEADING + (canvas->rows - 1 - row) * ROW, hash = g_str_hash(name);
    const double width = call->count * canvas->scale;
    GString *out = canvas->out;

    g_string_append(out, "<g><title>");
    markup_append(out, name);
    g_string_append_printf(out, ": %.0f ", call->count);
    markup_append(out, canvas->unit);
    g_string_append_printf(out,
                           ", %.1f%%</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" "
                           "rx=\"2\" fill=\"hsl(%u,%d%%,%u%%)\"/>",
                           100 * call->count / canvas->total, x, y, width - (width > 3), ROW - 1,
                           12 + hash % 36, row == 0 || *name == '[' ? 8 : 90, 66 + hash / 36 % 10);
    draw_label(name, x, y, width, out);
    g_string_append(out, "</g>\n");
    for (GTreeNode *node = g_tree_node_first(call->children); node; node = g_tree_node_next(node)) {
        const Call *callee = g_tree_node_value(node);

        if (is_visible(canvas, callee))
            draw_call(canvas, g_tree_node_key(node), callee, x, row + 1);
        x += callee->count * canvas->scale;
    }
}

void flame_write(const Json *folded, const char *title, const char *unit, GString *out)
{
    Call *root = call_new();

    if (json_object_is_type(folded, json_type_object)) {
        json_object_object_foreach(folded, stack, count)
        {
            if (json_object_get_int64(count) > 0)
                add_stack(root, stack, (double)json_object_get_int64(count));
        }
    }
    Canvas canvas = {unit, root->count, (WIDTH - 2 * MARGIN) / MAX(root->count, 1), 0, out};

    canvas.rows = count_rows(&canvas, root);
    g_string_append_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\" "
        "font-family=\"monospace\" font-size=\"12\" fill=\"#1b1b1b\" role=\"img\"",
        WIDTH, HEADING + canvas.rows * ROW + MARGIN);
    markup_attribute(out, "aria-label", title);
    g_string_append_printf(out, ">\n<text x=\"%d\" y=\"%d\" fill=\"currentColor\">", MARGIN, ROW);
    markup_append(out, title);
    g_string_append(out, "</text>\n");
    if (canvas.rows > 0)
        draw_call(&canvas, "all", root, MARGIN, 0);
    g_string_append(out, "</svg>\n");
    call_free(root);
}
