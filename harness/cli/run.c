#include "cli/commands.h"

#include "base/progress.h"
#include "base/text.h"
#include "cli/conclude.h"
#include "cli/run_request.h"
#include "report/report.h"
#include "results/cell.h"
#include "results/load.h"
#include "results/prune.h"
#include "target/registry.h"

enum {
    EXIT_UNTESTABLE = 125 /* to `git bisect run` */
};

/* A pipe gets every result as it comes. A terminal gets the grid, and until then only bad news. */
static void show_result(const Json *result, void *data)
{
    const unsigned format = *(const unsigned *)data;
    const bool is_plain = format == REPORT_TEXT && !progress_is_terminal(stdout);
    FILE *stream = is_plain ? stdout : stderr;
    g_autoptr(GString) line = g_string_new(NULL);

    if (!is_plain && (json_get_bool(result, "as_expected") || !progress_is_terminal(stderr)))
        return;
    report_line(result, progress_wants_colour(stream), line);
    progress_write(stream, line->str);
}

static void list_cells(const Matrix *matrix)
{
    for (guint i = 0; i < matrix->cells->len; i++) {
        const Cell *cell = &g_array_index(matrix->cells, Cell, i);
        g_autofree char *name = text_printable(cell->name);
        g_autofree char *line = g_strdup_printf("%-8s %s\n", cell->target->name, name);

        progress_write(stdout, line);
    }
}

/* `*store` stays NULL for a listing. */
static bool select_and_run(const RunRequest *request, ResultsStore **store, GError **error)
{
    const char *const *baselines = (const char *const *)request->baselines;
    g_autoptr(GPtrArray) targets = registry_select((const char *const *)request->targets, error);
    g_autoptr(Farm) farm =
        targets ? farm_new((const char *const *)request->uris, request->farm_file, error) : NULL;
    g_autoptr(Baseline) baseline = NULL;
    RunOptions options = request->run;
    unsigned format = request->format;

    if (!farm || !results_check_directory(options.results_directory, error))
        return false;
    if (baselines && !(baseline = results_load_baseline(baselines, error))) {
        g_prefix_error(error, "--baseline: ");
        return false;
    }
    const Selection selection = {(const char *const *)request->parsed.operands, targets,
                                 request->targets != NULL, options.jobs};
    const Scope scope = {&selection, options.rerun_options, options.repeat, request->shard,
                         request->failed_cells};
    g_autoptr(Matrix) matrix = matrix_select(&selection, error);
    g_autoptr(Json) plan = matrix ? plan_make(matrix, &scope, error) : NULL;

    if (!plan)
        return false;
    if (request->is_listing) {
        list_cells(matrix);
        return true;
    }
    if (!farm_connect(farm, request->slots, error))
        return false;
    g_autoptr(Timings) timings = farm_is_local(farm) ? NULL : timings_load(baselines);

    options.farm = farm;
    options.timings = timings;
    options.baseline = baseline;
    options.on_result = show_result;
    options.data = &format;
    return (*store = run_matrix(matrix, plan, &options, error)) != NULL;
}

/* A case that built and failed condemns the commit, whatever became of the others. */
static int status_for_bisect(const Json *results)
{
    const Json *list = json_get(results, "results");

    for (size_t i = 0; i < json_length(list); i++)
        if (cell_fails_gate(json_at(list, i)) && !cell_is_unbuilt(json_at(list, i)))
            return EXIT_UNEXPECTED;
    return results_exit_status(results) == EXIT_AS_EXPECTED ? EXIT_AS_EXPECTED : EXIT_UNTESTABLE;
}

static int carry_out(const RunRequest *request, GError **error)
{
    g_autoptr(ResultsStore) store = NULL;

    if (request->failed_cells && g_hash_table_size(request->failed_cells) == 0) {
        progress_say("no case failed in that run, so there is nothing to run again");
        return EXIT_AS_EXPECTED;
    }
    if ((request->wants_gdb && !conclude_check_gdb(error)) ||
        !select_and_run(request, &store, error))
        return EXIT_ERRORS;
    if (!store)
        return EXIT_AS_EXPECTED;
    g_autoptr(Json) results = conclude_report(store, request->format, true, error);
    g_autoptr(GError) trouble = NULL;

    if (!results)
        return EXIT_ERRORS;
    if (request->wants_gdb)
        conclude_in_gdb(store, results);
    if (request->kept_runs > 0 && !results_prune(request->kept_runs, &trouble))
        progress_say("%s", trouble->message);
    return request->is_bisecting ? status_for_bisect(results) : results_exit_status(results);
}

static int run_main(char **arguments, GError **error)
{
    g_auto(RunRequest) request = {0};

    if (!run_request_read(arguments, &request, error))
        return EXIT_USAGE;
    const int status = carry_out(&request, error);

    if (request.is_bisecting && !*error) /* or git would take the failure for the commit's */
        progress_check_output(error);
    if (!request.is_bisecting || !*error || error_is(*error, ERROR_INTERRUPTED))
        return status;
    progress_say("%s", (*error)->message);
    g_clear_error(error);
    return EXIT_UNTESTABLE;
}

const CliCommand command_run = {
    .name = "run",
    .operands = "[OPTION...] [CASE...]",
    .summary = "Run cases on every target",
    .details = "A CASE is a directory, a C or C++ file, an ELF program, or a case's name or glob.\n"
               "With none, it is the suite or the CMake or Meson project in this directory.\n"
               "Exit status: 0 all as expected, 1 a case was not, 2 bad usage, 3 only errors.\n"
               "SIGUSR1 shows where the running cases are.\n\n"
               "  archrig run tests/\n"
               "  archrig run -t ppc32,sparcv9 --timeout 5 parser.c\n"
               "  archrig run 'tls_*'\n"
               "  archrig run --baseline results/baseline --retries 2 --shard 1/3\n"
               "  archrig run --connect qemu+ssh://one/system --connect qemu+ssh://two/system\n"
               "  git bisect run archrig run --bisect -t sparcv9 queue.c\n",
    .main = run_main,
};
