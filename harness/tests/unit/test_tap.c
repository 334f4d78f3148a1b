/* The TAP parser against streams with known answers. */
#include "tap/tap.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *stream;
    const char *expected;
} Example;

#define TOTALS(pass, skip) \
    "# Totals: pass:" #pass " fail:0 xfail:0 xpass:0 skip:" #skip " error:0\n"

/* `expected` is what describe_summary() says in automatic mode. */
static const Example verdicts[] = {
    {"plain/empty", "", "not TAP"},
    {"plain/ok", "ok\nok\n", "not TAP"},
    {"plain/words", "okay\nok: done\nnot okay\nok then\nok 0.5s\n", "not TAP"},
    {"plain/go", "ok  \tpkg 0.1s\n", "not TAP"},
    {"plain/ranges", "1..10 of 20 items\n2..5\n1..\n    1..5\n", "not TAP"},
    {"plain/comments", "# not ok 1\n" TOTALS(0, 0), "not TAP"},
    {"plain/version", "TAP version 13 is supported\n", "not TAP"},
    {"detect/not-ok", "not ok\n", "1 of 1 tests failed"},
    {"detect/not-ok-colon", "not ok: x\n", "1 of 1 tests failed: : x"},
    {"detect/numbered", "ok 1\n", "no plan"},
    {"detect/dashed", "ok - a\n", "no plan"},
    {"detect/directive", "ok # SKIP\n", "no plan"},
    {"detect/version", "TAP version 14\n", "no plan"},
    {"detect/plan", "1..2\n", "planned 2 tests but ran 0"},
    {"detect/late-plan", "ok\nok\n1..2\n", "pass 2/0/0"},
    {"detect/subtest", "    1..2\n    ok 1\n", "a subtest failed or was left unfinished"},
    {"plan/skip-all", "1..0 # Skipped: no \\# fpu\n", "skip: no # fpu"},
    {"plan/skip-all-but-ran", "1..0\nok 1\n", "planned 0 tests but ran 1"},
    {"plan/middle", "ok 1\n1..2\nok 2\n", "a plan in the middle of the tests"},
    {"plan/both-ends", "1..1\nok 1\n1..1\n", "planned 2 tests but ran 1"},
    {"plan/twice-last", "ok 1\n1..1\n1..0\n", "more than one plan"},
    {"plan/huge", "1..4000000000\nok 1\n", "planned 4000000000 tests but ran 1"},
    {"plan/overflow", "1..18446744073709551617\nok\n",
     "planned 9223372036854775807 tests but ran 1"},
    {"number/shuffled", "1..3\nok 3\nok 1\nok 2\n", "pass 3/0/0"},
    {"number/repeated", "1..3\nok 3\nok 3\nok 1\n", "a test number is repeated"},
    {"number/outside", "1..2\nok 1\nok 3\n", "test 3 is outside the plan"},
    {"number/zero", "1..1\nok 0\n", "a test is numbered 0"},
    {"number/overflow", "1..1\nok 18446744073709551617\n", "a test number is far out of sequence"},
    {"directive/todo", "1..2\nnot ok 1 # todo\nok 2 # TODO x\n", "pass 0/0/2"},
    {"directive/escaped", "1..1\nnot ok 1 a \\# TODO\n", "1 of 1 tests failed: a # TODO"},
    {"directive/backslash", "1..1\nnot ok 1 a \\\\# TODO\n", "pass 0/0/1"},
    {"directive/url", "1..1\nnot ok 1 a#todo\n", "1 of 1 tests failed: a#todo"},
    {"directive/second-hash", "1..1\nnot ok # a # TODO\n", "1 of 1 tests failed: # a # TODO"},
    {"directive/after-word", "1..1\nok 1 bug #12 # SKIP later\n", "skip: later"},
    {"bail/first", "bail OUT! no disk\n1..1\nok 1\n", "bailed out: no disk"},
    {"bail/last", "1..1\nok 1\nBail out!", "bailed out"},
    {"bail/subtest", "1..1\n    Bail out! x\nok 1\n", "bailed out: x"},
    {"lines/crlf", "1..2\r\nok 1\r\nok 2\r\n", "pass 2/0/0"},
    {"lines/cr", "1..1\nok 1\n50%\rnot ok 2\n", "1 of 2 tests failed"},
    {"lines/unended", "1..1\nok 1", "pass 1/0/0"},
    {"lines/stray", "hi\n1..1\n\xff\n  not ok 1\nok 1\nbye\n", "pass 1/0/0"},
    {"lines/strict", "pragma +strict\n1..1\nhi\nok\n", "a line is not TAP, under pragma +strict"},
    {"lines/lax", "pragma +strict\n1..1\npragma -strict\nhi\nok\n", "pass 1/0/0"},
    {"yaml/hides-tap", "1..1\nok\n  ---\n  a: |\n    not ok\n    ...\n    Bail out!\n  ...\n",
     "pass 1/0/0"},
    {"yaml/unended", "1..1\nok 1\n  ---\n  a: b\nnot ok 2\n", "1 of 2 tests failed"},
    {"subtest/passes", "    ok 1\n    ok 2\n    1..2\nok 1\n1..1\n", "pass 1/0/0"},
    {"subtest/fails", "1..1\n        not ok 1\nok 1 a\n", "1 of 1 tests failed: a"},
    {"subtest/short", "1..1\n    1..2\n    ok 1\nok 1 a\n", "1 of 1 tests failed: a"},
    {"subtest/todo", "1..2\n    not ok 1\nnot ok 1 # TODO\nok 2\n", "pass 1/0/1"},
    {"subtest/orphan", "ok 1\n    not ok 1\n1..1\n", "a subtest failed or was left unfinished"},
    {"cmocka/groups", "1..2\nok 1\nnot ok 2 # SKIP b\n# ok - g\n1..0\n1..1\nok 1\n", "pass 2/1/0"},
    {"cmocka/short", "1..2\nok 1\n1..1\nok 1\nok 2\n", "a new plan before the last one was met"},
    {"cmocka/fails", "1..1\nnot ok 1 - a\n1..1\nok 1 - b\n", "1 of 2 tests failed: a"},
    {"glib/fails", "1..3\nnot ok 1 /a\nBail out!\n", "1 of 3 tests failed: /a"},
    {"kselftest/results", "1..3\nok 1 # XFAIL a\nok 2 # XPASS b\nok 3 # SKIP c\n", "pass 1/1/1"},
    {"kselftest/not-xfail", "1..1\nnot ok 1 a # XFAIL\n", "1 of 1 tests failed: a"},
    {"kselftest/runner", "1..1\n# 1..2\n# not ok 1\n# Bail out!\nok 1 a\n", "pass 1/0/0"},
    {"kselftest/totals", "TAP version 13\nok 1\nok 2 # SKIP\n" TOTALS(1, 1), "pass 1/1/0"},
    {"kselftest/wrong-totals", "ok 1\n" TOTALS(2, 0), "no plan"},
    {"kselftest/early-totals", "ok 1\n" TOTALS(1, 0) "ok 2\n", "no plan"},
    {"kselftest/short", "1..2\nok 1\n" TOTALS(1, 0), "planned 2 tests but ran 1"},
    {"kselftest/gives-up", "1..5\nok 2 # SKIP not root\n" TOTALS(0, 1), "rest skipped: not root"},
    {"kselftest/fails-first", "1..5\nnot ok 1\nok 3 # SKIP\n", "1 of 5 tests failed"},
    {"ktap/no-plan", "KTAP version 1\nok 1\nnot ok 2 # XFAIL\n", "pass 1/0/1"},
    {"ktap/empty", "KTAP version 1\n", "no plan"},
    {"ktap/gap", "KTAP version 1\nok 2\n", "a test number is missing"},
    {"ktap/ends-in-subtest", "KTAP version 1\nok 1\n  KTAP version 1\n", "no plan"},
    {"ktap/nested", "KTAP version 1\n1..1\n  1..1\n  not ok 1\nok 1\n", "1 of 1 tests failed"},
    {"ktap/in-tap", "1..1\n  KTAP version 1\n  not ok 1\nok 1\n", "1 of 1 tests failed"},
};

/* `expected` is what record_point() writes. */
static const Example points[] = {
    {"names", "ok - a \\\\ \\# \\b\nnot ok 7 -b\nok 3 \xff # SKIP c \\#\n",
     "0 1 pass [a \\ # \\b]\n0 7 fail [-b]\n0 3 skip [\uFFFD] (c #)\n"},
    {"yaml", "not ok\r\n  ---\r\n  a:\r\n\r\n    b: \xff\r\n  ...\r\nok\r\n",
     "0 1 fail [] {a:\n\n  b: \uFFFD\n}\n0 2 pass []\n"},
    {"comments-after", "1..2\nnot ok 1\n# why\nok 2\n", "0 1 fail [] {why\n}\n0 2 pass []\n"},
    {"comments-before", "# random seed: R0\n1..2\nok 1\n# why\nnot ok 2\n# end\n",
     "0 1 pass []\n0 2 fail [] {why\n}\n"},
    {"depth", "# Subtest: a\n        ok 1 c\n    ok 1 b\nok 1 a # TODO\n",
     "2 1 pass [c]\n1 1 pass [b]\n0 1 todo [a]\n"},
    {"ktap-depth", "KTAP version 1\n  1..1\n    1..1\n    ok 1\n  ok 1\nok 1\n",
     "2 1 pass []\n1 1 pass []\n0 1 pass []\n"},
};

static char *describe_summary(const TapSummary *summary)
{
    if (!summary->is_tap)
        return g_strdup(summary->problem ? summary->problem : "not TAP");
    if (summary->skipped_rest) {
        g_assert_nonnull(summary->problem);
        if (summary->skip_reason)
            return g_strconcat("rest skipped: ", summary->skip_reason, NULL);
    }
    if (summary->problem)
        return g_strdup(summary->problem);
    if (summary->all_skipped)
        return g_strconcat("skip: ", summary->skip_reason, NULL);
    return g_strdup_printf("pass %" PRIu64 "/%" PRIu64 "/%" PRIu64, summary->passed,
                           summary->skipped, summary->todo);
}

static char *judge(const char *stream, bool required)
{
    g_autoptr(TapParser) parser = tap_parser_new(required, NULL, NULL);
    tap_parser_feed(parser, stream, strlen(stream));
    return describe_summary(tap_parser_finish(parser));
}

static void test_verdict(const void *data)
{
    const Example *example = data;
    g_autofree char *automatic = judge(example->stream, false);
    g_autofree char *required = judge(example->stream, true);

    g_assert_cmpstr(automatic, ==, example->expected);
    if (g_str_equal(example->expected, "not TAP"))
        g_assert_false(g_str_has_prefix(required, "pass") || g_str_has_prefix(required, "skip"));
    else
        g_assert_cmpstr(required, ==, example->expected);
}

static void record_point(const TapPoint *point, void *data)
{
    static const char *const statuses[] = {"pass", "fail", "skip", "todo"};
    GString *record = data;

    g_string_append_printf(record, "%u %" PRIu64 " %s [%s]", point->depth, point->number,
                           statuses[point->status], point->name);
    if (point->reason)
        g_string_append_printf(record, " (%s)", point->reason);
    if (point->details)
        g_string_append_printf(record, " {%s}", point->details);
    g_string_append_c(record, '\n');
}

static void test_points(const void *data)
{
    const Example *example = data;
    g_autoptr(GString) record = g_string_new(NULL);
    g_autoptr(TapParser) parser = tap_parser_new(false, record_point, record);

    tap_parser_feed(parser, example->stream, strlen(example->stream));
    tap_parser_finish(parser);
    g_assert_cmpstr(record->str, ==, example->expected);
}

static void test_progress(void)
{
    static const char start[] = "1..3\nok 1\nBail out! x";
    g_autoptr(TapParser) parser = tap_parser_new(false, NULL, NULL);

    tap_parser_feed(parser, NULL, 0);
    tap_parser_feed(parser, start, strlen(start));
    g_assert_cmpuint(tap_parser_summary(parser)->planned, ==, 3);
    g_assert_cmpuint(tap_parser_summary(parser)->passed, ==, 1);
    g_assert_false(tap_parser_bailed_out(parser));

    tap_parser_feed(parser, "\nok 2\n", 6);
    g_assert_true(tap_parser_bailed_out(parser));
    g_assert_cmpuint(tap_parser_finish(parser)->passed, ==, 1);
    g_assert_cmpstr(tap_parser_finish(parser)->problem, ==, "bailed out: x");
}

static void check_corpus_stream(const char *path, bool success, bool required)
{
    g_autofree char *stream = NULL;
    size_t length = 0;
    g_assert_true(g_file_get_contents(path, &stream, &length, NULL));

    g_autoptr(TapParser) parser = tap_parser_new(required, NULL, NULL);
    tap_parser_feed(parser, stream, length);
    const char *problem = tap_parser_finish(parser)->problem;
    if (success != (problem == NULL))
        g_test_fail_printf("%s: %s", path, problem ? problem : "passed");
}

static void test_corpus(void)
{
    static const char corpus[] = "../shared/tap-corpus";
    g_autofree char *table_path = g_build_filename(corpus, "expected.tsv", NULL);
    g_autofree char *table = NULL;
    if (!g_file_get_contents(table_path, &table, NULL, NULL)) {
        g_test_skip("the corpus is not present");
        return;
    }

    g_auto(GStrv) rows = g_strsplit(g_strchomp(table), "\n", -1);
    g_assert_cmpuint(g_strv_length(rows), >, 1);
    for (size_t i = 1; rows[i]; i++) {
        g_auto(GStrv) fields = g_strsplit(rows[i], "\t", 2);
        g_autofree char *path = g_build_filename(corpus, fields[0], NULL);
        bool success = g_strcmp0(fields[1], "yes") == 0;
        check_corpus_stream(path, success, false);
        check_corpus_stream(path, success, true);
    }
}

static void add_examples(const char *prefix, const Example *examples, size_t count,
                         GTestDataFunc test)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strconcat(prefix, examples[i].name, NULL);
        g_test_add_data_func(path, &examples[i], test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_examples("/tap/verdict/", verdicts, G_N_ELEMENTS(verdicts), test_verdict);
    add_examples("/tap/points/", points, G_N_ELEMENTS(points), test_points);
    g_test_add_func("/tap/progress", test_progress);
    g_test_add_func("/tap/corpus", test_corpus);
    return g_test_run();
}
