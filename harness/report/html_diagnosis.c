#include "report/html.h"

#include "report/evidence.h"
#include "report/flame.h"
#include "report/markup.h"

#include <inttypes.h>

enum {
    OPEN_STACKS = 4,
    SHOWN_STACKS = 32,
    NAMED_THREADS = 8
};

/* With a total, each row has its share of the samples; without, the marked row has an arrow. */
static void write_listing(const Json *rows, int64_t total, GString *out)
{
    g_string_append(out, "<div class=\"listing\"><table>");
    for (size_t i = 0; i < json_length(rows); i++) {
        const Json *row = json_at(rows, i);
        const int64_t samples = json_get_integer(row, "samples");

        g_string_append(out, samples ? "<tr class=\"hot\"><td>" : "<tr><td>");
        if (samples && total > 0)
            g_string_append_printf(out, "%.0f%%", 100.0 * (double)samples / (double)total);
        else if (samples)
            g_string_append(out, "➜");
        g_string_append(out, "</td>");
        if (json_get(row, "line"))
            g_string_append_printf(out, "<td>%" PRId64 "</td>", json_get_integer(row, "line"));
        else
            markup_element(out, "td", json_get_text_or_empty(row, "address"));
        markup_element(out, "td", json_get_text_or_empty(row, "text"));
        g_string_append(out, "</tr>");
    }
    g_string_append(out, "</table></div>");
}

static void write_code(const Json *diagnosis, GString *out)
{
    const Json *spin = json_get(diagnosis, "spin");
    const Json *site = spin ? spin : json_get(diagnosis, "crash");
    const int64_t total = json_get_integer(spin, "samples_in_culprit");
    g_autoptr(GString) registers = g_string_new(NULL);

    if (json_length(json_get(site, "source")) > 0) {
        markup_element(out, "h3", spin ? "The loop" : "The fault");
        write_listing(json_get(site, "source"), total, out);
    }
    evidence_write_registers(json_get(site, "registers"), registers);
    if (json_length(json_get(site, "disassembly")) == 0 && registers->len == 0)
        return;
    g_string_append(out, "<details><summary>Machine code</summary>");
    write_listing(json_get(site, "disassembly"), total, out);
    if (registers->len > 0)
        markup_element(out, "pre", registers->str);
    g_string_append(out, "</details>");
}

static void write_frame(const Json *frame, GString *out)
{
    g_autofree char *name = evidence_frame_name(frame), *place = evidence_frame_place(frame);
    g_autoptr(GString) elision = g_string_new(NULL);

    g_string_append(out, "<li>");
    markup_element(out, json_get_bool(frame, "user") ? "b" : "span", name);
    markup_element(g_string_append_c(out, ' '), "span class=\"quiet\"", place);
    if (json_get_text(frame, "source"))
        markup_element(out, "code", json_get_text(frame, "source"));
    evidence_write_elision(frame, 0, elision);
    if (elision->len > 0)
        markup_element(out, "div class=\"quiet\"", elision->str);
    g_string_append(out, "</li>");
}

static void write_stack(const GPtrArray *group, bool is_open, GString *out)
{
    const Json *frames = json_get(group->pdata[0], "frames");

    g_string_append_printf(out, "<details%s class=\"stack\"><summary>", is_open ? " open" : "");
    for (guint i = 0; i < MIN(group->len, NAMED_THREADS); i++) {
        g_autoptr(GString) heading = g_string_new(NULL);

        evidence_write_thread_heading(group->pdata[i], heading);
        markup_append(g_string_append(out, i ? "<br>" : ""), g_strstrip(heading->str));
    }
    if (group->len > NAMED_THREADS)
        g_string_append_printf(out, "<br>and %u more threads", group->len - NAMED_THREADS);
    g_string_append(out, "</summary><ol start=\"0\">");
    for (size_t i = 0; i < json_length(frames); i++)
        write_frame(json_at(frames, i), out);
    g_string_append(out, "</ol></details>");
}

void html_write_diagnosis(const Json *diagnosis, GString *out)
{
    const Json *folded = json_get(json_get(diagnosis, "spin"), "folded");
    const Json *notes = json_get(diagnosis, "notes");
    g_autoptr(GPtrArray) groups = evidence_group_threads(json_get(diagnosis, "threads"));

    for (size_t i = 0; i < json_length(notes); i++)
        markup_element(out, "p", json_text_at(notes, i));

    if (json_get_text(diagnosis, "earlier_crash")) {
        markup_element(out, "h3", "Earlier");
        markup_element(out, "p", json_get_text(diagnosis, "earlier_crash"));
    }
    if (json_length(json_get(diagnosis, "cycle")) > 0) {
        markup_element(out, "h3", "Who waits for whom");
        html_write_cycle(json_get(diagnosis, "cycle"), out);
    }
    write_code(diagnosis, out);
    if (folded) {
        g_string_append(out, "<h3>Where it spent its time</h3><div class=\"flame\">");
        flame_write(folded, "Callers are below their callees; width is time.", "samples", out);
        g_string_append(out, "</div>");
    }
    if (groups->len > 0)
        markup_element(out, "h3", "Stacks");
    for (guint i = 0; i < MIN(groups->len, SHOWN_STACKS); i++)
        write_stack(groups->pdata[i], i < OPEN_STACKS, out);
    if (groups->len > SHOWN_STACKS)
        g_string_append_printf(out, "<p>%u more are in the file stacks.</p>",
                               groups->len - SHOWN_STACKS);
}
