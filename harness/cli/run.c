#include "cli/commands.h"

#include "base/progress.h"
#include "base/text.h"
#include "guest/backend_qemu.h"
#include "report/report.h"
#include "results/load.h"
#include "run/run.h"
#include "target/registry.h"

static bool read_protocol(const char *value, void *field, GError **error)
{
    unsigned protocol = PROTOCOL_AUTO;
    const bool is_valid = text_parse_choice(value, protocol_names, &protocol, error);

    *(int *)field = (int)protocol;
    return is_valid;
}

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

static ResultsStore *select_and_run(const Parsed *parsed, const char *const *target_words,
                                    const RunOptions *options, GError **error)
{
    g_autoptr(GPtrArray) targets = registry_select(target_words, error);

    if (!targets || !results_check_directory(options->results_directory, error))
        return NULL;
    const Selection selection = {(const char *const *)parsed->operands, targets,
                                 target_words != NULL, options->jobs};
    g_autoptr(Matrix) matrix = matrix_select(&selection, error);

    return matrix ? run_matrix(matrix, options, error) : NULL;
}

static int run_main(char **arguments, GError **error)
{
    g_auto(GStrv) targets = NULL;
    g_auto(GStrv) cflags = NULL;
    g_auto(Parsed) parsed = {0};
    unsigned format = REPORT_TEXT;
    RunOptions run = {.jobs = g_get_num_processors(),
                      .protocol = -1,
                      .backend = backend_qemu(),
                      .on_result = show_result,
                      .data = &format};
    const Option options[] = {
        OPTION_TARGETS(&targets, "where to run; 'archrig targets' lists them"),
        {"jobs", 'j', "N", "guests and compilers at once (default: one for each core)",
         option_count, &run.jobs, false},
        {"timeout", 0, "SECONDS", "the limit for every case (default: its own, or 30)",
         option_seconds, &run.overrides.timeout, true},
        {"protocol", 0, "NAME", "judge by tap, by exit status, or auto", read_protocol,
         &run.protocol, true},
        {"cflags", 0, "FLAGS", "more flags for compiling sources, such as -static", option_words,
         &cflags, true},
        OPTIONS_MACHINE(&run.overrides),
        {"results", 0, "DIR", "a new or empty directory (default: under results/)", option_text,
         &run.results_directory, false},
        {"format", 0, "FORMAT", "of the report on standard output", option_format, &format, false},
        {0},
    };

    if (!options_parse(&command_run, options, arguments, false, &parsed, error))
        return EXIT_USAGE;
    run.cflags = (const char *const *)cflags;
    run.rerun_options = (const char *const *)parsed.repeated;
    g_autoptr(ResultsStore) store =
        select_and_run(&parsed, (const char *const *)targets, &run, error);
    g_autoptr(Json) results = store ? results_finish(store, error) : NULL;

    if (!results)
        return EXIT_ERRORS;
    report_write(format,
                 &(Report){results, store->directory, progress_is_terminal(stdout),
                           progress_wants_colour(stdout), true},
                 stdout);
    return results_exit_status(results);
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
               "  archrig run 'tls_*'\n",
    .main = run_main,
};
