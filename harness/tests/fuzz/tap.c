/* TAP: the answer is valid UTF-8, does not depend on how the bytes arrive, and forgives
 * no failure. */
#include "tests/fuzz/fuzz.h"

#include "tap/tap.h"

#include <inttypes.h>

typedef struct {
    GString *text;
    uint64_t top_points;
} Transcript;

static void record_text(GString *record, const char *text)
{
    g_assert_true(!text || g_utf8_validate(text, -1, NULL));
    g_string_append(g_string_append_c(record, text ? '[' : '-'), text ? text : "");
}

static void record_point(const TapPoint *point, void *data)
{
    Transcript *transcript = data;

    g_assert_cmpuint(point->depth, <=, TAP_MAX_DEPTH);
    transcript->top_points += point->depth == 0;
    g_string_append_printf(transcript->text, "%u %" PRIu64 " %d", point->depth, point->number,
                           point->status);
    record_text(transcript->text, point->name);
    record_text(transcript->text, point->reason);
    record_text(transcript->text, point->details);
}

/* Feeds the stream in pieces of that size. Returns whether it is TAP. */
static bool transcribe(const uint8_t *data, size_t size, size_t piece_size, GString *text)
{
    Transcript transcript = {text, 0};
    g_autoptr(TapParser) parser = tap_parser_new(false, record_point, &transcript);

    for (size_t done = 0; done < size; done += piece_size) {
        const size_t length = MIN(piece_size, size - done);
        /* A block of its own lets the sanitizer see a read beyond the piece. */
        g_autofree char *piece = g_memdup2(data + done, length);

        tap_parser_feed(parser, piece, length);
    }
    const TapSummary *summary = tap_parser_finish(parser);
    const uint64_t counted = summary->passed + summary->failed + summary->skipped + summary->todo;

    g_string_append_printf(
        text, "%d%d%d%d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, summary->is_tap,
        summary->has_plan, summary->all_skipped, summary->skipped_rest, summary->planned,
        summary->passed, summary->failed, summary->skipped, summary->todo);
    record_text(text, summary->skip_reason);
    record_text(text, summary->problem);
    g_assert_true(!summary->is_tap || counted == transcript.top_points);
    if (!summary->problem) {
        g_assert_cmpuint(summary->failed, ==, 0);
        g_assert_false(tap_parser_bailed_out(parser));
        g_assert_true(!summary->has_plan || summary->planned == counted);
    }
    return summary->is_tap;
}

static bool check(const uint8_t *data, size_t size)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) pieces = g_string_new(NULL);
    const bool is_tap = transcribe(data, size, size, whole);

    transcribe(data, size, size % 13 + 1, pieces);
    g_assert_cmpstr(pieces->str, ==, whole->str);
    return is_tap;
}

static void seed(GPtrArray *seeds)
{
    fuzz_add_text(seeds, "TAP version 14\npragma +strict\n1..3\nok 1 - a \\# b\r\n"
                         "not ok 3 # TODO later\n  ---\n  got: |\n    not ok\n  ...\n"
                         "ok 2 # SKIP caf\xe9\n");
    fuzz_add_text(seeds, "# Subtest: outer\n    # Subtest\n        not ok 1\n        1..1\n"
                         "    ok 1\n    1..1\nok 1 - outer\n1..1\n");
    fuzz_add_text(seeds, "KTAP version 1\n  KTAP version 1\n  1..1\n  not ok 1 a # XFAIL\nok 1 b\n"
                         "# Totals: pass:1 fail:0 xfail:0 xpass:0 skip:0 error:0\n");
    fuzz_add_text(seeds, "# random seed: 1\n1..4000000000\nok\nstray\rBail out! why");
    fuzz_add_text(seeds, "1..1\nok 1\n1..0 # Skipped: nothing\n");
}

const Fuzzed fuzzed_tap = {"tap", check, seed};
