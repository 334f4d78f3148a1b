#include "cli/commands.h"

#include "base/temporary.h"
#include "base/text.h"
#include "cli/conclude.h"
#include "replay/replay.h"
#include "report/evidence.h"
#include "report/report.h"
#include "results/load.h"

static void say_outcome(const Json *result, FILE *stream)
{
    const Json *facts = json_get(result, "replay");
    const Json *differences = json_get(facts, "differences");
    const bool is_exact = json_get_bool(facts, "exact");
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < json_length(differences); i++)
        g_ptr_array_add(phrases, g_strdup(json_text_at(differences, i)));
    g_autofree char *list = text_join(phrases);

    if (!is_exact)
        evidence_line(text, 0,
                      "This is a rerun, not an exact replay: the bundle is of a run, whose timing "
                      "was the host's.");
    if (!json_has_text(facts, "qemu", json_get_text(facts, "recorded_qemu")))
        evidence_line(text, 0, "The bundle was recorded with QEMU %s, and this is QEMU %s.",
                      json_get_text_or_empty(facts, "recorded_qemu"),
                      json_get_text_or_empty(facts, "qemu"));
    if (phrases->len > 0 && json_has_text(result, "verdict", "error"))
        evidence_line(text, 0, "The replay did not finish, so it says nothing about the record.");
    else if (phrases->len > 0)
        evidence_line(text, 0, "The outcome does not match the record: %s.", list);
    else
        evidence_line(text, 0, "The outcome matched the record%s.",
                      is_exact ? ", with the same output and stacks" : "");
    fputs(text->str, stream);
    fflush(stream);
}

static int replay_main(char **arguments, GError **error)
{
    g_auto(Parsed) parsed = {0};
    const char *directory = NULL;
    unsigned format = REPORT_TEXT;
    bool wants_gdb = false;
    const Option options[] = {
        {"gdb", 0, NULL, "then open gdb on the program as it hung or crashed", option_flag,
         &wants_gdb, false},
        {"results", 0, "DIR", "a new or empty directory (default: under results/)", option_text,
         &directory, false},
        {"format", 0, "FORMAT", "of the report on standard output", option_format, &format, false},
        {0},
    };

    if (!options_parse(&command_replay, options, arguments, false, &parsed, error) ||
        !commands_limit_operands(&parsed, 1, error) || !results_check_directory(directory, error) ||
        (wants_gdb && !conclude_check_gdb(error)))
        return EXIT_USAGE;
    if (!parsed.operands[0])
        return fail(error, ERROR_USAGE, "replay needs a bundle, as 'archrig hunt' writes");
    g_autofree char *rerun =
        text_shell_command((const char *const[]){"archrig", "replay", parsed.operands[0], NULL});
    g_autoptr(Temporary) unpacked = temporary_new(g_get_tmp_dir(), "archrig-replay-XXXXXX");

    if (!unpacked)
        return fail_errno(error, ERROR_HARNESS, "unpack the bundle in %s", g_get_tmp_dir());
    g_autoptr(Bundle) bundle = bundle_open(parsed.operands[0], unpacked->path, error);
    g_autoptr(ResultsStore) store = bundle ? keep_open(&bundle->cell, directory, error) : NULL;
    g_autoptr(Json) results = store && replay(bundle, rerun, store, error)
                                  ? conclude_report(store, format, true, error)
                                  : NULL;

    if (!results)
        return EXIT_ERRORS;
    say_outcome(json_at(json_get(results, "results"), 0), format == REPORT_TEXT ? stdout : stderr);
    if (wants_gdb)
        conclude_in_gdb(store, results);
    return results_exit_status(results);
}

const CliCommand command_replay = {
    .name = "replay",
    .operands = "[OPTION...] BUNDLE",
    .summary = "Run a bundle again, exactly",
    .details =
        "It needs QEMU, and neither a compiler nor cached images.\n"
        "Exit status: 0 the case passed as recorded, 1 it misbehaved or differed from the record,\n"
        "2 bad usage or a bad bundle, 3 an error.\n\n"
        "  archrig replay queue-sparcv9.tar.gz\n"
        "  archrig replay --gdb queue-sparcv9.tar.gz\n",
    .main = replay_main,
};
