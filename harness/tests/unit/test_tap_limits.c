/* The TAP parser at and beyond its limits. `-m slow` makes the floods 16 times as large. */
#include "tap/tap.h"

#include <string.h>
#include <sys/resource.h>

enum {
    MEBIBYTE = 1024 * 1024,
    MAX_GROWTH_KIB = 6 * 1024
};

/* A stream of `head`, then `filler` over and over, then `tail`. */
typedef struct {
    const char *name;
    const char *head, *filler, *tail;
    unsigned mebibytes;
    const char *problem;
} Flood;

#define TOO_LONG "a TAP line is too long to read"

static const Flood floods[] = {
    {"stray-line", "1..1\n", "x", "\nok 1\n", 64, NULL},
    {"name", "1..1\nok 1 ", "x", "\n", 64, NULL},
    {"reason", "1..1\nnot ok 1 # TODO ", "x#", "\n", 1, NULL},
    {"lost-skip", "1..1\nok 1 ", "x", " # SKIP\n", 1, TOO_LONG},
    {"lost-todo", "1..1\nnot ok 1 ", "x", " # TODO\n", 1, TOO_LONG},
    {"lost-number", "1..1\nok ", " ", "2\n", 1, TOO_LONG},
    {"lost-digit", "1..", "0", "1\n", 1, TOO_LONG},
    {"lost-junk", "ok 1\n1..1", " ", "junk\n", 1, TOO_LONG},
    {"indentation", "1..1\nok 1\n", " ", "Bail out!\n", 1, "bailed out"},
    {"short-lines", "1..1\n", "some text\n", "ok 1\n", 8, NULL},
    {"carriage-returns", "1..1\n", "50%\r", "ok 1\n", 1, NULL},
    {"comments", "1..1\nok 1\n", "# some text\n", "", 8, NULL},
    {"yaml", "1..1\nok 1\n  ---\n", "  key: value\n", "", 8, NULL},
    {"groups", "", "1..2\nok 2\nok 1\n", "", 1, NULL},
};

static void feed(TapParser *parser, const char *text)
{
    tap_parser_feed(parser, text, strlen(text));
}

static void check_point_size(const TapPoint *point, void *data)
{
    (void)data;
    g_assert_cmpuint(strlen(point->name), <=, TAP_MAX_LINE);
    g_assert_cmpuint(point->details ? strlen(point->details) : 0, <=, TAP_MAX_DETAILS);
}

static long peak_kib(void)
{
    struct rusage usage;
    g_assert_cmpint(getrusage(RUSAGE_SELF, &usage), ==, 0);
    return usage.ru_maxrss;
}

static void test_flood(const void *data)
{
    const Flood *flood = data;
    g_autoptr(GString) block = g_string_sized_new(MEBIBYTE);
    while (block->len < MEBIBYTE)
        g_string_append(block, flood->filler);

    long before = peak_kib();
    g_autoptr(TapParser) parser = tap_parser_new(false, check_point_size, NULL);
    feed(parser, flood->head);
    for (unsigned i = 0; i < flood->mebibytes * (g_test_slow() ? 16 : 1); i++)
        tap_parser_feed(parser, block->str, block->len);
    feed(parser, flood->tail);

    g_assert_true(tap_parser_finish(parser)->is_tap);
    g_assert_cmpstr(tap_parser_summary(parser)->problem, ==, flood->problem);
    g_assert_cmpint(peak_kib() - before, <, MAX_GROWTH_KIB);
}

/* Wherever the cut falls in its directive, a skip does not become a pass. */
static void test_cut_directive(void)
{
    for (size_t length = TAP_MAX_LINE - 20; length < TAP_MAX_LINE; length++) {
        g_autofree char *name = g_strnfill(length, 'x');
        g_autofree char *stream = g_strconcat("1..1\nok 1 ", name, " # SKIP why\n", NULL);
        g_autoptr(TapParser) parser = tap_parser_new(false, NULL, NULL);

        feed(parser, stream);
        const TapSummary *summary = tap_parser_finish(parser);
        g_assert_true(summary->all_skipped || summary->problem);
    }
}

static void check_nesting(size_t deepest, const char *innermost, const char *problem)
{
    g_autofree char *spaces = g_strnfill(4 * deepest, ' ');
    g_autoptr(TapParser) parser = tap_parser_new(false, NULL, NULL);

    feed(parser, spaces);
    feed(parser, innermost);
    for (size_t depth = deepest; depth-- > 0;) {
        tap_parser_feed(parser, spaces, 4 * depth);
        feed(parser, "ok 1\n");
    }
    feed(parser, "1..1\n");
    g_assert_cmpstr(tap_parser_finish(parser)->problem, ==, problem);
}

static void test_nesting(void)
{
    check_nesting(TAP_MAX_DEPTH, "ok 1\n", NULL);
    check_nesting(TAP_MAX_DEPTH + 1, "1..2\n", "subtests are nested more than 64 deep");
    check_nesting(10 * TAP_MAX_DEPTH, "not ok 1\n", "1 of 1 tests failed");
}

/* Test `count` comes first, and the others follow in order. */
static bool reordering_passes(unsigned count)
{
    char line[32];
    g_autoptr(TapParser) parser = tap_parser_new(false, NULL, NULL);

    g_snprintf(line, sizeof line, "1..%u\nok %u\n", count, count);
    feed(parser, line);
    for (unsigned number = 1; number < count; number++) {
        int length = g_snprintf(line, sizeof line, "ok %u\n", number);
        tap_parser_feed(parser, line, (size_t)length);
    }
    return tap_parser_finish(parser)->problem == NULL;
}

static void test_reordering(void)
{
    g_assert_true(reordering_passes(TAP_MAX_REORDER));
    g_assert_false(reordering_passes(TAP_MAX_REORDER + 1));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(floods); i++) {
        g_autofree char *path = g_strconcat("/tap/limits/flood/", floods[i].name, NULL);
        g_test_add_data_func(path, &floods[i], test_flood);
    }
    g_test_add_func("/tap/limits/cut-directive", test_cut_directive);
    g_test_add_func("/tap/limits/nesting", test_nesting);
    g_test_add_func("/tap/limits/reordering", test_reordering);
    return g_test_run();
}
