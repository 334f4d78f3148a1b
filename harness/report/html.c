/* One page that needs nothing else. All its content is in the markup, so it also works where
 * scripts are forbidden; page.js adds the filters and the keys. */
#include "report/html.h"

#include "report/account.h"
#include "report/markup.h"
#include "report/overview.h"

#define EMBED(symbol, file)                                                                   \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(page_style, "harness/report/page.css");
EMBED(page_script, "harness/report/page.js");

/* The results share the budgets. Those that passed get a share of their own, so that a great
 * many of them take nothing from the failures. */
enum {
    OUTPUT_BUDGET = 4 << 20,
    LEAST_OUTPUT = 256,
    MOST_OUTPUT = 64 << 10,
    POINT_BUDGET = 40 * 1000,
    LEAST_POINTS = 4,
    MOST_POINTS = 2000,
    EAGER_SIZE = 1 << 20
};

static Allowance share_among(size_t count)
{
    return (Allowance){CLAMP(OUTPUT_BUDGET / MAX(count, 1), LEAST_OUTPUT, MOST_OUTPUT),
                       CLAMP(POINT_BUDGET / MAX(count, 1), LEAST_POINTS, MOST_POINTS)};
}

static char *digest_of(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/* The policy lets only our own script and style run, and nothing load. */
static void write_head(const Report *report, GString *out)
{
    g_autofree char *style = digest_of(page_style), *script = digest_of(page_script);

    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'sha256-%s'; script-src 'sha256-%s'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>archrig: %s</title>\n<style>%s</style>\n<script>%s</script>\n</head>\n<body>\n",
        style, script, overview_outcome(report), page_style, page_script);
}

static void write_header(const Report *report, GString *out)
{
    g_autofree char *totals = overview_totals(report);

    g_string_append_printf(out,
                           "<header><h1>archrig <span class=\"%s\">%s</span></h1><p>%s</p>"
                           "<p class=\"quiet\">",
                           overview_outcome(report), overview_outcome(report), totals);
    markup_append(out, json_get_text_or_empty(report->results, "started"));
    g_string_append(out, "</p></header>\n");
}

static void write_notes(const GPtrArray *notes, const char *opening, GString *out)
{
    for (guint i = 0; i < notes->len; i++)
        markup_element(out, opening, notes->pdata[i]);
}

static void write_controls(const Report *report, GString *out)
{
    g_autoptr(GPtrArray) problems = overview_problems(report), notes = overview_notes(report);

    g_string_append(out, "<ul id=\"notes\">");
    write_notes(problems, "li class=\"problem\"", out);
    write_notes(notes, "li", out);
    g_string_append(
        out,
        "</ul>\n<div id=\"filters\" role=\"search\">"
        "<label>Find <input id=\"find\" type=\"search\" placeholder=\"case or culprit\"></label>"
        "<label>Show <select id=\"kind\"><option value=\"\">all</option></select></label>"
        "<label>On <select id=\"target\"><option value=\"\">all targets</option></select>"
        "</label><span id=\"count\" class=\"quiet\" role=\"status\"></span></div>\n");
}

static void write_columns(const Json *targets, GString *out)
{
    g_string_append(out, "<table id=\"grid\" aria-label=\"Cases by targets\">"
                         "<thead><tr><th scope=\"col\">case</th>");
    for (size_t t = 0; t < json_length(targets); t++) {
        const Json *target = json_at(targets, t);
        g_autofree char *facts =
            g_strdup_printf("%d-bit %s", (int)json_get_integer(target, "word_size"),
                            json_has_text(target, "byte_order", "big") ? "BE" : "LE");

        g_string_append(out, "<th scope=\"col\">");
        markup_element(out, "span", json_get_text_or_empty(target, "name"));
        markup_element(out, "small", facts);
        g_string_append(out, "</th>");
    }
    g_string_append(out, "</tr></thead><tbody>\n");
}

typedef struct {
    const Report *report;
    Allowance benign, other;
    GString *grid, *details;
} Page;

/* A browser that runs scripts takes <noscript> as mere text, which is far quicker to load. The
 * script parses it when its cell is chosen. */
static void write_cell(const Page *page, const Json *cell, const char *id)
{
    const char *culprit = json_get_text(json_get(account_witness(cell), "diagnosis"), "culprit");
    const bool is_lazy = page->details->len > EAGER_SIZE;
    g_autoptr(GString) opening = g_string_new(NULL);

    g_string_printf(opening, "a href=\"#%s\"", id);
    if (culprit)
        markup_attribute(opening, "title", culprit);
    html_write_badge(cell, opening->str, "a", page->grid);
    g_string_append_printf(page->details, "<section id=\"%s\">%s", id, is_lazy ? "<noscript>" : "");
    html_write_details(page->report, cell,
                       account_standing(cell) < STANDING_EXCUSED ? page->benign : page->other,
                       page->details);
    g_string_append_printf(page->details, "%s</section>\n", is_lazy ? "</noscript>" : "");
}

static void write_rows(const Page *page, const GPtrArray *rows, bool needing_attention)
{
    const size_t columns = json_length(json_get(page->report->results, "targets"));

    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];

        if (row->needs_attention != needing_attention)
            continue;
        g_string_append(page->grid, "<tr>");
        markup_element(page->grid, "th scope=\"row\"", row->name);
        for (size_t t = 0; t < columns; t++) {
            g_autofree char *id = g_strdup_printf("r%u-%zu", i, t);

            g_string_append(page->grid, "<td>");
            if (row->cells[t])
                write_cell(page, row->cells[t], id);
            g_string_append(page->grid, "</td>");
        }
        g_string_append(page->grid, "</tr>\n");
    }
}

void report_html(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results");
    g_autoptr(GPtrArray) rows = overview_rows(report);
    g_autoptr(GString) grid = g_string_new(NULL);
    size_t benign = 0;

    for (size_t i = 0; i < json_length(list); i++)
        benign += account_standing(json_at(list, i)) < STANDING_EXCUSED;
    const Page page = {report, share_among(benign), share_among(json_length(list) - benign), grid,
                       out};

    write_head(report, out);
    write_header(report, out);
    g_string_append(out, "<main>\n<div id=\"matrix\">\n");
    write_controls(report, out);
    write_columns(json_get(report->results, "targets"), out);
    const gssize grid_place =
        (gssize)out->len; /* the details are the larger part, and are not copied */

    write_rows(&page, rows, true);
    write_rows(&page, rows, false);
    g_string_append(grid,
                    "</tbody></table>\n<button id=\"more\" hidden>Show more</button>\n</div>\n"
                    "<div id=\"details\" role=\"region\" aria-label=\"Details\" "
                    "tabindex=\"0\">\n");
    g_string_insert_len(out, grid_place, grid->str, (gssize)grid->len);
    g_string_append(out, "</div>\n</main>\n<footer class=\"quiet\"><kbd>←↑↓→</kbd> move "
                         "<kbd>n</kbd> <kbd>p</kbd> next and previous failure <kbd>Enter</kbd> "
                         "details <kbd>Esc</kbd> back <kbd>/</kbd> find</footer>\n"
                         "</body>\n</html>\n");
}
