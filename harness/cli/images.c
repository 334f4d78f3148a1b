#include "cli/commands.h"

#include "image/prune.h"
#include "report/evidence.h"
#include "results/load.h"
#include "target/registry.h"

#include <stdio.h>

enum {
    LIST,
    BUILD,
    PRUNE
};

static bool act_on_target(unsigned action, const Target *target, GError **error)
{
    g_autoptr(Image) image = image_locate(target, error);
    g_autoptr(GString) line = g_string_new(NULL);

    if (!image || (action == BUILD && !image_ensure(image, error)))
        return false;
    evidence_line(line, 0, "%-12s %-10s %s", target->name,
                  image_is_built(image) ? "built" : "not built", image->kernel_directory);
    fputs(line->str, stdout);
    return true;
}

static int images_main(char **arguments, GError **error)
{
    static const char *const actions[] = {
        [LIST] = "list", [BUILD] = "build", [PRUNE] = "prune", NULL};
    g_auto(GStrv) words = NULL;
    g_auto(Parsed) parsed = {0};
    const Option options[] = {OPTION_TARGETS(&words, "whose images to list or build"), {0}};
    unsigned action;

    if (!options_parse(&command_images, options, arguments, false, &parsed, error) ||
        !commands_action(&parsed, actions, &action, error) ||
        !commands_limit_operands(&parsed, 1, error))
        return EXIT_USAGE;
    g_autoptr(GPtrArray) targets = registry_select((const char *const *)words, error);

    if (targets && action == PRUNE)
        return !image_prune(registry_all(), error);
    for (guint i = 0; targets && i < targets->len; i++)
        if (!act_on_target(action, targets->pdata[i], error))
            return EXIT_ERRORS;
    return EXIT_AS_EXPECTED;
}

const CliCommand command_images = {
    .name = "images",
    .operands = "[list|build|prune] [OPTION...]",
    .summary = "List, build and prune the cached kernels",
    .details =
        "Images are built when first needed, so 'build' only does it sooner. 'prune' removes\n"
        "the images that no target uses any more, and all compiled cases and projects.\n\n"
        "  archrig images build -t ppc32,sparcv9\n",
    .main = images_main,
};
