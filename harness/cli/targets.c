#include "cli/commands.h"

#include "report/evidence.h"
#include "results/load.h"
#include "target/registry.h"

#include <stdio.h>

static void show_target(const Target *target, GString *out)
{
    const TargetFacts *facts = &target->facts;

    evidence_line(out, 0, "%-12s %-8s %-5u %-7s %-9s %3uK  %-7s %s", target->name,
                  target->is_default ? "yes" : "no", facts->word_size,
                  facts->is_big_endian ? "big" : "little",
                  facts->has_signed_char ? "signed" : "unsigned", facts->page_size / 1024,
                  facts->has_strict_alignment ? "strict" : "loose", target->description);
}

static void show_packages(const Target *target, GString *out)
{
    evidence_line(out, 0, "%s", target->qemu.package);
    for (GStrv package = target->toolchain.packages; *package; package++)
        evidence_line(out, 0, "%s", *package);
}

static int targets_main(char **arguments, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_auto(Parsed) parsed = {0};
    bool wants_packages = false;
    const Option options[] = {
        OPTION_TARGETS(&words, "only these (default: all)"),
        {"packages", 0, NULL, "list the Debian packages that they need", option_flag,
         &wants_packages, false},
        {0},
    };

    if (!options_parse(&command_targets, options, arguments, false, &parsed, error) ||
        !commands_limit_operands(&parsed, 0, error))
        return EXIT_USAGE;
    g_autoptr(GPtrArray) targets = registry_select(
        words ? (const char *const *)words : (const char *const[]){"all", NULL}, error);
    g_autoptr(GString) out = g_string_new(
        wants_packages
            ? ""
            : "TARGET       DEFAULT  BITS  ENDIAN  CHAR      PAGE  ALIGN   DESCRIPTION\n");

    if (!targets)
        return EXIT_USAGE;
    for (guint i = 0; i < targets->len; i++)
        (wants_packages ? show_packages : show_target)(targets->pdata[i], out);
    fputs(out->str, stdout);
    return EXIT_AS_EXPECTED;
}

const CliCommand command_targets = {
    .name = "targets",
    .operands = "[OPTION...]",
    .summary = "List the targets and how they differ",
    .details = "Your own target files go in ~/.config/archrig/targets.\n\n"
               "  archrig targets\n"
               "  sudo apt-get install $(archrig targets -t ppc64 --packages)\n",
    .main = targets_main,
};
