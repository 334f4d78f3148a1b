#include "suite/case.h"

#include <string.h>

const char *const protocol_names[] = {"auto", "tap", "exit", NULL};

static void expectation_free(void *data)
{
    Expectation *expectation = data;

    g_strfreev(expectation->targets);
    g_free(expectation->verdict);
    g_free(expectation->kind);
    g_free(expectation->culprit);
    g_free(expectation->reason);
    g_free(expectation->place);
    g_free(expectation);
}

static void library_free(void *data)
{
    CaseLibrary *library = data;

    g_free(library->name);
    g_strfreev(library->sources);
    g_free(library);
}

Case *case_new(const char *name, const char *directory)
{
    Case *test = g_new(Case, 1);

    *test = (Case){.name = g_strdup(name),
                   .directory = g_strdup(directory),
                   .libraries = g_ptr_array_new_with_free_func(library_free),
                   .expectations = g_ptr_array_new_with_free_func(expectation_free),
                   .rules = {.skip_status = -1}};
    return test;
}

void case_free(Case *test)
{
    if (!test)
        return;
    char *const strings[] = {test->name,         test->directory, test->project,
                             test->program,      test->cpu,       test->working_directory,
                             test->skip_reason,  test->build_log, test->refusal,
                             test->flaky_reason, test->split,     test->whole_name};
    char **const lists[] = {test->selector, test->sources,     test->cflags,
                            test->ldflags,  test->command,     test->arguments,
                            test->files,    test->environment, test->targets};
    GPtrArray *const arrays[] = {
        test->libraries,           test->expectations,        test->setup,
        test->rules.pass_patterns, test->rules.fail_patterns, test->rules.skip_patterns};

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        if (arrays[i])
            g_ptr_array_unref(arrays[i]);
    g_free(test);
}

static bool covers(GStrv names, const Target *target)
{
    return !names || g_strv_contains((const char *const *)names, target->name);
}

bool case_runs_on(const Case *test, const Target *target)
{
    return covers(test->targets, target);
}

const Expectation *case_expectation(const Case *test, const Target *target)
{
    for (guint i = test->expectations->len; i-- > 0;) {
        const Expectation *expectation = test->expectations->pdata[i];

        if (covers(expectation->targets, target))
            return expectation;
    }
    return NULL;
}

bool case_is_cxx_source(const char *path)
{
    return g_str_has_suffix(path, ".cc") || g_str_has_suffix(path, ".cpp") ||
           g_str_has_suffix(path, ".cxx");
}

bool case_is_source(const char *path)
{
    return g_str_has_suffix(path, ".c") || case_is_cxx_source(path);
}

void case_refuse(Case *test, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!test->refusal)
        test->refusal = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}
