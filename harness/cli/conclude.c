#include "cli/conclude.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "report/evidence.h"
#include "report/report.h"
#include "target/target.h"

#include <signal.h>

Json *conclude_report(const ResultsStore *store, unsigned format, bool has_shown_lines,
                      GError **error)
{
    Json *results = results_finish(store, error);

    if (results)
        report_write(format,
                     &(Report){results, store->directory, progress_is_terminal(stdout),
                               progress_wants_colour(stdout), has_shown_lines},
                     stdout);
    return results;
}

bool conclude_check_gdb(GError **error)
{
    return target_check_program("gdb-multiarch", "gdb-multiarch", error);
}

/* An expected failure's core is opened only if there is no other. */
static const Json *choose_result(const Json *list)
{
    const Json *chosen = NULL;

    for (size_t i = json_length(list); i-- > 0;)
        if (json_get(json_get(json_at(list, i), "diagnosis"), "core_program") &&
            (!chosen || json_get_bool(chosen, "as_expected") ||
             !json_get_bool(json_at(list, i), "as_expected")))
            chosen = json_at(list, i);
    return chosen;
}

static void restore_signals(void *unused)
{
    (void)unused;
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
}

void conclude_in_gdb(const ResultsStore *store, const Json *results)
{
    const Json *result = choose_result(json_get(results, "results"));
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) arguments = NULL;

    if (interrupt_signal())
        return;
    if (!result) {
        progress_say("--gdb: no program hung or crashed, so there is no core to open");
        return;
    }
    g_autofree char *directory =
        g_build_filename(store->directory, json_get_text_or_empty(result, "directory"), NULL);
    g_autofree char *command = evidence_gdb_command(json_get(result, "diagnosis"), directory);

    progress_say("opening %s on %s in gdb", json_get_text_or_empty(result, "case"),
                 json_get_text_or_empty(result, "target"));
    signal(SIGINT, SIG_IGN); /* Ctrl-C is for gdb now */
    if (!g_shell_parse_argv(command, NULL, &arguments, &error) ||
        !g_spawn_sync(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                      restore_signals, NULL, NULL, NULL, NULL, &error))
        progress_say("%s", error->message);
}
