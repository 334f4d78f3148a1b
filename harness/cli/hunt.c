#include "cli/commands.h"

#include "base/progress.h"
#include "base/text.h"
#include "cli/conclude.h"
#include "replay/bundle.h"
#include "replay/hunt.h"
#include "report/report.h"
#include "results/load.h"

static const double DEFAULT_SECONDS = 120;

static bool read_large_number(const char *value, void *field, GError **error)
{
    return g_ascii_string_to_unsigned(value, 10, 1, UINT64_MAX, field, NULL) ||
           fail(error, ERROR_USAGE, "'%s' is not a whole number above zero", value);
}

static void say_outcome(const Json *result, FILE *stream)
{
    const Json *facts = json_get(result, "hunt");
    const int64_t schedules = json_get_integer(facts, "schedules");
    const double seconds = json_get_number(facts, "seconds");
    g_autofree char *time = text_duration(seconds);
    const char *verdict = json_get_text_or_empty(result, "verdict");

    if (json_get_bool(facts, "found"))
        fprintf(stream, "Found a schedule that ends in '%s'", verdict);
    else if (json_has_text(result, "verdict", "pass"))
        fputs("Found nothing", stream);
    else
        fprintf(stream, "Stopped at the verdict '%s'", verdict);
    fprintf(stream, ": %" G_GINT64_FORMAT " schedule%s tried in %s, %.1f a second, from seed %s.\n",
            schedules, text_plural((uint64_t)schedules), time,
            (double)schedules / MAX(seconds, 1e-3), json_get_text_or_empty(facts, "seed"));
}

static int hunt_single(HuntRequest *request, Single *single, const char *directory, unsigned format,
                       GError **error)
{
    Machine *machine = &single->job->machine;

    if (machine_cpus(machine) > 1)
        progress_say("a hunt uses one CPU, since only then does a schedule repeat");
    machine->cpus = 1;
    machine->counted_clock = true;
    request->single = single;
    if (!request->most_tries && request->most_seconds <= 0)
        request->most_seconds = DEFAULT_SECONDS;
    g_autoptr(ResultsStore) store = keep_open(single->cell, directory, error);
    g_autoptr(Json) results =
        store && hunt(request, store, error) ? conclude_report(store, format, true, error) : NULL;

    if (!results)
        return EXIT_ERRORS;
    say_outcome(json_at(json_get(results, "results"), 0), format == REPORT_TEXT ? stdout : stderr);
    return results_exit_status(results);
}

static int hunt_main(char **arguments, GError **error)
{
    g_auto(GStrv) targets = NULL;
    g_auto(GStrv) cflags = NULL;
    g_auto(Parsed) parsed = {0};
    Overrides overrides = {0};
    HuntRequest request = {.jobs = g_get_num_processors(), .seed = 1};
    const char *directory = NULL;
    unsigned format = REPORT_TEXT;
    int protocol = -1;
    const Option options[] = {
        OPTION_TARGETS(&targets, "the one target"),
        {"bundle", 0, "FILE", "where to write what it finds (default: CASE-TARGET.tar.gz)",
         option_text, &request.bundle, false},
        {"tries", 0, "N", "give up after so many schedules", read_large_number, &request.most_tries,
         false},
        {"time", 0, "SECONDS", "give up after so long (default: 120, without --tries)",
         option_seconds, &request.most_seconds, false},
        {"seed", 0, "N", "picks the schedules (default: 1)", read_large_number, &request.seed,
         false},
        {"jobs", 'j', "N", "guests at once (default: one for each core)", option_count,
         &request.jobs, false},
        {"timeout", 0, "SECONDS", "the limit for one try, on the guest's clock", option_seconds,
         &overrides.timeout, false},
        {"protocol", 0, "NAME", "judge by tap, by exit status, or auto", option_protocol, &protocol,
         false},
        {"cflags", 0, "FLAGS", "more flags for compiling sources", option_words, &cflags, false},
        OPTIONS_MACHINE(&overrides),
        {"results", 0, "DIR", "a new or empty directory (default: under results/)", option_text,
         &directory, false},
        {"format", 0, "FORMAT", "of the report on standard output", option_format, &format, false},
        {0},
    };

    if (!options_parse(&command_hunt, options, arguments, false, &parsed, error) ||
        !results_check_directory(directory, error) || !bundle_check_path(request.bundle, error))
        return EXIT_USAGE;
    const SingleRequest wanted = {.arguments = (const char *const *)parsed.operands,
                                  .target =
                                      commands_one_target((const char *const *)targets, error),
                                  .overrides = &overrides,
                                  .cflags = (const char *const *)cflags};
    g_autoptr(Single) single = wanted.target ? single_prepare(&wanted, error) : NULL;

    if (!single)
        return EXIT_USAGE;
    request.protocol =
        (Protocol)(protocol >= 0 ? (unsigned)protocol : single->cell->test->protocol);
    return hunt_single(&request, single, directory, format, error);
}

const CliCommand command_hunt = {
    .name = "hunt",
    .operands = "-t TARGET [OPTION...] CASE",
    .summary = "Try schedules until a case misbehaves, and write a bundle",
    .details =
        "Exit status: 0 nothing found, 1 found, 2 bad usage, 3 an error.\n\n"
        "  archrig hunt -t sparcv9 queue.c\n"
        "  archrig hunt -t ppc64 --time 10m --seed 7 --bundle stall.tar.gz tests/ pool_shutdown\n",
    .main = hunt_main,
};
