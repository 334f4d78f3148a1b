#include "suite/ctest.h"

#include <string.h>

/* In CMake's expressions a dot matches a newline, and braces and escaped letters are literal. */
static GRegex *translate_pattern(const char *pattern)
{
    g_autoptr(GString) translated = g_string_new(NULL);
    bool is_in_set = false;

    for (const char *next = pattern; *next; next++) {
        if (is_in_set ? *next == '\\' || *next == '[' : *next == '{' || *next == '}') {
            g_string_append_c(translated, '\\');
        } else if (!is_in_set && *next == '\\' && next[1]) {
            g_string_append(translated, g_ascii_isalnum(*++next) ? "" : "\\");
        } else if (*next == '[') {
            is_in_set = true;
        } else if (*next == ']' && is_in_set) {
            is_in_set = next[-1] == '[' || (next[-1] == '^' && next[-2] == '[');
        }
        g_string_append_c(translated, *next);
    }
    return g_regex_new(translated->str, RULES_PATTERN_FLAGS, 0, NULL);
}

static GPtrArray *read_patterns(Case *test, const char *property, const char *const *texts)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);

    for (; *texts; texts++) {
        GRegex *pattern = translate_pattern(*texts);

        if (pattern)
            g_ptr_array_add(patterns, pattern);
        else
            case_refuse(test, "its %s '%s' is not a regular expression", property, *texts);
    }
    return patterns;
}

/* A name alone also removes what every job has, such as HOME. */
static void remove_variable(Case *test, const char *name)
{
    GStrv rest = g_environ_unsetenv(test->environment, name);
    const guint count = rest ? g_strv_length(rest) : 0;

    test->environment = g_renew(char *, rest, count + 2);
    test->environment[count] = g_strdup(name);
    test->environment[count + 1] = NULL;
}

static void reset_variable(Case *test, const char *name, const char *value)
{
    test->environment = g_environ_unsetenv(test->environment, name);
    if (value)
        test->environment = g_environ_setenv(test->environment, name, value, TRUE);
}

/* NAME=OPERATION:VALUE */
static void modify_environment(Case *test, GStrv original, const char *modification)
{
    g_auto(GStrv) parts = g_regex_split_simple("^([^=]+)=(\\w+):", modification, 0, 0);

    if (g_strv_length(parts) < 3) {
        case_refuse(test, "its ENVIRONMENT_MODIFICATION '%s' is malformed", modification);
        return;
    }
    const char *name = parts[1], *operation = parts[2], *value = parts[3] ? parts[3] : "";
    const char *set = g_environ_getenv(test->environment, name);
    const char *old = set ? set : strcmp(name, "PATH") == 0 ? "/usr/bin:/bin" : "";
    const char *gap = !*old || g_str_has_prefix(operation, "string_") ? ""
                      : operation[0] == 'p'                           ? ":"
                                                                      : ";";
    g_autofree char *changed =
        g_str_has_suffix(operation, "_append")    ? g_strconcat(old, gap, value, NULL)
        : g_str_has_suffix(operation, "_prepend") ? g_strconcat(value, gap, old, NULL)
                                                  : g_strdup(value);

    if (strcmp(operation, "unset") == 0)
        remove_variable(test, name);
    else if (strcmp(operation, "reset") == 0)
        reset_variable(test, name, g_environ_getenv(original, name));
    else if (strcmp(operation, "set") == 0 || strstr(operation, "pend"))
        test->environment = g_environ_setenv(test->environment, name, changed, TRUE);
    else
        case_refuse(test, "the operation '%s' of its ENVIRONMENT_MODIFICATION is not supported",
                    operation);
}

static void set_environment(Case *test, const char *assignment)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);

    if (parts[0] && parts[1])
        test->environment = g_environ_setenv(test->environment, parts[0], parts[1], TRUE);
}

static void require_file(Case *test, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, test->working_directory);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        case_refuse(test, "its REQUIRED_FILES names %s, which does not exist", file);
}

/* These concern scheduling, which a guest for each test makes moot, or reports, or are
 * read later. */
static bool bears_on_no_verdict(const char *name)
{
    static const char *const names[] = {"ATTACHED_FILES",
                                        "ATTACHED_FILES_ON_FAIL",
                                        "COST",
                                        "DEF_SOURCE_LINE",
                                        "DEPENDS",
                                        "FIXTURES_CLEANUP",
                                        "FIXTURES_REQUIRED",
                                        "FIXTURES_SETUP",
                                        "LABELS",
                                        "MEASUREMENT",
                                        "PROCESSOR_AFFINITY",
                                        "PROCESSORS",
                                        "RESOURCE_LOCK",
                                        "RUN_SERIAL",
                                        "WORKING_DIRECTORY",
                                        NULL};

    return g_strv_contains(names, name);
}

static void apply_property(Case *test, const char *name, Json *value)
{
    g_auto(GStrv) texts = import_strings(value);
    const char *const *list = (const char *const *)texts;

    if (strcmp(name, "ENVIRONMENT") == 0) {
        for (; *list; list++)
            set_environment(test, *list);
    } else if (strcmp(name, "ENVIRONMENT_MODIFICATION") == 0) {
        g_auto(GStrv) original = g_strdupv(test->environment);

        for (; *list; list++)
            modify_environment(test, original, *list);
    } else if (strcmp(name, "REQUIRED_FILES") == 0) {
        for (; *list; list++)
            require_file(test, *list);
    } else if (strcmp(name, "TIMEOUT") == 0) {
        test->timeout =
            json_object_get_double(value) > 0 ? json_object_get_double(value) : CASE_UNLIMITED;
    } else if (strcmp(name, "WILL_FAIL") == 0) {
        test->rules.is_inverted = json_object_get_boolean(value);
    } else if (strcmp(name, "SKIP_RETURN_CODE") == 0) {
        test->rules.skip_status = json_object_get_int(value);
    } else if (strcmp(name, "PASS_REGULAR_EXPRESSION") == 0) {
        test->rules.pass_patterns = read_patterns(test, name, list);
    } else if (strcmp(name, "FAIL_REGULAR_EXPRESSION") == 0) {
        test->rules.fail_patterns = read_patterns(test, name, list);
    } else if (strcmp(name, "SKIP_REGULAR_EXPRESSION") == 0) {
        test->rules.skip_patterns = read_patterns(test, name, list);
    } else if (strcmp(name, "DISABLED") == 0) {
        if (json_object_get_boolean(value) && !test->skip_reason)
            test->skip_reason = g_strdup("the project disables it");
    } else if (!bears_on_no_verdict(name)) {
        case_refuse(test, "its CTest property %s is not supported", name);
    }
}

Json *ctest_property(const Json *entry, const char *name)
{
    const Json *properties = json_get(entry, "properties");

    for (size_t i = 0; i < json_length(properties); i++)
        if (json_has_text(json_at(properties, i), "name", name))
            return json_get(json_at(properties, i), "value");
    return NULL;
}

static Case *import_test(const Suite *suite, const Build *build, const Json *entry, GError **error)
{
    Case *test = suite_new_case(suite, json_get_text_or_empty(entry, "name"), error);
    const Json *properties = json_get(entry, "properties");
    g_auto(GStrv) words = import_strings(json_get(entry, "command"));

    if (!test)
        return NULL;
    test->rules.is_ctest = true;
    test->working_directory =
        g_strdup(json_object_get_string(ctest_property(entry, "WORKING_DIRECTORY")));
    if (words[0])
        import_set_command(test, build, (const char *const *)words);
    else
        case_refuse(test, "CTest cannot find its program");
    for (size_t i = 0; i < json_length(properties); i++)
        apply_property(test, json_get_text_or_empty(json_at(properties, i), "name"),
                       json_get(json_at(properties, i), "value"));
    return test;
}

bool ctest_import(const Suite *suite, const Build *build, const Json *tests, GPtrArray *cases,
                  GError **error)
{
    for (size_t i = 0; i < json_length(tests); i++) {
        Case *test = import_test(suite, build, json_at(tests, i), error);

        if (!test)
            return false;
        g_ptr_array_add(cases, test);
    }
    ctest_add_setups(tests, cases);
    return true;
}
