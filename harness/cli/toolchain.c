#include "cli/commands.h"

#include "base/text.h"
#include "results/load.h"
#include "suite/toolchain.h"

#include <stdio.h>

static int toolchain_main(char **arguments, GError **error)
{
    static const char *const systems[] = {"cmake", "meson", "cargo", NULL};
    static char *(*const writers[])(const Target *) = {toolchain_cmake, toolchain_meson,
                                                       toolchain_cargo};
    g_auto(GStrv) words = NULL;
    g_auto(Parsed) parsed = {0};
    const Option options[] = {OPTION_TARGETS(&words, "the one target"), {0}};
    unsigned system;

    if (!options_parse(&command_toolchain, options, arguments, false, &parsed, error) ||
        !commands_action(&parsed, systems, &system, error) ||
        !commands_limit_operands(&parsed, 1, error))
        return EXIT_USAGE;
    const Target *target = commands_one_target((const char *const *)words, error);
    g_autofree char *text = target ? writers[system](target) : NULL;

    if (target && !text)
        fail(error, ERROR_USAGE, "%s has no 'rust_target'", target->path);
    if (text)
        fputs(text, stdout);
    return EXIT_AS_EXPECTED;
}

const CliCommand command_toolchain = {
    .name = "toolchain",
    .operands = "[cmake|meson|cargo] -t TARGET",
    .summary = "Print a cross file that runs tests by archrig exec",
    .details =
        "  archrig toolchain cmake -t ppc64 >ppc64.cmake; cmake -B build --toolchain ppc64.cmake\n"
        "  archrig toolchain meson -t sparcv9 >sparcv9.ini; meson setup --cross-file sparcv9.ini "
        "build\n"
        "  archrig toolchain cargo -t i386 >>.cargo/config.toml\n",
    .main = toolchain_main,
};
