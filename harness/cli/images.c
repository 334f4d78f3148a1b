#include "cli/commands.h"

#include "base/progress.h"
#include "farm/farm.h"
#include "image/prune.h"
#include "image/transfer.h"
#include "report/evidence.h"
#include "results/load.h"
#include "target/registry.h"

#include <stdio.h>

enum {
    LIST,
    BUILD,
    PRUNE,
    EXPORT,
    IMPORT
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

/* Images are named after their inputs, so those of another version may not fit this one. */
static int import_images(const char *file, const GPtrArray *wanted, GError **error)
{
    g_autoptr(GPtrArray) names = image_import(file, wanted, error);
    int status = EXIT_AS_EXPECTED;

    for (guint i = 0; names && i < names->len; i++) {
        const Target *target = NULL;

        for (guint j = 0; j < registry_all()->len; j++)
            if (g_str_equal(((const Target *)registry_all()->pdata[j])->name, names->pdata[i]))
                target = registry_all()->pdata[j];
        g_autoptr(Image) image = target ? image_locate(target, NULL) : NULL;

        if (image && image_is_built(image)) {
            act_on_target(LIST, target, NULL);
            continue;
        }
        progress_say("the images for %s were made by another archrig or target file, and %s",
                     (const char *)names->pdata[i],
                     target ? "'archrig images build' must make what differs"
                            : "there is no such target here");
        status = EXIT_UNEXPECTED;
    }
    return status;
}

/* A host that fails does not keep the others from being cleaned. */
static int prune_hosts(const char *const *uris, const char *file, GError **error)
{
    g_autoptr(Farm) farm = farm_new(uris, file, error);
    int status = EXIT_AS_EXPECTED;

    if (!farm || !farm_connect(farm, 0, error))
        return EXIT_USAGE;
    for (guint i = 0; i < farm->len; i++) {
        Host *host = farm->pdata[i];
        unsigned removed = 0;

        if (host_is_local(host))
            image_prune(registry_all(), &host->failure);
        else if (host->connection &&
                 host->connection->prune(host->connection, &removed, &host->failure))
            progress_say("removed %u images from %s", removed, host->name);
        if (host->failure) {
            progress_say("%s: %s", host->name, host->failure->message);
            status = EXIT_ERRORS;
        }
    }
    return status;
}

static int images_main(char **arguments, GError **error)
{
    static const char *const actions[] = {
        [LIST] = "list",     [BUILD] = "build",   [PRUNE] = "prune",
        [EXPORT] = "export", [IMPORT] = "import", NULL};
    g_auto(GStrv) words = NULL;
    g_auto(GStrv) uris = NULL;
    const char *farm_file = NULL;
    g_auto(Parsed) parsed = {0};
    const Option options[] = {OPTION_TARGETS(&words, "whose images to list, build or move"),
                              OPTION_CONNECT(&uris, "prune this libvirt host, and not the cache"),
                              OPTION_FARM(&farm_file),
                              {0}};
    unsigned action;

    if (!options_parse(&command_images, options, arguments, false, &parsed, error) ||
        !commands_action(&parsed, actions, &action, error) ||
        !commands_limit_operands(&parsed, action < EXPORT ? 1 : 2, error))
        return EXIT_USAGE;
    if (action != PRUNE && (uris || farm_file)) {
        fail(error, ERROR_USAGE,
             "only 'prune' works on other hosts; a run uploads the images that it needs");
        return EXIT_USAGE;
    }
    if (action >= EXPORT && !parsed.operands[1]) {
        fail(error, ERROR_USAGE, "'%s' needs a file, such as images.tar.gz", actions[action]);
        return EXIT_USAGE;
    }
    g_autoptr(GPtrArray) targets = registry_select((const char *const *)words, error);

    if (!targets)
        return EXIT_USAGE;
    if (action == PRUNE)
        return prune_hosts((const char *const *)uris, farm_file, error);
    if (action == IMPORT)
        return import_images(parsed.operands[1], words ? targets : NULL, error);
    if (action == EXPORT)
        return !image_export(targets, parsed.operands[1], error);
    for (guint i = 0; i < targets->len; i++)
        if (!act_on_target(action, targets->pdata[i], error))
            return EXIT_ERRORS;
    return EXIT_AS_EXPECTED;
}

const CliCommand command_images = {
    .name = "images",
    .operands = "[list|build|prune|export|import] [OPTION...] [FILE]",
    .summary = "List, build, prune and move the cached kernels",
    .details =
        "Images are built when first needed, so 'build' only does it sooner. 'prune' removes\n"
        "the images that no target uses any more, and all compiled cases and projects.\n"
        "'export' writes them to a tar file, with checksums. A machine that imports it needs no\n"
        "kernel source; 'import' exits with 1 if the images do not fit this archrig.\n\n"
        "  archrig images build -t ppc32,sparcv9\n"
        "  archrig images export images.tar.gz\n"
        "  archrig images import images.tar.gz\n",
    .main = images_main,
};
