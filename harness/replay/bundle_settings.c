/* Checks the settings in a bundle's manifest. None of them can name a file or add an option. */
#include "replay/bundle.h"

#include "base/text.h"
#include "target/registry.h"

#include <string.h>

enum {
    MAX_MEMORY = 16 << 10,
    MAX_TRY = 100 * 1000,
    MAX_COMMANDS = 10 * 1000,
    MAX_TEXT = 4096
};

static bool refuse(const char *key, GError **error)
{
    return fail(error, ERROR_USAGE, "its manifest has no valid '%s'", key);
}

static bool read_text(const Json *object, const char *key, const char *pattern, const char **text,
                      GError **error)
{
    *text = json_get_text(object, key);
    return (*text && strlen(*text) <= MAX_TEXT &&
            g_regex_match_simple(pattern, *text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)) ||
           refuse(key, error);
}

static bool read_number(const Json *object, const char *key, unsigned least, unsigned most,
                        unsigned *number, GError **error)
{
    const int64_t value = json_get_integer(object, key);

    *number = (unsigned)value;
    return (json_object_is_type(json_get(object, key), json_type_int) && value >= least &&
            value <= most) ||
           refuse(key, error);
}

static const Target *read_target(const Json *manifest, GError **error)
{
    const char *name;

    if (!read_text(manifest, "target", "^[\\w.+-]+$", &name, error) || !registry_load(error))
        return NULL;
    for (guint i = 0; i < registry_all()->len; i++)
        if (strcmp(((const Target *)registry_all()->pdata[i])->name, name) == 0)
            return registry_all()->pdata[i];
    fail(error, ERROR_USAGE, "it is for the target '%s', whose target file is not here", name);
    return NULL;
}

static bool read_machine(const Json *manifest, Machine *machine, GError **error)
{
    const Json *settings = json_get(manifest, "machine");
    const char *clock, *seed;

    if ((json_get(settings, "cpu") &&
         !read_text(settings, "cpu", "^\\w[\\w.+-]*(,[+-]?\\w[\\w.-]*(=\\w+)?)*$", &machine->cpu,
                    error)) ||
        !read_number(settings, "cpus", 1, machine->target->qemu.max_cpus, &machine->cpus, error) ||
        !read_number(settings, "memory", 64, MAX_MEMORY, &machine->memory, error) ||
        !read_text(settings, "clock", "^(fast|counted)$", &clock, error) ||
        !read_text(settings, "kernel_arguments", "^[\\w =.,:/+-]*$", &machine->kernel_arguments,
                   error) ||
        !read_text(manifest, "seed", "^\\d{1,20}$", &seed, error))
        return false;
    machine->is_sealed = true;
    machine->counted_clock = strcmp(clock, "counted") == 0;
    machine->seed = g_ascii_strtoull(seed, NULL, 10);
    return machine_check(machine, error);
}

static bool read_patterns(const Json *judging, const char *key, GPtrArray **patterns,
                          GError **error)
{
    const Json *texts = json_get(judging, key);

    *patterns = texts ? g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref) : NULL;
    for (size_t i = 0; i < json_length(texts); i++) {
        GRegex *pattern = g_regex_new(json_text_at(texts, i), RULES_PATTERN_FLAGS, 0, NULL);

        if (!pattern)
            return refuse(key, error);
        g_ptr_array_add(*patterns, pattern);
    }
    return true;
}

static bool read_judging(const Json *judging, Case *test, GError **error)
{
    Rules *rules = &test->rules;

    rules->is_ctest = json_has_text(judging, "build_system", "cmake");
    rules->is_meson = json_has_text(judging, "build_system", "meson");
    rules->is_inverted = json_get_bool(judging, "inverted");
    rules->skip_status =
        json_get(judging, "skip_status") ? (int)json_get_integer(judging, "skip_status") : -1;
    return (text_parse_choice(json_get_text_or_empty(judging, "protocol"), protocol_names,
                              &test->protocol, NULL) ||
            refuse("protocol", error)) &&
           read_patterns(judging, "pass_patterns", &rules->pass_patterns, error) &&
           read_patterns(judging, "fail_patterns", &rules->fail_patterns, error) &&
           read_patterns(judging, "skip_patterns", &rules->skip_patterns, error);
}

/* The guest runs what its jobs file says. These only tell a fixture's failure from the case's. */
static bool read_commands(const Json *commands, Case *test, Job *job, GError **error)
{
    static const char *const none[] = {NULL};

    if (json_length(commands) == 0 || json_length(commands) > MAX_COMMANDS)
        return refuse("commands", error);
    test->setup = g_ptr_array_new();
    for (size_t i = 0; i < json_length(commands); i++) {
        Command *command = command_new(json_text_at(json_get(json_at(commands, i), "arguments"), 0),
                                       none, none, "/");

        g_ptr_array_add(job->commands, command);
        if (i + 1 < json_length(commands))
            g_ptr_array_add(test->setup, command);
    }
    return true;
}

bool bundle_read_settings(Bundle *bundle, GError **error)
{
    const Json *manifest = bundle->manifest;
    const char *name, *verdict;
    Machine machine = {.image = bundle->image};

    if (json_get_integer(manifest, "format") != BUNDLE_FORMAT)
        return json_get_integer(manifest, "format") > BUNDLE_FORMAT
                   ? fail(error, ERROR_USAGE,
                          "it is in a format newer than %d, and needs a newer archrig",
                          BUNDLE_FORMAT)
                   : refuse("format", error);
    if (!(machine.target = read_target(manifest, error)) ||
        !read_machine(manifest, &machine, error) ||
        !read_text(manifest, "case", ".", &name, error) ||
        !read_text(json_get(manifest, "outcome"), "verdict", "^[a-z]+$", &verdict, error))
        return false;
    Specimen *specimen = bundle->specimen = g_new0(Specimen, 1);

    bundle->test = case_new(name, "/");
    bundle->cell =
        (Cell){.test = bundle->test, .target = machine.target, .name = bundle->test->name};
    specimen->cell = &bundle->cell;
    specimen->job = job_new(&machine);
    specimen->job->limit = json_get_number(manifest, "timeout");
    if (!(specimen->job->limit > 0 && specimen->job->limit <= 7 * CASE_UNLIMITED))
        return refuse("timeout", error);
    if (!read_number(manifest, "try", 0, MAX_TRY, &specimen->last_try, error) ||
        !read_judging(json_get(manifest, "judging"), bundle->test, error))
        return false;
    specimen->protocol = (Protocol)bundle->test->protocol;
    return read_commands(json_get(manifest, "commands"), bundle->test, specimen->job, error);
}
