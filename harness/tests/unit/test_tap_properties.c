/* Properties of the TAP parser, on streams generated from a fixed seed. */
#include "tap/tap.h"

#include <inttypes.h>

enum {
    SEED = 14,
    ROUNDS = 1000
};

typedef enum {
    FAULT_NONE,
    FAULT_NOT_OK,
    FAULT_LOST_POINT,
    FAULT_EXTRA_POINT,
    FAULT_WRONG_NUMBER,
    FAULT_FAILED_SUBTEST,
    FAULT_BAIL_OUT,
    FAULT_EARLY_END,
    FAULT_COUNT,
} Fault;

#define PICK(rand, choices) ((choices)[g_rand_int_range(rand, 0, G_N_ELEMENTS(choices))])

static void record_text(GString *record, const char *text)
{
    g_assert_true(!text || g_utf8_validate(text, -1, NULL));
    g_string_append_printf(record, "[%s]", text ? text : "none");
}

static void record_point(const TapPoint *point, void *data)
{
    g_string_append_printf(data, "%u %" PRIu64 " %d", point->depth, point->number, point->status);
    record_text(data, point->name);
    record_text(data, point->reason);
    record_text(data, point->details);
}

/* All that the parser says of a stream that is fed in pieces of 1 to `largest` bytes. */
static char *transcribe(GRand *rand, const GString *stream, int largest)
{
    GString *record = g_string_new(NULL);
    g_autoptr(TapParser) parser = tap_parser_new(false, record_point, record);
    for (size_t done = 0; done < stream->len;) {
        size_t wanted = (size_t)g_rand_int_range(rand, 0, largest) + 1;
        size_t length = MIN(wanted, stream->len - done);
        /* A block of its own lets the sanitizer see a read beyond the piece. */
        g_autofree char *piece = g_memdup2(stream->str + done, length);
        tap_parser_feed(parser, piece, length);
        done += length;
    }

    const TapSummary *summary = tap_parser_finish(parser);
    g_string_append_printf(
        record, "%d%d%d%d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
        summary->is_tap, summary->has_plan, summary->all_skipped, summary->skipped_rest,
        summary->planned, summary->passed, summary->failed, summary->skipped, summary->todo);
    record_text(record, summary->skip_reason);
    record_text(record, summary->problem);
    g_assert_true(summary->failed == 0 || summary->problem);
    return g_string_free(record, FALSE);
}

static void check_chunking(GRand *rand, const GString *stream)
{
    g_autofree char *whole = transcribe(rand, stream, G_MAXINT32);
    g_autofree char *pieces = transcribe(rand, stream, 20);
    g_autofree char *bytes = transcribe(rand, stream, 1);
    g_assert_cmpstr(pieces, ==, whole);
    g_assert_cmpstr(bytes, ==, whole);
}

static void append_point(GRand *rand, GString *stream, int number)
{
    static const char *const endings[] = {
        "\n",
        " - name\r\n",
        " \\# TODO \xff\n",
        " # SKIP why\n",
        " # TODO why\n",
        "\n# not ok\nstray\n\n",
        "\n  ---\n  a: |\n    not ok\n  ...\n",
        "\n  ---\n  never: closed\n# comment\nstray\n",
    };
    if (g_rand_int_range(rand, 0, 4) == 0)
        g_string_append(stream, "# Subtest\n    ok 1\n    not ok 2 # TODO\n    1..2\n");
    g_string_append_printf(stream, "ok %d%s", number, PICK(rand, endings));
}

static void append_faulty_point(GRand *rand, GString *stream, int number, Fault fault)
{
    if (fault == FAULT_NOT_OK) {
        g_string_append_printf(stream, "not ok %d - name \\# SKIP\n", number);
    } else if (fault == FAULT_FAILED_SUBTEST) {
        g_string_append_printf(stream, "    not ok 1\n    1..1\nok %d\n", number);
    } else if (fault == FAULT_WRONG_NUMBER) {
        append_point(rand, stream, g_rand_boolean(rand) ? number + 1 : number - 1);
    } else if (fault != FAULT_LOST_POINT) {
        append_point(rand, stream, number);
        if (fault == FAULT_EXTRA_POINT)
            append_point(rand, stream, number);
        else if (fault == FAULT_BAIL_OUT)
            g_string_append(stream, "Bail out!\n");
    }
}

static GString *generate_stream(GRand *rand, Fault fault)
{
    static const char *const headers[] = {"", "TAP version 13\n", "TAP version 14\r\n", "hello\n"};
    GString *stream = g_string_new(PICK(rand, headers));
    int count = g_rand_int_range(rand, 2, 12);
    int victim = g_rand_int_range(rand, fault == FAULT_EARLY_END ? 2 : 1, count + 1);
    bool plan_first = g_rand_boolean(rand);

    if (plan_first)
        g_string_append_printf(stream, "1..%d\n", count);
    for (int number = 1; number <= count; number++) {
        if (number != victim)
            append_point(rand, stream, number);
        else if (fault == FAULT_EARLY_END)
            return stream;
        else
            append_faulty_point(rand, stream, number, fault);
    }
    if (!plan_first)
        g_string_append_printf(stream, "1..%d\n", count);
    return stream;
}

static void test_one_fault(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        Fault fault = (Fault)(round % FAULT_COUNT);
        g_autoptr(GString) stream = generate_stream(rand, fault);
        g_autoptr(TapParser) parser = tap_parser_new(false, NULL, NULL);

        tap_parser_feed(parser, stream->str, stream->len);
        const TapSummary *summary = tap_parser_finish(parser);
        if (!summary->is_tap || (summary->problem == NULL) != (fault == FAULT_NONE))
            g_error("wrong answer with fault %d:\n%s", fault, stream->str);
    }
}

static void test_chunking(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS / 4; round++) {
        g_autoptr(GString) stream = generate_stream(rand, (Fault)(round % FAULT_COUNT));
        check_chunking(rand, stream);
    }
}

/* Bytes alone would seldom get past a line's first word, so pieces of TAP are mixed in. */
static void test_random_bytes(void)
{
    static const char *const words[] = {
        "\n",    "\n", "\r", "\r\n", "\nok ", "\nnot ok", "\n1..",   "\n    ok",
        " ",     "  ", "\t", "#",    " # ",   "\\",       "SKIP",    "TODO",
        "XFAIL", "1",  "0",  "2",    "-",     "\n  ---",  "\n  ...", "KTAP version 1",
    };
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS / 4; round++) {
        g_autoptr(GString) stream = g_string_new(NULL);
        for (int i = 0; i < 200; i++) {
            if (g_rand_int_range(rand, 0, 8) <= round % 8)
                g_string_append_c(stream, (char)g_rand_int(rand));
            else
                g_string_append(stream, PICK(rand, words));
        }
        check_chunking(rand, stream);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tap/properties/one-fault", test_one_fault);
    g_test_add_func("/tap/properties/chunking", test_chunking);
    g_test_add_func("/tap/properties/random-bytes", test_random_bytes);
    return g_test_run();
}
