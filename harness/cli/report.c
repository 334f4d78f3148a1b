#include "cli/commands.h"

#include "base/files.h"
#include "base/progress.h"
#include "report/report.h"
#include "results/load.h"
#include "results/store.h"

/* A baseline with a hole would let a case vanish unnoticed, and an error says nothing of a case. */
static bool save_baseline(const Json *results, const char *directory, GError **error)
{
    g_autofree char *plan = g_build_filename(directory, RESULTS_PLAN, NULL);
    g_autofree char *path = g_build_filename(directory, RESULTS_SUMMARY, NULL);
    const Json *list = json_get(results, "results");

    if (!json_get_bool(results, "complete"))
        return fail(error, ERROR_USAGE, "a baseline needs every shard, and each run finished");
    for (size_t i = 0; i < json_length(list); i++)
        if (json_has_text(json_at(list, i), "verdict", "error"))
            return fail(error, ERROR_USAGE, "a baseline cannot have errors, and %s on %s is one",
                        json_get_text(json_at(list, i), "case"),
                        json_get_text(json_at(list, i), "target"));
    if (g_file_test(plan, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_USAGE, "%s holds a run, which a baseline would overwrite",
                    directory);
    g_autoptr(Baseline) baseline = baseline_new(results);

    return files_make_directory(directory, 0777, error) && baseline_save(baseline, path, error);
}

static int report_main(char **arguments, GError **error)
{
    static const char *const latest[] = {RESULTS_LATEST, NULL};
    g_auto(Parsed) parsed = {0};
    g_auto(GStrv) baselines = NULL;
    g_autoptr(Baseline) baseline = NULL;
    g_autofree char *directory = NULL;
    const char *saved = NULL;
    unsigned format = REPORT_TEXT;
    Merge merge = {0};
    const Option options[] = {
        OPTION_FORMAT(&format),
        {"baseline", 0, "RESULTS", "fail only for what is worse than in these results", option_list,
         &baselines, false},
        {"partial", 0, NULL, "accept that shards are missing", option_flag, &merge.is_partial,
         false},
        {"save-baseline", 0, "DIR", "write the outcomes there, in place of a report", option_text,
         &saved, false},
        {0},
    };

    if (!options_parse(&command_report, options, arguments, false, &parsed, error))
        return EXIT_USAGE;
    if (baselines && !(baseline = results_load_baseline((const char *const *)baselines, error))) {
        g_prefix_error(error, "--baseline: ");
        return EXIT_USAGE;
    }
    merge.paths = parsed.operands[0] ? (const char *const *)parsed.operands : latest;
    merge.baseline = baseline;
    g_autoptr(Json) results = results_merge(&merge, &directory, error);

    if (!results)
        return EXIT_USAGE;
    if (saved)
        return save_baseline(results, saved, error) ? EXIT_AS_EXPECTED : EXIT_ERRORS;
    report_write(format,
                 &(Report){results, directory, progress_is_terminal(stdout),
                           progress_wants_colour(stdout), false},
                 stdout);
    return results_exit_status(results);
}

const CliCommand command_report = {
    .name = "report",
    .operands = "[OPTION...] [RESULTS...]",
    .summary = "Merge, compare and render runs",
    .details =
        "RESULTS is a results directory or a results.json; the default is results/latest.\n"
        "Exit status: 0 all as expected, 1 a case was not, 2 bad usage or a repeated shard,\n"
        "3 only errors, or a run that is unfinished or missing.\n\n"
        "  archrig report --format junit shard-1 shard-2 shard-3 >junit.xml\n"
        "  archrig report --baseline main-results results/latest\n"
        "  archrig report --save-baseline results/baseline\n",
    .main = report_main,
};
