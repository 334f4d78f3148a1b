#include "cli/commands.h"

#include "cli/run_request.h"
#include "replay/bundle.h"
#include "results/load.h"
#include "suite/project.h"
#include "suite/single.h"

static const Json *find_result(const Json *results, const char *name, const Target *target,
                               GError **error)
{
    const Json *list = json_get(results, "results");

    for (size_t i = 0; i < json_length(list); i++) {
        const Json *result = json_at(list, i);

        if (!json_has_text(result, "case", name) || !json_has_text(result, "target", target->name))
            continue;
        if (json_get_text(result, "job"))
            return result;
        fail(error, ERROR_USAGE, "%s did not run on %s, so there is nothing to bundle", name,
             target->name);
        return NULL;
    }
    fail(error, ERROR_USAGE, "that run has no result for '%s' on %s", name, target->name);
    return NULL;
}

/* The command line of the run, less what does not bear on its results. */
static GStrv recall_run(const Json *results)
{
    const Json *selection = json_get(results, "selection");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add(builder, "run");
    for (size_t i = 0; i < json_length(json_get(selection, "options")); i++)
        g_strv_builder_add(builder, json_text_at(json_get(selection, "options"), i));
    g_strv_builder_add(builder, "--");
    for (size_t i = 0; i < json_length(json_get(selection, "arguments")); i++)
        g_strv_builder_add(builder, json_text_at(json_get(selection, "arguments"), i));
    return g_strv_builder_end(builder);
}

static bool bundle_result(const Json *results, const Json *result, const Target *target,
                          const char *directory, const char *chosen_path, GError **error)
{
    g_auto(GStrv) command_line = recall_run(results);
    g_auto(RunRequest) run = {0};

    if (!run_request_read(command_line, &run, error))
        return false;
    const SingleRequest wanted = {.arguments = (const char *const *)run.parsed.operands,
                                  .name = json_get_text(result, "case"),
                                  .target = target,
                                  .overrides = &run.run.overrides,
                                  .cflags = (const char *const *)run.cflags};
    g_autoptr(Single) single = single_prepare(&wanted, error);
    g_autofree char *digest = single ? job_digest(single->job) : NULL;

    if (!single)
        return false;
    if (!json_has_text(result, "job", digest))
        return fail(error, ERROR_USAGE, "%s has changed since that run; run it again first",
                    wanted.name);
    const Protocol protocol = (Protocol)(run.run.protocol >= 0 ? (unsigned)run.run.protocol
                                                               : single->cell->test->protocol);
    g_autoptr(Specimen) specimen = specimen_new(single->cell, protocol, single->job, 1, 1, error);
    g_autofree char *path = chosen_path ? g_strdup(chosen_path) : bundle_choose_path(single->cell);

    return specimen && bundle_write(path, specimen, result, directory, false, error);
}

static int bundle_main(char **arguments, GError **error)
{
    g_auto(GStrv) targets = NULL;
    g_auto(Parsed) parsed = {0};
    const char *directory = RESULTS_LATEST, *path = NULL;
    const Option options[] = {
        OPTION_TARGETS(&targets, "the one target"),
        {"results", 0, "DIR", "of the run (default: " RESULTS_LATEST ")", option_text, &directory,
         false},
        {"bundle", 0, "FILE", "where to write it (default: CASE-TARGET.tar.gz)", option_text, &path,
         false},
        {0},
    };

    if (!options_parse(&command_bundle, options, arguments, false, &parsed, error) ||
        !commands_limit_operands(&parsed, 1, error) || !bundle_check_path(path, error))
        return EXIT_USAGE;
    if (!parsed.operands[0])
        return fail(error, ERROR_USAGE, "bundle needs the name of a case");
    const Target *target = commands_one_target((const char *const *)targets, error);
    g_autoptr(Json) results = target ? results_load(directory, error) : NULL;
    const Json *result = results ? find_result(results, parsed.operands[0], target, error) : NULL;

    return result && bundle_result(results, result, target, directory, path, error)
               ? EXIT_AS_EXPECTED
               : EXIT_ERRORS;
}

const CliCommand command_bundle = {
    .name = "bundle",
    .operands = "-t TARGET [OPTION...] CASE",
    .summary = "Pack a case of a finished run, for someone else to replay",
    .details = "Run it where the run was made. Replaying such a bundle is a rerun: only a hunt's "
               "is exact.\n\n"
               "  archrig bundle -t ppc32 parser\n",
    .main = bundle_main,
};
