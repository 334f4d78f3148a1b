/* archrig.yml as people really save it gives the same case as a clean one, or says what
 * is wrong. */
#include "base/files.h"
#include "suite/suite.h"

#include <string.h>

static Case *load(const char *content, gssize length, GError **error)
{
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(directory, SUITE_FILE, NULL);
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    g_autoptr(GPtrArray) inner = g_ptr_array_new();

    g_assert_true(g_file_set_contents(path, content, length, NULL));
    g_autoptr(Suite) suite = suite_load(directory, error);
    const bool is_loaded = suite && suite_find_cases(suite, cases, inner, error);

    files_remove_tree(directory);
    return is_loaded && cases->len == 1 ? g_ptr_array_steal_index(cases, 0) : NULL;
}

static void assert_is_the_case(const char *content, gssize length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Case) test = load(content, length, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(test->name, ==, "one");
    g_assert_cmpfloat(test->timeout, ==, 120);
    g_assert_cmpuint(test->memory, ==, 1024);
    g_assert_cmpstrv(test->arguments, ((const char *[]){"-v", NULL}));
    g_assert_cmpstr(test->command[2], ==, "true");
    g_assert_null(test->skip_reason);
    g_assert_null(test->flaky_reason);
    g_assert_true(!test->cflags || !*test->cflags);
}

static void test_same_case(void)
{
    static const char *const spellings[] = {
        "cases:\n  one:\n    command: 'true'\n    args: [-v]\n    timeout: 120\n    memory: 1024\n",
        "\xef\xbb\xbf"
        "cases:\r\n  one:\r\n    command: true\r\n    args: -v\r\n    timeout: 2m\r\n    memory: "
        "1G\r\n",
        "---\n# note\ncases:\n\n    one: # note\n        command: \"true\"\n        args:\n        "
        "- -v\n"
        "        timeout: \"120\"\n        memory: 1 GiB   \n...\n",
        "defaults: {timeout: 120s, memory: 1024M}\ncases: {one: {command: true, args: -v}, 'o*': "
        "{timeout: 2 min}}",
        "defaults: {skip: later, flaky: true}\rcases:\r  'o*': {timeout: 1}\r  one:\r    "
        "command:\t'true'\r"
        "    args: !!str -v\r    timeout: 120.0\r    memory: 1g\r    skip: False\r    flaky: no\r  "
        "  cflags: null",
    };
    gsize length;
    g_autofree char *wide = g_convert(spellings[0], -1, "UTF-16", "UTF-8", NULL, &length, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_is_the_case(spellings[i], -1);
    assert_is_the_case(wide, (gssize)length);
}

static void test_mistakes_are_named(void)
{
    static const char *const mistakes[][2] = {
        {"cases:\n\tone: {}\n", ":2: *spaces, not tabs*"},
        {"cases:\n  one: {command: caf\xe9 x}\n", ":2: *save the file as UTF-8"},
        {"cases:\n  one:\n    command: x\n    timeout: 1,5\n", ":4: timeout: '1,5' is not a time*"},
        {"cases:\n  one:\n    command: x\n    timeout: 0\n",
         ":4: timeout: '0' is not a time above zero*"},
        {"cases:\n  one:\n    command:\n", ":3: command: the value is missing"},
        {"cases:\n  - one\n", ":2: expected 'key: value' lines here"},
        {"cases:\n  one: {command: x, cpus: [1]}\n",
         ":2: cpus: expected a single value, not a list"},
        {"cases:\n  one: {command: x, files: gone}\n", ":2: files: no file matches 'gone'"},
        {"cases:\n  one: {command: x, expect: {verdict: hang}}\n",
         ":2: an expected failure needs a 'reason'"},
        {"cases:\n  one:\n    command: ! grep x\n",
         ":3: a value that starts with '!' needs quotes"},
        {"cases:\n  one:\n    files: *.json\n", ":3: *a glob that starts with '*' needs quotes"},
        {"cases:\n  *_slow: {}\n", ":2: *a glob that starts with '*' needs quotes"},
        {"cases:\n\u00a0\u00a0one: {}\n", ":2: this line is indented with a no-break space"},
        {"defaults: &all {}\ncases:\n  one: {<<: *all}\n",
         ":3: merging with '<<' is not supported*"},
        {"cases:\n  one: {command: x, env: A=1 B=2}\n", ":2: env: *one variable or several*"},
        {"cases:\n  one: {command: ~}\n", ":2: command: the value is missing"},
        {"cases:\n  one: {command: x, args: -a\u00a0-b}\n", ":2: args: *has a no-break space*"},
        {"```yaml\ncases: {}\n```\n", ":1: *remove Markdown's ``` lines"},
        {"cases: {}\n---\ncases: {}\n", ":3: a second document*"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *pattern = g_strconcat("*" SUITE_FILE, mistakes[i][1], NULL);

        g_assert_null(load(mistakes[i][0], -1, &error));
        g_assert_error(error, ARCHRIG_ERROR, ERROR_USAGE);
        if (!g_pattern_match_simple(pattern, error->message))
            g_assert_cmpstr(error->message, ==, pattern);
    }
}

static void test_limits(void)
{
    g_autofree char *deep = g_strnfill(100 * 1000, '[');
    g_autoptr(GString) wide = g_string_new("suites: [");
    g_autoptr(GError) too_deep = NULL;
    g_autoptr(GError) too_wide = NULL;

    for (unsigned i = 0; i < 500 * 1000; i++)
        g_string_append(wide, "a,");
    g_assert_null(load(deep, -1, &too_deep));
    g_assert_true(g_str_has_suffix(too_deep->message, "nested more than 64 deep"));
    g_assert_null(load(wide->str, -1, &too_wide));
    g_assert_true(g_str_has_suffix(too_wide->message, "more than 500000 keys and values"));
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/suite-file/same-case", test_same_case);
    g_test_add_func("/suite-file/mistakes-are-named", test_mistakes_are_named);
    g_test_add_func("/suite-file/limits", test_limits);
    return g_test_run();
}
