/* Makes a case of each test that one runner holds, as suite/project.h declares it. */
#include "suite/project.h"

#include "base/process.h"
#include "suite/toolchain.h"

#include <string.h>

#define PLACEHOLDER "{}"

static GPtrArray *share(GPtrArray *array)
{
    return array ? g_ptr_array_ref(array) : NULL;
}

static void copy_imported(const Case *whole, Case *part)
{
    g_strfreev(part->command);
    g_strfreev(part->environment);
    part->command = g_strdupv(whole->command);
    part->environment = g_strdupv(whole->environment);
    part->working_directory = g_strdup(whole->working_directory);
    part->timeout = whole->timeout;
    part->protocol = whole->protocol;
    part->setup = share(whole->setup);
    part->setup_timeout = whole->setup_timeout;
    part->rules = whole->rules;
    share(part->rules.pass_patterns);
    share(part->rules.fail_patterns);
    share(part->rules.skip_patterns);
}

static bool fill_placeholders(GStrv words, const char *name)
{
    bool has_any = false;

    for (; words && *words; words++) {
        GString *word = g_string_new(*words);

        has_any |= g_string_replace(word, PLACEHOLDER, name, 0) > 0;
        g_free(*words);
        *words = g_string_free(word, FALSE);
    }
    return has_any;
}

static void choose_test(Case *part, const char *name)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (fill_placeholders(part->arguments, name))
        return;
    for (GStrv word = part->arguments; word && *word; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, name);
    g_strfreev(part->arguments);
    part->arguments = g_strv_builder_end(builder);
}

static GStrv list_tests(const Build *build, const Case *whole, GError **error)
{
    g_auto(GStrv) tools = toolchain_environment(build->target);
    const Process process = {
        .arguments = (const char *const[]){"bash", "-eo", "pipefail", "-c", whole->split, NULL},
        .directory = build->directory,
        .environment = (const char *const *)tools,
        .ignore_stderr = true};
    g_autoptr(GString) output = g_string_new(NULL);
    bool succeeded = false;

    if (!process_run(&process, output, &succeeded, error))
        return NULL;
    if (succeeded && *g_strstrip(output->str))
        return g_regex_split_simple("\\s*\n\\s*", output->str, G_REGEX_RAW, 0);
    fail(error, ERROR_BUILD, "error: the 'split' command of %s %s in %s: %s", whole->name,
         succeeded ? "printed no name" : "failed", build->directory, whole->split);
    return NULL;
}

static bool add_parts(const Suite *suite, const Build *build, const Case *whole, GPtrArray *cases,
                      GError **error)
{
    g_auto(GStrv) names = list_tests(build, whole, error);

    for (GStrv name = names; name && *name; name++) {
        g_autofree char *full_name = g_strconcat(whole->name, ".", *name, NULL);
        Case *part = suite_new_case(suite, full_name, error);

        if (!part)
            return false;
        g_ptr_array_add(cases, part);
        part->whole_name = g_strdup(whole->name);
        copy_imported(whole, part);
        if (!suite_apply_entries(suite, part, error))
            return false;
        choose_test(part, *name);
    }
    return names != NULL;
}

bool project_split(const Suite *suite, const Build *build, GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) given = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);

    for (guint i = 0; i < cases->len; i++)
        g_ptr_array_add(given, g_steal_pointer(&cases->pdata[i]));
    g_ptr_array_set_size(cases, 0);
    for (guint i = 0; i < given->len; i++) {
        const Case *test = given->pdata[i];

        if (!test->split || test->skip_reason || test->refusal ||
            !case_runs_on(test, build->target))
            g_ptr_array_add(cases, g_steal_pointer(&given->pdata[i]));
        else if (!add_parts(suite, build, test, cases, error))
            return false;
    }
    return true;
}
