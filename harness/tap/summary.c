/* Judges a finished stream, and puts its problem into words. */
#include "tap/state.h"

#include <inttypes.h>

static uint64_t summary_total(const TapSummary *summary)
{
    return summary->passed + summary->failed + summary->skipped + summary->todo;
}

static char *join_detail(const char *problem, const GString *detail)
{
    return detail->len > 0 ? g_strconcat(problem, ": ", detail->str, NULL) : g_strdup(problem);
}

/* What the program reported as wrong, or a breach of the protocol that nothing excuses. */
static char *describe_failure(const TapParser *parser)
{
    const TapSummary *summary = &parser->summary;
    const TapLevel *top = &parser->levels.stack[0];

    /* GLib follows a failed point with a bare "Bail out!", and the point says more. */
    if (parser->bailed_out && (parser->bail_reason->len > 0 || summary->failed == 0))
        return join_detail("bailed out", parser->bail_reason);
    if (summary->failed > 0) {
        g_autofree char *count =
            g_strdup_printf("%" PRIu64 " of %" PRIu64 " tests failed", summary->failed,
                            MAX(summary->planned, summary_total(summary)));
        return join_detail(count, parser->first_failure);
    }
    if (top->child_failed)
        return g_strdup("a subtest failed or was left unfinished");
    return g_strdup(top->fault);
}

static char *describe_unmet_plan(const TapParser *parser, bool in_subtest)
{
    const TapSummary *summary = &parser->summary;
    const TapLevel *top = &parser->levels.stack[0];

    if (!top->has_plan) {
        bool plan_is_optional = top->count > 0 && (parser->ktap || parser->ends_with_totals);
        if (!plan_is_optional || in_subtest)
            return g_strdup("no plan");
        return tap_level_meets(top, top->count) ? NULL : g_strdup("a test number is missing");
    }
    if (top->count != top->planned) {
        return g_strdup_printf("planned %" PRIu64 " tests but ran %" PRIu64, summary->planned,
                               summary_total(summary));
    }
    if (top->highest > top->planned)
        return g_strdup_printf("test %" PRIu64 " is outside the plan", top->highest);
    return NULL;
}

void tap_summary_settle(TapParser *parser)
{
    TapSummary *summary = &parser->summary;
    if (!summary->is_tap) {
        *summary = (TapSummary){0};
        return;
    }

    bool in_subtest = parser->levels.depth > 0;
    (void)tap_levels_enter(&parser->levels, 0, 0);

    parser->problem = describe_failure(parser);
    if (!parser->problem) {
        parser->problem = describe_unmet_plan(parser, in_subtest);
        summary->skipped_rest = parser->problem && parser->ends_with_skip;
    }
    summary->problem = parser->problem;
    summary->all_skipped = !parser->problem && summary->skipped == summary_total(summary);
    if ((summary->all_skipped || summary->skipped_rest) && parser->skip_reason->len > 0)
        summary->skip_reason = parser->skip_reason->str;
}
