#include "cli/commands.h"

#include "base/progress.h"
#include "base/text.h"
#include "guest/census.h"
#include "results/load.h"

static int guests_main(char **arguments, GError **error)
{
    enum {
        LIST,
        STOP
    };
    static const char *const actions[] = {[LIST] = "list", [STOP] = "stop", NULL};
    g_auto(Parsed) parsed = {0};
    g_autoptr(GString) lines = g_string_new(NULL);
    unsigned action;

    if (!options_parse(&command_guests, (const Option[]){{0}}, arguments, false, &parsed, error) ||
        !commands_action(&parsed, actions, &action, error) ||
        !commands_limit_operands(&parsed, 1, error))
        return EXIT_USAGE;
    if (action == STOP) {
        const unsigned in_use = census_stop();

        if (in_use > 0)
            progress_say("%u guest%s in use will stop when released", in_use, text_plural(in_use));
        return EXIT_AS_EXPECTED;
    }
    census_list(lines);
    if (lines->len > 0)
        printf("TARGET       QEMU     STATE      PROJECT\n%s", lines->str);
    return EXIT_AS_EXPECTED;
}

const CliCommand command_guests = {
    .name = "guests",
    .operands = "[list|stop]",
    .summary = "List or stop the warm guests",
    .details =
        "A guest lingers, paused, for a minute after its last use. ARCHRIG_LINGER sets another\n"
        "time; with 0, none lingers.\n\n"
        "  archrig guests stop\n",
    .main = guests_main,
};
