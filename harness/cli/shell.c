#include "cli/commands.h"

#include "exec/exec.h"

static int shell_main(char **arguments, GError **error)
{
    g_auto(GStrv) targets = NULL;
    g_auto(GStrv) shares = NULL;
    g_auto(Parsed) parsed = {0};
    ExecRequest request = {.wants_terminal = true};
    const Option options[] = {
        OPTION_TARGETS(&targets, "the one target"),
        {"share", 0, "DIR[:ro]", "show one more directory of the host", option_list, &shares,
         false},
        OPTIONS_MACHINE(&request.overrides),
        {0},
    };

    if (!options_parse(&command_shell, options, arguments, true, &parsed, error) ||
        !(request.target = commands_one_target((const char *const *)targets, error)))
        return EXEC_TROUBLE;
    g_autofree char *prompt = g_strdup_printf("PS1=%s:\\w\\$ ", request.target->name);

    request.arguments = parsed.operands[0] ? (const char *const *)parsed.operands
                                           : (const char *const[]){"sh", NULL};
    request.program = request.arguments[0];
    request.environment_changes = (const char *const[]){prompt, NULL};
    request.shares = (const char *const *)shares;
    return exec_program(&request, error);
}

const CliCommand command_shell = {
    .name = "shell",
    .operands = "-t TARGET [OPTION...] [PROGRAM [ARGUMENT...]]",
    .summary = "Open a shell in a guest",
    .details =
        "The project's directory is shared, as for exec. A PROGRAM runs on the guest's terminal\n"
        "in place of the shell.\n\n"
        "  archrig shell -t sparcv9\n",
    .main = shell_main,
    .trouble_status = EXEC_TROUBLE,
};
