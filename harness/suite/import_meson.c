/* Builds a Meson project and imports its tests. */
#include "suite/project.h"

#include "base/files.h"
#include "base/process.h"
#include "suite/toolchain.h"

#include <string.h>

static bool configure(const Suite *suite, const Build *build, GError **error)
{
    g_autofree char *cross = toolchain_meson(build->target);
    g_autofree char *settings = build_settings(suite, cross);
    g_autofree char *path = g_build_filename(build->directory, "archrig-cross.ini", NULL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    if (!build_needs_configuring(build, settings))
        return true;
    g_strv_builder_add_many(command, "meson", "setup", "--cross-file", path, NULL);
    for (GStrv option = suite->build_options; option && *option; option++)
        g_strv_builder_add(command, *option);
    g_strv_builder_add_many(command, build->directory, suite->directory, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(command);

    return files_replace(path, cross, -1, error) &&
           build_run(build, (const char *const *)arguments, NULL, error) &&
           build_note_configured(build, settings, error);
}

/* Introspection does not tell should_fail, nor what a default test setup changes. A rehearsal in
 * which every test passes without running does. One at a time, they are logged in the order of
 * introspection. */
static Json *rehearse(const Build *build, GError **error)
{
    g_autofree char *path = g_build_filename(build->directory, "meson-logs/archrig-sh.json", NULL);
    const Process process = {
        .arguments = (const char *const[]){"meson", "test", "--no-rebuild", "--logbase", "archrig",
                                           "--num-processes", "1", "--timeout-multiplier", "0",
                                           "--wrapper", "sh -c 'echo 1..1; echo ok 1'", NULL},
        .directory = build->directory};
    g_autoptr(GString) output = g_string_new(NULL);
    g_autofree char *log = NULL;
    bool succeeded;

    unlink(path);
    if (!process_run(&process, output, &succeeded, error))
        return NULL;
    if (!g_file_get_contents(path, &log, NULL, NULL)) {
        fail(error, ERROR_USAGE, "cannot list the tests of %s, as 'meson test' says: %s",
             build->source, g_strchomp(output->str));
        return NULL;
    }
    Json *entries = json_object_new_array();

    for (char *rest = log, *line; (line = strsep(&rest, "\n")) && *line;)
        json_append(entries, json_tokener_parse(line));
    return entries;
}

static bool holds_words(const Json *line, const Json *words)
{
    const size_t count = json_length(words);

    for (size_t start = 0; start + count <= json_length(line); start++) {
        size_t same = 0;

        while (same < count &&
               strcmp(json_text_at(line, start + same), json_text_at(words, same)) == 0)
            same++;
        if (same == count)
            return true;
    }
    return false;
}

static bool names_suites(const char *prefix, const Json *entry)
{
    const Json *suites = json_get(entry, "suite");

    for (size_t i = 0; i < json_length(suites); i++) {
        const char *colon = strchr(json_text_at(suites, i), ':');

        if (colon && !strstr(prefix, colon + 1))
            return false;
    }
    return true;
}

/* The log puts the project and suites before a name, in a way that depends on Meson's version. */
static bool is_rehearsal_of(const Json *rehearsal, const Json *entry)
{
    const char *shown = json_get_text_or_empty(rehearsal, "name");
    const char *name = json_get_text_or_empty(entry, "name");
    if (!rehearsal || !g_str_has_suffix(shown, name))
        return false;
    g_autofree char *prefix = g_strndup(shown, strlen(shown) - strlen(name));

    return (!*prefix ||
            (strchr(" :", prefix[strlen(prefix) - 1]) && names_suites(prefix, entry))) &&
           holds_words(json_get(rehearsal, "command"), json_get(entry, "cmd"));
}

static void add_environment(Case *test, Json *variables, bool only_if_not_ours)
{
    if (!json_object_is_type(variables, json_type_object))
        return;
    json_object_object_foreach(variables, name, value)
    {
        /* The perturbation is random, and the locale is one that Python chose for itself. */
        if (only_if_not_ours &&
            (g_strcmp0(g_getenv(name), json_object_get_string(value)) == 0 ||
             strcmp(name, "MESON_EXE_WRAPPER") == 0 || strcmp(name, "LC_CTYPE") == 0))
            continue;
        test->environment =
            g_environ_setenv(test->environment, name,
                             only_if_not_ours && strcmp(name, "MALLOC_PERTURB_") == 0
                                 ? "165"
                                 : json_object_get_string(value),
                             FALSE);
    }
}

static void import_test(Case *test, const Build *build, const Json *entry, const Json *rehearsal)
{
    const char *protocol = json_get_text_or_empty(entry, "protocol");
    const double timeout = json_get_number(entry, "timeout");
    g_auto(GStrv) words = import_strings(json_get(entry, "cmd"));

    import_set_command(test, build, (const char *const *)words);
    add_environment(test, json_get(entry, "env"), false);
    add_environment(test, json_get(rehearsal, "env"), true);
    test->working_directory = g_strdup(json_get_text(entry, "workdir"));
    /* Meson's default cannot be told from a choice, and is archrig's too. */
    if (timeout != 30)
        test->timeout = timeout > 0 ? timeout : CASE_UNLIMITED;
    test->rules.is_meson = true;
    test->rules.is_inverted = json_has_text(rehearsal, "result", "UNEXPECTEDPASS");
    if (!rehearsal && !test->skip_reason)
        test->skip_reason = g_strdup("the project's default test setup leaves it out");
    if (strcmp(protocol, "tap") == 0)
        test->protocol = PROTOCOL_TAP;
    else if (strcmp(protocol, "exitcode") != 0 && strcmp(protocol, "gtest") != 0)
        case_refuse(test, "its Meson protocol '%s' is not supported", protocol);
    if (rehearsal && !test->rules.is_inverted && !json_has_text(rehearsal, "result", "OK"))
        case_refuse(test, "Meson does not pass it for exit status 0, and its expected_exitcode or "
                          "the like is not supported");
}

bool import_meson(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases, GError **error)
{
    g_autofree char *parallel = g_strdup_printf("-j%u", jobs);
    g_autofree char *path = g_build_filename(build->directory, "meson-info/intro-tests.json", NULL);

    if (!target_check_program("meson", "meson", error) || !configure(suite, build, error) ||
        !build_goals(suite, build, (const char *const[]){"ninja", parallel, NULL},
                     (const char *const[]){"all", "meson-test-prereq", NULL}, error))
        return false;
    g_autoptr(Json) tests = json_load(path, error);

    if (json_length(tests) == 0)
        return tests != NULL;
    g_autoptr(Json) rehearsals = rehearse(build, error);
    size_t matched = 0;

    if (!rehearsals)
        return false;
    for (size_t i = 0; i < json_length(tests); i++) {
        const Json *entry = json_at(tests, i), *next = json_at(rehearsals, matched);
        const bool is_rehearsed = is_rehearsal_of(next, entry);
        Case *test = suite_new_case(suite, json_get_text_or_empty(entry, "name"), error);

        if (!test)
            return false;
        g_ptr_array_add(cases, test);
        import_test(test, build, entry, is_rehearsed ? next : NULL);
        matched += is_rehearsed;
    }
    /* Or a test that Meson runs would be skipped. */
    return matched == json_length(rehearsals) ||
           fail(error, ERROR_USAGE,
                "cannot list the tests of %s: 'meson test' runs '%s', which is not among them",
                build->source, json_get_text_or_empty(json_at(rehearsals, matched), "name"));
}
