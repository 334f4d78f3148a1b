#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "guest/keeper.h"
#include "results/load.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

static const CliCommand *const commands[] = {
    &command_run,    &command_report,    &command_exec,   &command_shell,   &command_profile,
    &command_hunt,   &command_replay,    &command_bundle, &command_targets, &command_images,
    &command_guests, &command_toolchain, &command_doctor,
};

static void show_usage(FILE *stream)
{
    fputs("usage: archrig COMMAND [OPTION...] [ARGUMENT...]\n\n"
          "Runs test programs on real Linux kernels for other processors, and says why they "
          "hang.\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'archrig COMMAND --help' gives its options and examples.\n", stream);
}

static const CliCommand *find_command(const char *name)
{
    const char *names[G_N_ELEMENTS(commands) + 3] = {"--help", "--version"};

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        names[i + 2] = commands[i]->name;
    }
    g_autofree char *suggestion = text_suggest(name, names);

    progress_say("unknown command '%s'%s", name,
                 *suggestion ? suggestion : "; 'archrig --help' lists them");
    return NULL;
}

/* Otherwise the next file opened would take a closed stream's number, and get its output. */
static void fill_standard_streams(void)
{
    for (int stream = 0; stream < 3; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static int run_command(const CliCommand *command, char **arguments)
{
    g_autoptr(GError) error = NULL;

    fill_standard_streams();
    if (g_strcmp0(g_getenv("HOME"), "") == 0) /* or the working directory would pass for it */
        g_unsetenv("HOME");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    interrupt_catch();
    const int status = command->main(arguments, &error);
    const bool is_finished = !error;

    if (is_finished)
        progress_check_output(&error);
    progress_clear();
    if (error && !error_is(error, ERROR_INTERRUPTED))
        progress_say("%s", error->message);
    if (interrupt_signal())
        interrupt_die_by(interrupt_signal());
    if (!error || (is_finished && status != EXIT_AS_EXPECTED))
        return status;
    return command->trouble_status        ? command->trouble_status
           : error_is(error, ERROR_USAGE) ? EXIT_USAGE
                                          : EXIT_ERRORS;
}

int main(int count, char **arguments)
{
    static char help_option[] = "--help";
    const char *first = count > 1 ? arguments[1] : "";
    const bool wants_help =
        strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;

    if (strcmp(first, KEEPER_COMMAND) == 0)
        return keeper_main(arguments + 2);
    if (strcmp(first, "--version") == 0)
        return puts("archrig " ARCHRIG_VERSION) < 0;
    if (count == 1 || (wants_help && count == 2)) {
        show_usage(wants_help ? stdout : stderr);
        return wants_help ? EXIT_AS_EXPECTED : EXIT_USAGE;
    }
    const CliCommand *command = find_command(arguments[wants_help ? 2 : 1]);

    if (!command)
        return EXIT_USAGE;
    return run_command(command,
                       wants_help ? (char *[]){arguments[2], help_option, NULL} : arguments + 1);
}
