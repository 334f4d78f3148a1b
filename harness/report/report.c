#include "report/report.h"

#include "base/defuse.h"
#include "base/progress.h"
#include "results/document.h"

static int put_defused(const char *text, FILE *stream)
{
    g_autoptr(GString) out = g_string_new(NULL);

    defuse_append(out, text, DEFUSE_JSON);
    return fputs(out->str, stream);
}

const char *const report_format_names[] = {"text", "tap",      "json",   "junit",
                                           "html", "markdown", "github", NULL};

void report_write(unsigned format, const Report *report, FILE *stream)
{
    static void (*const renderers[])(const Report *, GString *) = {
        report_text, report_tap, NULL, report_junit, report_html, report_markdown, report_github};
    g_autoptr(GString) out = g_string_new(NULL);

    G_STATIC_ASSERT(G_N_ELEMENTS(renderers) + 1 == G_N_ELEMENTS(report_format_names));
    if (renderers[format])
        renderers[format](report, out);
    else /* JSON, the largest, goes out a result at a time */
        document_print(put_defused, stream, report->results, document_own_results, report->results);
    fwrite(out->str, 1, out->len, stream);
    progress_flush(stream);
}
