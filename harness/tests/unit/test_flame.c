#include "report/flame.h"

#include <string.h>

/* The graph, after checking that it is well-formed. */
static char *draw(const char *folded_text)
{
    g_autoptr(Json) folded = json_tokener_parse(folded_text);
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(const GMarkupParser){0}, 0, NULL, NULL);
    g_autoptr(GError) error = NULL;
    GString *svg = g_string_new(NULL);

    flame_write(folded, "a \"title\"", "samples", svg);
    if (g_markup_parse_context_parse(parser, svg->str, -1, &error))
        g_markup_parse_context_end_parse(parser, &error);
    g_assert_no_error(error);
    return g_string_free(svg, FALSE);
}

static void test_callers_span_their_callees(void)
{
    g_autofree char *svg = draw("{\"main;b\": 1, \"main;a\": 2, \"main\": 1}");

    g_assert_nonnull(strstr(svg, "main: 4 samples, 100.0%</title><rect x=\"8.0\" y=\"50\""));
    g_assert_nonnull(strstr(svg, "a: 2 samples, 50.0%</title><rect x=\"8.0\" y=\"30\""));
    g_assert_nonnull(strstr(svg, "b: 1 samples, 25.0%</title><rect x=\"360.0\" y=\"30\""));
}

static void test_names_stay_text(void)
{
    g_autofree char *svg = draw("{\"<script>&\\u001b\\uffff\": 1}");

    g_assert_nonnull(strstr(svg, "&lt;script&gt;&amp;\\x1b\uFFFD"));
}

static void test_slivers_and_nonsense_are_left_out(void)
{
    g_autofree char *svg = draw("{\"wide\": 1000000, \"sliver\": 1, \"negative\": -5}");
    g_autofree char *empty = draw("[]");

    g_assert_nonnull(strstr(svg, "wide"));
    g_assert_null(strstr(svg, "sliver"));
    g_assert_null(strstr(svg, "negative"));
    g_assert_null(strstr(empty, "<rect"));
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/flame/widths", test_callers_span_their_callees);
    g_test_add_func("/flame/names", test_names_stay_text);
    g_test_add_func("/flame/left-out", test_slivers_and_nonsense_are_left_out);
    return g_test_run();
}
