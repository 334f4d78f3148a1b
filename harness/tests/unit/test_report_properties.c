/* Whatever a results file holds, every format stays sound. */
#include "report/report.h"

#include <string.h>

enum {
    ROUNDS = 300
};

static const char sample[] =
    "{'started': 's', 'complete': false, 'problems': ['p'],"
    " 'targets': [{'name': 't', 'word_size': 32}], 'unfinished': [{'case': 'u', 'target': 't'}],"
    " 'baseline': {'gone': [{'case': 'g', 'target': 't'}]},"
    " 'results': [{'case': 'c', 'target': 't', 'verdict': 'hang', 'reason': 'r', 'flaky': true,"
    "  'origin': 'o', 'rerun': 'r', 'host': 'h', 'seconds': 1, 'as_expected': false,"
    "  'expected': {'reason': 'r', 'place': 'f:1'}, 'baseline': {'change': 'new'},"
    "  'failures': [{'number': 1, 'name': 'n', 'status': 'fail', 'details': 'd', 'depth': 1}],"
    "  'diagnosis': {'kind': 'spin', 'culprit': 'f', 'summary': 's', 'path': 'p', 'line': 1,"
    "   'cycle': [{'tid': 1, 'name': 'n', 'function': 'f', 'lock': 'l', 'holder': 1}],"
    "   'crash': {'registers': {'r0': '0'}}, 'earlier_crash': 'e', 'notes': ['n'],"
    "   'spin': {'folded': {'a;b': 1}, 'source': [{'line': 1, 'text': 't', 'samples': 1}]},"
    "   'threads': [{'name': 'n', 'state': 's', 'waits': 'w',"
    "    'frames': [{'function': 'f', 'file': 'f', 'source': 's', 'cycle_repeats': 4}]}]}}]}";

static Json *random_value(GRand *random)
{
    static const char *const pieces[] = {
        "\n", "\r", "\t",  " ", "\u00a0", "::",   "#",    "##[",      "<x>",    "]]>",       "&",
        "\"", "`",  "```", "|", "\\",     "\033", "\x7f", "\xc2\x9b", "\uFFFF", "ok 7 - no", "é"};
    g_autoptr(GString) text = g_string_new(NULL);

    switch (g_rand_int_range(random, 0, 16)) {
    case 0:
        return NULL;
    case 1:
        return json_object_new_int64(g_rand_boolean(random) ? INT64_MIN : INT64_MAX);
    case 2:
        return json_object_new_array();
    default:
        for (int count = g_rand_int_range(random, 0, 8); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        return json_text(text->str);
    }
}

static void garble(Json *value, GRand *random)
{
    for (size_t i = 0; i < json_length(value); i++)
        garble(json_at(value, i), random);
    if (!json_object_is_type(value, json_type_object))
        return;
    json_object_object_foreach(value, key, member)
    {
        if (g_rand_int_range(random, 0, json_get_text(value, key) ? 2 : 24) == 0)
            json_set(value, key, random_value(random));
        else
            garble(member, random);
    }
}

static void assert_absent(const char *pattern, const GString *out)
{
    if (g_regex_match_simple(pattern, out->str, G_REGEX_MULTILINE, 0))
        g_error("%s is in: %s", pattern, out->str);
}

static GString *render(void (*format)(const Report *, GString *), Json *results)
{
    GString *out = g_string_new(NULL);

    format(&(Report){.results = results, .directory = "."}, out);
    g_assert_true(g_utf8_validate_len(out->str, out->len, NULL));
    assert_absent("[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f]|##\\[", out);
    assert_absent(format == report_github ? "^(?!::(error|warning|notice) )." : "^\\s*::", out);
    return out;
}

static void test_garbled_results(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Json) results = json_tokener_parse(sample);
        g_autoptr(GMarkupParseContext) parser =
            g_markup_parse_context_new(&(const GMarkupParser){0}, 0, NULL, NULL);

        g_assert_nonnull(results);
        garble(results, random);
        g_string_free(render(report_text, results), TRUE);
        g_string_free(render(report_github, results), TRUE);
        g_autoptr(GString) tap = render(report_tap, results);
        g_autoptr(GString) junit = render(report_junit, results);
        g_autoptr(GString) html = render(report_html, results);
        g_autoptr(GString) markdown = render(report_markdown, results);

        assert_absent("^(?!TAP version 13$|1\\.\\.\\d$|(not )?ok [1-3] - |# ).", tap);
        assert_absent("<x>|\uFFFF", junit);
        assert_absent("<x>", html);
        assert_absent("^(?!    )([^`\\n]*`[^`\\n]*`)*[^`\\n]*<x>", markdown);
        g_assert_true(g_markup_parse_context_parse(parser, junit->str, -1, NULL));
        g_assert_true(g_markup_parse_context_end_parse(parser, NULL));
    }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/report/garbled", test_garbled_results);
    return g_test_run();
}
