#include "cli/commands.h"

#include "exec/exec.h"

#include <string.h>

/* As in qemu-user, one value may hold several, with commas between. */
static bool read_settings(const char *value, void *field, GError **error)
{
    g_auto(GStrv) settings = g_regex_split_simple(",(?=\\w+=)", value, G_REGEX_RAW, 0);

    if (!strchr(value, '=') || value[0] == '=')
        return fail(error, ERROR_USAGE, "'%s' is not NAME=VALUE", value);
    for (GStrv setting = settings; *setting; setting++)
        option_list(*setting, field, NULL);
    return true;
}

static bool read_names(const char *value, void *field, GError **error)
{
    g_auto(GStrv) names = g_strsplit(value, ",", 0);

    if (strchr(value, '='))
        return fail(error, ERROR_USAGE, "'%s' is not a variable's name", value);
    for (GStrv name = names; *name; name++)
        if (!option_list(*name, field, error))
            return false;
    return true;
}

static int exec_main(char **arguments, GError **error)
{
    g_auto(GStrv) targets = NULL;
    g_auto(GStrv) changes = NULL;
    g_auto(GStrv) shares = NULL;
    g_auto(Parsed) parsed = {0};
    const char *prefix = g_getenv("QEMU_LD_PREFIX"), *first_argument = NULL;
    ExecRequest request = {.sysroot = prefix && *prefix ? prefix : NULL};
    const Option options[] = {
        OPTION_TARGETS(&targets, "where to run (default: what the program's header says)"),
        {"sysroot", 'L', "DIR", "look here first for libraries (default: QEMU_LD_PREFIX)",
         option_text, &request.sysroot, false},
        {"set", 'E', "NAME=VALUE", "set a variable for the program", read_settings, &changes,
         false},
        {"unset", 'U', "NAME", "unset one", read_names, &changes, false},
        {"argv0", '0', "NAME", "the program's argv[0]", option_text, &first_argument, false},
        {"share", 0, "DIR[:ro]", "show one more directory of the host", option_list, &shares,
         false},
        {"timeout", 0, "SECONDS", "a time limit (default: none)", option_seconds,
         &request.overrides.timeout, false},
        {"quiet", 'q', NULL, "print no diagnosis of a crash or hang", option_flag,
         &request.is_quiet, false},
        OPTIONS_MACHINE(&request.overrides),
        {0},
    };

    if (!options_parse(&command_exec, options, arguments, true, &parsed, error) ||
        (targets && !(request.target = commands_one_target((const char *const *)targets, error))))
        return EXEC_TROUBLE;
    if (!parsed.operands[0])
        return fail(error, ERROR_USAGE, "exec needs a program; 'archrig exec --help' has examples");
    g_autofree char *program = g_steal_pointer(&parsed.operands[0]);

    parsed.operands[0] = g_strdup(first_argument ? first_argument : program);
    request.program = program;
    request.arguments = (const char *const *)parsed.operands;
    request.environment_changes = (const char *const *)changes;
    request.shares = (const char *const *)shares;
    return exec_program(&request, error);
}

const CliCommand command_exec = {
    .name = "exec",
    .operands = "[OPTION...] PROGRAM [ARGUMENT...]",
    .summary = "Run one program in a guest, in place of qemu-user",
    .details = "The project's directory and the program's own are shared, at their host paths.\n"
               "It ends as the program does; with 124 for a hang or timeout, and 125 for its own "
               "trouble.\n\n"
               "  archrig exec build-ppc/unit-tests --verbose\n"
               "  prove --exec 'archrig exec' build-sparc/t/*\n"
               "  archrig exec -t ppc64 --share /srv/data:ro ./convert /srv/data/big.bin\n",
    .main = exec_main,
    .trouble_status = EXEC_TROUBLE,
};
