#include "report/report.h"

static void report_json(const Report *report, GString *out)
{
    g_string_append_printf(out, "%s\n", json_pretty(report->results));
}

const char *const report_format_names[] = {"text", "json", NULL};

void report_write(unsigned format, const Report *report, FILE *stream)
{
    static void (*const renderers[])(const Report *, GString *) = {report_text, report_json};
    g_autoptr(GString) out = g_string_new(NULL);

    G_STATIC_ASSERT(G_N_ELEMENTS(renderers) + 1 == G_N_ELEMENTS(report_format_names));
    renderers[format](report, out);
    fwrite(out->str, 1, out->len, stream);
    fflush(stream);
}
