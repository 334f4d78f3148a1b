#include "cli/commands.h"

#include "base/files.h"
#include "base/places.h"
#include "farm/farm.h"
#include "guest/keeper.h"
#include "image/image.h"
#include "report/evidence.h"
#include "results/load.h"
#include "target/registry.h"

#include <stdio.h>

typedef struct {
    GString *out;
    unsigned problems;
} Checkup;

/* Takes over the error. A note is for what only some uses need. */
static void record(Checkup *checkup, const char *subject, GError **error, bool is_note,
                   const char *if_fine)
{
    evidence_line(checkup->out, 0, "%-8s %s: %s",
                  !*error   ? "ok"
                  : is_note ? "note"
                            : "MISSING",
                  subject, *error ? (*error)->message : if_fine);
    checkup->problems += *error && !is_note;
    g_clear_error(error);
}

static void check_places(Checkup *checkup)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *cache = places_cache_directory("", &error);
    const char *runtime = places_runtime();

    if (cache && access(cache, W_OK) != 0)
        fail_errno(&error, ERROR_HARNESS, "write to %s (ARCHRIG_CACHE chooses another place)",
                   cache);
    record(checkup, "cache", &error, false, cache);
    g_auto(Descriptor) directory = places_open_runtime(true, &error);

    record(checkup, "sockets", &error, false, runtime);
    keeper_tidy();
    if (access("/proc/self/schedstat", R_OK) != 0)
        fail(&error, ERROR_HARNESS,
             "this kernel has no /proc/PID/schedstat, so limits count wall time");
    record(checkup, "time limits", &error, true, "waiting for a busy host is not counted");
    target_check_program("gdb-multiarch", "gdb-multiarch", &error);
    record(checkup, "cores", &error, true, "gdb-multiarch opens them");
}

static void check_target(Checkup *checkup, const Target *target, bool runs_here)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = image_locate(target, &error);
    const bool is_built = image && image_is_built(image);

    if (image && !is_built)
        image_check_tools(target, &error);
    record(checkup, target->name, &error, false,
           is_built ? "its image is built" : "its image will be built when first needed");
    if (runs_here) {
        target_check_qemu(target, &error);
        record(checkup, target->name, &error, false, target->qemu.program);
    }
    target_check_compiler(target, false, &error);
    record(checkup, target->name, &error, false, "C compiler and library");
    target_check_compiler(target, true, &error);
    record(checkup, target->name, &error, true, "C++ compiler");
}

/* Only a boot shows that the host takes our images and domains, and gives us their streams. */
static void check_remote_target(Checkup *checkup, const Host *host, const Target *target)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = image_locate(target, NULL);
    g_autofree char *subject = g_strdup_printf("%s on %s", target->name, host->name);
    const bool is_built = image && image_is_built(image);

    if (host->connection->check_target(host->connection, target, &error) && is_built) {
        Guest *guest =
            guest_lease(host->backend, &(Machine){.target = target, .image = image}, true, &error);

        g_clear_pointer(&guest, guest_release);
    }
    record(checkup, subject, &error, false,
           is_built ? "a guest boots"
                    : "it has the emulator; with no image built, none was booted");
}

static void check_host(Checkup *checkup, Host *host, const GPtrArray *targets)
{
    if (!host_is_local(host))
        record(checkup, host->name, &host->failure, false,
               host->connection ? host->connection->description : NULL);
    for (guint i = 0; host->connection && i < targets->len; i++)
        if (host_is_for(host, targets->pdata[i]))
            check_remote_target(checkup, host, targets->pdata[i]);
}

static int doctor_main(char **arguments, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_auto(GStrv) uris = NULL;
    const char *file = NULL;
    g_auto(Parsed) parsed = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    const Option options[] = {
        OPTION_TARGETS(&words, "the targets to check"),
        OPTION_CONNECT(&uris, "check this libvirt host too, by booting on it"),
        OPTION_FARM(&file),
        {0}};
    Checkup checkup = {out, 0};

    if (!options_parse(&command_doctor, options, arguments, false, &parsed, error) ||
        !commands_limit_operands(&parsed, 0, error))
        return EXIT_USAGE;
    g_autoptr(GPtrArray) targets = registry_select((const char *const *)words, error);
    g_autoptr(Farm) farm = targets ? farm_new((const char *const *)uris, file, error) : NULL;
    bool runs_here = false;

    if (!farm || !farm_connect(farm, 0, error))
        return EXIT_USAGE;
    for (guint i = 0; i < farm->len; i++)
        runs_here |= host_is_local(farm->pdata[i]);
    check_places(&checkup);
    for (guint i = 0; i < targets->len; i++)
        check_target(&checkup, targets->pdata[i], runs_here);
    for (guint i = 0; i < farm->len; i++)
        check_host(&checkup, farm->pdata[i], targets);
    fputs(out->str, stdout);
    return checkup.problems > 0 ? EXIT_UNEXPECTED : EXIT_AS_EXPECTED;
}

const CliCommand command_doctor = {
    .name = "doctor",
    .operands = "[OPTION...]",
    .summary = "Check this machine, and say how to mend it",
    .details = "Exit status: 0 if nothing that the targets need is missing, else 1.\n\n"
               "  archrig doctor -t sparcv9\n"
               "  archrig doctor --connect qemu+ssh://builder/system\n",
    .main = doctor_main,
};
