#include "report/report.h"

#include "report/defuse.h"

static void report_json(const Report *report, GString *out)
{
    defuse_append(out, json_pretty(report->results), DEFUSE_JSON);
    g_string_append_c(out, '\n');
}

const char *const report_format_names[] = {"text", "tap",      "json",   "junit",
                                           "html", "markdown", "github", NULL};

void report_write(unsigned format, const Report *report, FILE *stream)
{
    static void (*const renderers[])(const Report *, GString *) = {
        report_text, report_tap,      report_json,  report_junit,
        report_html, report_markdown, report_github};
    g_autoptr(GString) out = g_string_new(NULL);

    G_STATIC_ASSERT(G_N_ELEMENTS(renderers) + 1 == G_N_ELEMENTS(report_format_names));
    renderers[format](report, out);
    fwrite(out->str, 1, out->len, stream);
    fflush(stream);
}
