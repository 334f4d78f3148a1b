#include "suite/project.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/places.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/text.h"

#include <string.h>

#define SETTINGS_FILE ".archrig-settings"

void build_free(Build *build)
{
    g_free(build->source);
    g_free(build->directory);
    if (build->lock >= 0)
        close(build->lock);
    g_clear_pointer(&build->payload, payload_free);
    g_free(build);
}

static void show_line(const char *line, void *target_name)
{
    progress_show("building for %s: %s", (const char *)target_name, line);
}

bool build_run(const Build *build, const char *const *arguments, const char *const *environment,
               GError **error)
{
    const Process process = {.arguments = arguments,
                             .directory = build->directory,
                             .environment = environment,
                             .on_line = show_line,
                             .data = build->target->name};
    g_autoptr(GString) output = g_string_new(NULL);
    bool succeeded = false;
    const bool ran = process_run(&process, output, &succeeded, error);

    progress_clear();
    if (!ran || succeeded)
        return ran;
    if (process_lacked_resources(output))
        return fail(error, ERROR_HARNESS, "no space or memory is left for the build in %s",
                    build->directory);
    g_autofree char *cxx = target_tool(build->target, "g++");

    return (!strstr(output->str, cxx) || target_check_compiler(build->target, true, error)) &&
           fail(error, ERROR_BUILD, "%s", output->str);
}

bool build_goals(const Suite *suite, const Build *build, const char *const *command,
                 const char *const *everything, GError **error)
{
    const char *const *goals =
        suite->build_goals ? (const char *const *)suite->build_goals : everything;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (; *command; command++)
        g_strv_builder_add(builder, *command);
    for (; *goals; goals++)
        g_strv_builder_add(builder, *goals);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    return build_run(build, (const char *const *)arguments, NULL, error);
}

bool build_needs_configuring(const Build *build, const char *settings)
{
    g_autofree char *path = g_build_filename(build->directory, SETTINGS_FILE, NULL);
    g_autofree char *last = NULL;

    if (g_file_get_contents(path, &last, NULL, NULL) && strcmp(last, settings) == 0)
        return false;
    /* An option that was dropped would otherwise live on in the build system's cache. */
    files_remove_tree(build->directory);
    files_make_directory(build->directory, 0777, NULL);
    return true;
}

bool build_note_configured(const Build *build, const char *settings, GError **error)
{
    g_autofree char *path = g_build_filename(build->directory, SETTINGS_FILE, NULL);

    return files_replace(path, settings, -1, error);
}

static void announce_wait(const char *lock)
{
    (void)lock;
    progress_say("waiting for another archrig that is using this project's build");
}

static Build *build_new(const Suite *suite, const Target *target, GError **error)
{
    g_autoptr(Hasher) hasher = hasher_new();

    hasher_add_string(hasher, suite->directory);
    g_autofree char *digits = hasher_name(hasher);
    g_autofree char *relative = g_strdup_printf("projects/%s/%s", digits, target->name);
    g_autofree char *directory = places_cache_directory(relative, error);
    g_autofree char *lock_path = g_strconcat(directory, ".lock", NULL);
    const int lock = directory ? files_lock(lock_path, announce_wait, error) : -1;

    if (lock < 0)
        return NULL;
    Build *build = g_new0(Build, 1);

    build->target = target;
    build->source = suite->kind == SUITE_COMMAND ? NULL : g_strdup(suite->directory);
    build->directory = files_resolve(directory);
    build->lock = lock;
    return build;
}

/* Build systems allow two tests of one name. */
static void make_names_unique(GPtrArray *cases)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < cases->len; i++) {
        Case *test = cases->pdata[i];
        g_autofree char *plain = g_steal_pointer(&test->name);

        test->name = g_strdup(plain);
        for (unsigned copy = 2; g_hash_table_contains(seen, test->name); copy++) {
            g_free(test->name);
            test->name = g_strdup_printf("%s-%u", plain, copy);
        }
        g_hash_table_add(seen, test->name);
        g_free(test->selector[1]);
        test->selector[1] = g_strdup(test->name);
    }
}

/* CTest gives no command for a program that it cannot find. */
static bool is_unbuilt(const Build *build, const Case *test)
{
    const char *program = test->command ? test->command[0] : NULL;

    return !program ||
           (files_below(program, build->directory) && !g_file_test(program, G_FILE_TEST_EXISTS));
}

static bool make_cases(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                       GError **error)
{
    static const Importer importers[] = {[SUITE_COMMAND] = import_command,
                                         [SUITE_CMAKE] = import_cmake,
                                         [SUITE_MESON] = import_meson};

    if (!importers[suite->kind](suite, build, jobs, cases, error))
        return false;
    make_names_unique(cases);
    for (guint i = 0; i < cases->len; i++) {
        Case *test = cases->pdata[i];

        if (suite->build_goals && !test->skip_reason && is_unbuilt(build, test))
            test->skip_reason = g_strdup("its program is not among the 'goals'");
        if (!suite_apply_entries(suite, test, error))
            return false;
    }
    if (!suite_add_declared(suite, cases, error) || !project_split(suite, build, cases, error))
        return false;
    make_names_unique(cases);
    return true;
}

static bool import_for_target(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                              GError **error)
{
    g_autoptr(GError) problem = NULL;

    if (!target_check_compiler(build->target, false, error))
        return false;
    if (make_cases(suite, build, jobs, cases, &problem))
        return true;
    if (!error_is(problem, ERROR_BUILD)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    Case *failure = case_new("build", suite->directory);

    failure->selector = g_new0(char *, 2);
    failure->selector[0] = files_shorten(suite->directory);
    failure->build_log = g_strdup(problem->message);
    g_ptr_array_set_size(cases, 0);
    g_ptr_array_add(cases, failure);
    return true;
}

bool project_import(const Suite *suite, const Selection *selection, GPtrArray *cases,
                    GPtrArray *builds, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(Case) defaults = suite_new_case(suite, "", error);
    g_autofree char *shown = files_shorten(suite->directory);
    bool is_whole = !selection->are_targets_chosen;

    for (guint i = 0; defaults && i < selection->targets->len; i++) {
        g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);

        if (!case_runs_on(defaults, selection->targets->pdata[i]))
            continue;
        Build *build = build_new(suite, selection->targets->pdata[i], error);

        if (!build)
            return false;
        g_ptr_array_add(builds, build);
        progress_say("building %s for %s", shown, build->target->name);
        if (!import_for_target(suite, build, selection->jobs, own, error))
            return false;
        for (guint j = 0; j < own->len; j++) {
            Case *test = g_steal_pointer(&own->pdata[j]);

            test->build = build;
            if (!test->working_directory)
                test->working_directory = g_strdup(build->directory);
            is_whole &= !test->build_log;
            g_ptr_array_add(cases, test);
            g_ptr_array_add(all, test);
        }
    }
    /* A test may exist on some targets only, so only the whole matrix can show a misspelt name. */
    return defaults && (!is_whole || suite_check_entries(suite, all, error));
}

char *build_settings(const Suite *suite, const char *toolchain)
{
    g_autofree char *options = suite->build_options ? g_strjoinv("\n", suite->build_options) : NULL;

    return g_strconcat(toolchain, options, NULL);
}
