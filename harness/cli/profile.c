#include "cli/commands.h"

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "guest/backend_qemu.h"
#include "profile/record.h"
#include "profile/tables.h"
#include "report/flame.h"
#include "results/load.h"
#include "suite/single.h"
#include "target/registry.h"

#include <fcntl.h>
#include <inttypes.h>

enum {
    DEFAULT_INTERVAL = 100000,
    LEAST_INTERVAL = 20000,
    MOST_INTERVAL = 100000000,
    DEFAULT_ROWS = 12,
    FEW_SAMPLES = 100,
    SHOWN_OUTPUT_LINES = 5
};

typedef struct {
    SingleRequest single;
    unsigned interval, rows;
    const char *function, *folded_path, *flame_path;
    char *case_name;
} Request;

static bool read_interval(const char *value, void *field, GError **error)
{
    return text_parse_count(value, LEAST_INTERVAL, MOST_INTERVAL, field, error);
}

static GPtrArray *record_all(Request *request, const GPtrArray *targets, GError **error)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);

    for (guint i = 0; i < targets->len; i++) {
        request->single.target = targets->pdata[i];
        g_autoptr(Single) single = single_prepare(&request->single, error);
        Profile *profile =
            single ? record_profile(single->job, backend_qemu(), request->interval, error) : NULL;

        if (!profile)
            return NULL;
        g_ptr_array_add(profiles, profile);
        if (!request->case_name)
            request->case_name = text_printable(single->cell->name);
    }
    return g_steal_pointer(&profiles);
}

static void write_summary(const Request *request, const Profile *profile, GString *out)
{
    g_string_append_printf(out, "%s on %s: %" PRIu64 " sample%s", request->case_name,
                           profile->target->name, profile->samples, text_plural(profile->samples));
    if (profile->lost * 100 > profile->samples + 100) /* every exit may lose one */
        g_string_append_printf(out, "; %" PRIu64 " more could not be taken", profile->lost);
    if (profile->samples < FEW_SAMPLES)
        g_string_append(out, "; too few to trust");
    g_string_append_c(out, '\n');
}

static void print_profiles(const Request *request, const GPtrArray *profiles)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const Profile *first = profiles->pdata[0];

    for (guint i = 0; i < profiles->len; i++)
        write_summary(request, profiles->pdata[i], out);
    g_string_append_printf(
        out, "This counts instructions, not cycles: one sample in a little under %u.\n",
        request->interval);
    if (profiles->len > 1)
        tables_compare(profiles, request->rows, out);
    else if (first->samples > 0)
        tables_write(first, request->rows, out);
    for (guint i = 0; i < profiles->len && (request->function || profiles->len == 1); i++) {
        const Profile *profile = profiles->pdata[i];

        if (!tables_annotate(profile, request->function, out) && request->function)
            progress_say("on %s, no function '%s' has 1%% of the samples; it may have been inlined",
                         profile->target->name, request->function);
    }
    progress_write(stdout, out->str);
}

/* With several targets, each is the outermost frame of its stacks. */
static Json *merge_stacks(const GPtrArray *profiles)
{
    Json *merged = json_object_new_object();

    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];

        json_object_object_foreach(profile->folded, stack, count)
        {
            g_autofree char *below = g_strconcat(profile->target->name, ";", stack, NULL);

            profile_count(merged, profiles->len > 1 ? below : stack, json_object_get_int64(count));
        }
    }
    return merged;
}

/* In place, since the path may be a pipe or a device. */
static bool write_file(const char *path, const GString *content, GError **error)
{
    if (!path)
        return true;
    g_auto(Descriptor) file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    return (file >= 0 && files_write_all(file, content->str, content->len)) ||
           fail_errno(error, ERROR_USAGE, "write %s", path);
}

static bool write_files(const Request *request, const GPtrArray *profiles, GError **error)
{
    g_autoptr(Json) stacks = merge_stacks(profiles);
    g_autoptr(GString) folded = g_string_new(NULL);
    g_autoptr(GString) flame = g_string_new(NULL);
    g_autofree char *title = g_strdup_printf(
        "%s on %s: instructions, not cycles", request->case_name,
        profiles->len > 1 ? "each target" : ((const Profile *)profiles->pdata[0])->target->name);

    json_object_object_foreach(stacks, stack, count)
    {
        g_string_append_printf(folded, "%s %" PRId64 "\n", stack, json_object_get_int64(count));
    }
    if (request->flame_path)
        flame_write(stacks, title, "samples", flame);
    return write_file(request->folded_path, folded, error) &&
           write_file(request->flame_path, flame, error);
}

/* Returns whether there was any. */
static bool say_trouble(const Request *request, const GPtrArray *profiles)
{
    bool has_any = false;

    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];

        if (!profile->trouble)
            continue;
        g_autofree char *output =
            text_printable_lines(profile->output->str, (gssize)profile->output->len);
        g_autofree char *ending = text_last_lines(output, SHOWN_OUTPUT_LINES);

        has_any = true;
        progress_say("on %s, %s %s%s%s", profile->target->name, request->case_name,
                     profile->trouble, *ending ? ". Its output ends with:\n" : "",
                     g_strchomp(ending));
    }
    return has_any;
}

static int profile_main(char **arguments, GError **error)
{
    g_auto(GStrv) target_words = NULL;
    g_auto(GStrv) cflags = NULL;
    g_auto(Parsed) parsed = {0};
    Overrides overrides = {0};
    Request request = {.interval = DEFAULT_INTERVAL, .rows = DEFAULT_ROWS};
    const Option options[] = {
        OPTION_TARGETS(&target_words, "where to run; several are compared"),
        {"folded", 0, "FILE", "write the stacks in folded form", option_text, &request.folded_path,
         false},
        {"flame", 0, "FILE", "write a flame graph, as SVG", option_text, &request.flame_path,
         false},
        {"annotate", 0, "FUNCTION", "disassemble all of this one (default: part of the hottest)",
         option_text, &request.function, false},
        {"rows", 0, "N", "the length of each table (default: 12)", option_count, &request.rows,
         false},
        {"interval", 0, "N", "instructions between samples (default: 100000)", read_interval,
         &request.interval, false},
        {"timeout", 0, "SECONDS", "stop it then (default: its own limit, or 30)", option_seconds,
         &overrides.timeout, false},
        {"cflags", 0, "FLAGS", "more flags for compiling sources", option_words, &cflags, false},
        {"cpu", 0, "MODEL", "QEMU's processor model, in place of the target's", option_text,
         &overrides.cpu, false},
        {"memory", 0, "SIZE", "memory of the guest, such as 1G", option_megabytes,
         &overrides.memory, false},
        {0},
    };

    if (!options_parse(&command_profile, options, arguments, false, &parsed, error) ||
        !(target_words || commands_one_target(NULL, error)) ||
        !(parsed.operands[0] || fail(error, ERROR_USAGE, "name the case to profile")))
        return EXIT_USAGE;
    request.single = (SingleRequest){.arguments = (const char *const *)parsed.operands,
                                     .overrides = &overrides,
                                     .cflags = (const char *const *)cflags};
    g_autoptr(GPtrArray) targets = registry_select((const char *const *)target_words, error);
    g_autoptr(GPtrArray) profiles = targets ? record_all(&request, targets, error) : NULL;
    g_autofree char *case_name = request.case_name;

    if (error_is(*error, ERROR_BUILD)) {
        progress_say("the case does not build:\n%s", g_strchomp((*error)->message));
        g_clear_error(error);
        return EXIT_UNEXPECTED;
    }
    if (!profiles)
        return EXIT_ERRORS;
    print_profiles(&request, profiles);
    const bool has_trouble = say_trouble(&request, profiles);

    return write_files(&request, profiles, error) && !has_trouble ? EXIT_AS_EXPECTED
                                                                  : EXIT_UNEXPECTED;
}

const CliCommand command_profile = {
    .name = "profile",
    .operands = "-t TARGETS [OPTION...] CASE",
    .summary = "Show where a case spends its instructions",
    .details =
        "Samples an unchanged program on the counted clock, with one CPU. The result counts\n"
        "instructions, not cycles. A CASE is as for 'archrig run'.\n"
        "Exit status: 0 it ran to its end, 1 it did not, 2 bad usage, 3 an error.\n\n"
        "  archrig profile -t ppc32 parser.c\n"
        "  archrig profile -t ppc32,sparcv9,x86 --flame parser.svg parser.c\n",
    .main = profile_main,
};
