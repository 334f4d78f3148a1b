/* The keys of a case in archrig.yml. */
#include "suite/case.h"

#include "base/files.h"
#include "base/text.h"
#include "target/registry.h"

#include <glob.h>
#include <string.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static bool add_matches(const char *directory, const char *pattern, GStrvBuilder *paths,
                        GError **error)
{
    g_autofree char *literal = g_canonicalize_filename(pattern, directory);
    g_autoptr(GString) escaped = g_string_new(directory);
    g_auto(glob_t) found = {0};

    if (g_file_test(literal, G_FILE_TEST_EXISTS)) {
        g_strv_builder_add(paths, literal);
        return true;
    }
    for (const char *special = "\\*?["; *special; special++)
        g_string_replace(escaped, (char[]){*special, 0}, (char[]){'\\', *special, 0}, 0);
    g_autofree char *full = g_canonicalize_filename(pattern, escaped->str);

    if (glob(full, 0, NULL, &found) != 0)
        return fail(error, ERROR_USAGE, "no file matches '%s'", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_strv_builder_add(paths, found.gl_pathv[i]);
    return true;
}

bool case_expand_paths(const char *directory, GStrv *patterns, GError **error)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (GStrv pattern = *patterns; *pattern; pattern++)
        if (!add_matches(directory, *pattern, paths, error))
            return false;
    g_strfreev(*patterns);
    *patterns = g_strv_builder_end(paths);
    return true;
}

/* These readers get the whole case as their field. */
static bool read_sources(Config *config, ConfigNode *node, void *field, GError **error)
{
    Case *test = field;

    return config_strings(config, node, &test->sources, error) &&
           case_expand_paths(test->directory, &test->sources, error) &&
           (*test->sources || fail(error, ERROR_USAGE, "the value is missing"));
}

static bool read_files(Config *config, ConfigNode *node, void *field, GError **error)
{
    Case *test = field;

    if (!config_strings(config, node, &test->files, error) ||
        !case_expand_paths(test->directory, &test->files, error))
        return false;
    for (GStrv path = test->files; *path; path++)
        if (!files_below(*path, test->directory))
            return fail(error, ERROR_USAGE, "%s is outside the suite's directory", *path);
    return true;
}

static bool read_program(Config *config, ConfigNode *node, void *field, GError **error)
{
    Case *test = field;
    g_autofree char *path = NULL;

    if (!config_string(config, node, &path, error))
        return false;
    g_free(test->program);
    test->program = g_canonicalize_filename(path, test->directory);
    g_autoptr(ElfInfo) info = elf_info_read(test->program, error);

    return info != NULL;
}

static bool read_library(Config *config, ConfigNode *key, ConfigNode *value, void *data,
                         GError **error)
{
    Case *test = data;
    CaseLibrary *library = g_new0(CaseLibrary, 1);

    g_ptr_array_add(test->libraries, library);
    return config_string(config, key, &library->name, error) &&
           (!strchr(library->name, '/') ||
            fail(error, ERROR_USAGE, "a library's name has no '/'")) &&
           config_strings(config, value, &library->sources, error) &&
           case_expand_paths(test->directory, &library->sources, error);
}

static bool read_libraries(Config *config, ConfigNode *node, void *field, GError **error)
{
    return config_each_pair(config, node, read_library, field, error);
}

/* A line goes to the guest's shell; a list is run as it is. */
static bool read_command(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *line = config_text(node, NULL);
    GStrv *command = field;

    if (!line || config_is_empty(node))
        return config_strings(config, node, field, error) &&
               (**command || fail(error, ERROR_USAGE, "the value is missing"));
    g_strfreev(*command);
    *command = g_new0(char *, 4);
    (*command)[0] = g_strdup("/bin/sh");
    (*command)[1] = g_strdup("-ec"); /* or a failure in any line but the last would pass */
    (*command)[2] = g_strdup(line);
    return true;
}

static bool set_variable(GStrv *environment, const char *name, const char *value, GError **error)
{
    if (!*name || strchr(name, '='))
        return fail(error, ERROR_USAGE, "'%s' is not a variable's name", name);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
    return true;
}

static bool read_variable(Config *config, ConfigNode *key, ConfigNode *value, void *data,
                          GError **error)
{
    const char *text = config_text(value, error);

    (void)config;
    return text && set_variable(data, config_text(key, NULL), text, error);
}

/* NAME=value, or NAME alone for the value that archrig itself has, if any. */
static bool read_assignment(Config *config, ConfigNode *node, void *field, GError **error)
{
    if (node->type == YAML_MAPPING_NODE)
        return config_each_pair(config, node, read_variable, field, error);
    const char *text = config_text(node, error);
    g_auto(GStrv) parts = g_strsplit(text ? text : "", "=", 2);

    if (!parts[0])
        return text && fail(error, ERROR_USAGE, "the value is missing");
    const char *value = parts[1] ? parts[1] : g_getenv(parts[0]);

    return !value || set_variable(field, parts[0], value, error);
}

static bool read_environment(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *line = config_text(node, NULL);

    if (line && g_regex_match_simple("\\s[A-Za-z_]\\w*=", line, 0, 0))
        return fail(error, ERROR_USAGE,
                    "'%s' may be one variable or several; write a list or a mapping", line);
    return config_each_item(config, node, read_assignment, field, error);
}

/* `skip: sparcv9` reads as if it were for that target alone, and would hold on all. */
static bool read_reason(Config *config, ConfigNode *node, void *field, GError **error)
{
    if (!config_reason(config, node, field, error))
        return false;
    const char *reason = *(char **)field;
    g_autoptr(GPtrArray) named = reason && !strchr(reason, '.')
                                     ? registry_select((const char *const[]){reason, NULL}, NULL)
                                     : NULL;

    return !named || named->len == registry_all()->len ||
           fail(error, ERROR_USAGE,
                "this takes a reason and holds on every target, not only on %s; "
                "'targets' and 'expect' choose some",
                reason);
}

static bool read_user(Config *config, ConfigNode *node, void *field, GError **error)
{
    (void)config;
    return config_either(node, "user", "root", field, error);
}

static bool read_clock(Config *config, ConfigNode *node, void *field, GError **error)
{
    (void)config;
    return config_either(node, "fast", "counted", field, error);
}

static bool read_protocol(Config *config, ConfigNode *node, void *field, GError **error)
{
    (void)config;
    return config_choice(node, protocol_names, field, error);
}

static bool read_skip_status(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *text = config_text(node, error);

    (void)config;
    return text && text_parse_count(text, 1, 255, field, error);
}

static bool read_name(ConfigNode *node, const char *const *names, char **field, GError **error)
{
    unsigned index;

    if (!config_choice(node, names, &index, error))
        return false;
    *field = g_strdup(names[index]);
    return true;
}

static bool read_verdict(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const char *const names[] = {"fail", "crash", "hang", "timeout", NULL};

    (void)config;
    return read_name(node, names, field, error);
}

static bool read_kind(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const char *const names[] = {"spin",   "deadlock", "blocked", "progressing",
                                        "signal", "kernel",   NULL};

    (void)config;
    return read_name(node, names, field, error);
}

static bool read_expectation(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const ConfigKey keys[] = {
        {"targets", registry_read_names, offsetof(Expectation, targets)},
        {"verdict", read_verdict, offsetof(Expectation, verdict)},
        {"kind", read_kind, offsetof(Expectation, kind)},
        {"culprit", config_string, offsetof(Expectation, culprit)},
        {"reason", config_string, offsetof(Expectation, reason)},
        {0},
    };
    Expectation *expectation = g_new0(Expectation, 1);

    g_ptr_array_add(*(GPtrArray **)field, expectation);
    expectation->place = config_place(config, node);
    return config_read_keys(config, node, keys, expectation, error) &&
           (expectation->reason ||
            config_fail(config, node, error, "an expected failure needs a 'reason'"));
}

static bool read_expectations(Config *config, ConfigNode *node, void *field, GError **error)
{
    return config_each_item(config, node, read_expectation, field, error);
}

bool case_read(Case *test, Config *config, ConfigNode *node, GError **error)
{
    static const ConfigKey keys[] = {
        {"source", read_sources, 0},
        {"cflags", config_words, offsetof(Case, cflags)},
        {"ldflags", config_words, offsetof(Case, ldflags)},
        {"libraries", read_libraries, 0},
        {"program", read_program, 0},
        {"command", read_command, offsetof(Case, command)},
        {"args", config_words, offsetof(Case, arguments)},
        {"files", read_files, 0},
        {"env", read_environment, offsetof(Case, environment)},
        {"user", read_user, offsetof(Case, is_root)},
        {"targets", registry_read_names, offsetof(Case, targets)},
        {"cpu", config_string, offsetof(Case, cpu)},
        {"cpus", config_count, offsetof(Case, cpus)},
        {"memory", config_megabytes, offsetof(Case, memory)},
        {"clock", read_clock, offsetof(Case, has_counted_clock)},
        {"timeout", config_seconds, offsetof(Case, timeout)},
        {"protocol", read_protocol, offsetof(Case, protocol)},
        {"expect", read_expectations, offsetof(Case, expectations)},
        {"flaky", read_reason, offsetof(Case, flaky_reason)},
        {"skip", read_reason, offsetof(Case, skip_reason)},
        {"skip_status", read_skip_status, offsetof(Case, rules.skip_status)},
        {"split", config_string, offsetof(Case, split)},
        {0},
    };

    return config_read_keys(config, node, keys, test, error);
}
