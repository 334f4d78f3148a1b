#include "suite/compile.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/places.h"
#include "base/process.h"
#include "suite/stamp.h"

#include <stdio.h>
#include <string.h>

struct Compiler {
    const char *const *flags;
    Stamper *stamper;
};

typedef struct {
    const Compiler *compiler;
    const Case *test;
    const Target *target;
    const char *work;  /* where the outputs are made */
    GPtrArray *inputs; /* the files that the tools said they read */
    unsigned step;
} Making;

Compiler *compiler_new(const char *const *flags)
{
    return g_memdup2(&(Compiler){flags, stamper_new()}, sizeof(Compiler));
}

void compiler_free(Compiler *compiler)
{
    stamper_free(compiler->stamper);
    g_free(compiler);
}

static void add_all(GStrvBuilder *builder, const char *const *words)
{
    for (; words && *words; words++)
        g_strv_builder_add(builder, *words);
}

static GStrvBuilder *start_command(const Making *making, bool is_cxx)
{
    GStrvBuilder *command = g_strv_builder_new();
    g_autofree char *driver = target_tool(making->target, is_cxx ? "g++" : "gcc");
    g_autofree char *headers = places_data("cases/include");

    g_strv_builder_add_many(command, driver, "-O2", "-g", "-pthread",
                            "-fasynchronous-unwind-tables", "-fdiagnostics-color=never", "-I",
                            headers, NULL);
    add_all(command, (const char *const *)making->target->toolchain.flags);
    add_all(command, (const char *const *)making->test->cflags);
    add_all(command, making->compiler->flags);
    return command;
}

static bool run_step(Making *making, GStrvBuilder *command, const char *dependencies,
                     GError **error)
{
    g_auto(GStrv) arguments = g_strv_builder_end(command);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autofree char *driver = g_find_program_in_path(arguments[0]);
    bool succeeded;

    if (!driver)
        return target_check_compiler(making->target, g_str_has_suffix(arguments[0], "++"), error);
    if (!process_run(&(Process){.arguments = (const char *const *)arguments,
                                .directory = making->test->directory},
                     output, &succeeded, error))
        return false;
    if (!succeeded)
        return target_check_compiler(making->target, false, error) &&
               fail(error, process_lacked_resources(output) ? ERROR_HARNESS : ERROR_BUILD, "%s",
                    output->str);
    g_ptr_array_add(making->inputs, g_steal_pointer(&driver));
    stamp_read_dependencies(dependencies, making->test->directory, making->inputs);
    return true;
}

static bool make_output(Making *making, const char *name, const char *const *sources,
                        bool is_library, GError **error)
{
    g_autofree char *dependencies = g_build_filename(making->work, ".dependencies", NULL);
    g_autofree char *output = g_build_filename(making->work, name, NULL);
    g_autofree char *list_option = g_strconcat("--dependency-file=", dependencies, NULL);
    g_autoptr(GPtrArray) objects = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    bool has_cxx = false;

    for (; *sources; sources++) {
        g_autoptr(GStrvBuilder) command = start_command(making, case_is_cxx_source(*sources));
        char *object = g_strdup_printf("%s/.%u.o", making->work, making->step++);

        has_cxx |= case_is_cxx_source(*sources);
        g_ptr_array_add(objects, object);
        g_strv_builder_add_many(command, "-MD", "-MF", dependencies, "-c", *sources, "-o", object,
                                is_library ? "-fPIC" : NULL, NULL);
        if (!run_step(making, command, dependencies, error))
            return false;
    }
    g_autoptr(GStrvBuilder) command = start_command(making, has_cxx);

    add_all(command, (const char *const *)objects->pdata);
    g_strv_builder_add_many(command, "-Xlinker", list_option, "-o", output, "-L", making->work,
                            is_library ? "-shared" : NULL, NULL);
    if (!is_library)
        add_all(command, (const char *const *)making->test->ldflags);
    g_strv_builder_add_many(command, "-Wl,--as-needed", "-lm", "-latomic", NULL);
    const bool is_linked = run_step(making, command, dependencies, error);

    for (guint i = 0; i < objects->len; i++)
        unlink(objects->pdata[i]);
    return is_linked;
}

static bool make_all(Making *making, const char *program, GError **error)
{
    const Case *test = making->test;

    for (guint i = 0; i < test->libraries->len; i++) {
        const CaseLibrary *library = test->libraries->pdata[i];

        if (!make_output(making, library->name, (const char *const *)library->sources, true, error))
            return false;
    }
    return make_output(making, program, (const char *const *)test->sources, false, error);
}

static void hash_words(Hasher *hasher, const char *const *words)
{
    for (; words && *words; words++)
        hasher_add_string(hasher, *words);
    hasher_add_string(hasher, "\n");
}

static char *output_directory(const Making *making)
{
    g_autoptr(Hasher) hasher = hasher_new();
    g_autoptr(GStrvBuilder) builder = start_command(making, false);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    const Case *test = making->test;

    hash_words(hasher, (const char *const *)command);
    hash_words(hasher, (const char *const[]){test->name, test->directory, NULL});
    hash_words(hasher, (const char *const *)test->sources);
    hash_words(hasher, (const char *const *)test->ldflags);
    for (guint i = 0; i < test->libraries->len; i++) {
        const CaseLibrary *library = test->libraries->pdata[i];

        hasher_add_string(hasher, library->name);
        hash_words(hasher, (const char *const *)library->sources);
    }
    g_autofree char *digits = hasher_name(hasher);
    g_autofree char *relative = g_build_filename("cases", digits, NULL);

    return places_cache(relative);
}

/* One by one, so that another archrig that is running the last build never misses a file. */
static bool move_outputs(const char *work, const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(work, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *from = g_build_filename(work, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(directory, names->pdata[i], NULL);

        if (rename(from, to) != 0)
            return fail_errno(error, ERROR_HARNESS, "write %s", to);
    }
    return names != NULL;
}

char *compiler_build(Compiler *compiler, const Case *test, const Target *target, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    Making making = {compiler, test, target, NULL, inputs, 0};
    g_autofree char *directory = output_directory(&making);
    g_autofree char *name = g_strdelimit(g_strndup(test->name, NAME_MAX), "/", '_');
    g_autofree char *program = g_build_filename(directory, name[0] == '.' ? "case" : name, NULL);
    g_autofree char *stamp = g_build_filename(directory, ".stamp", NULL);
    g_autofree char *lock_path = g_build_filename(directory, ".lock", NULL);
    g_autofree char *work = g_build_filename(directory, ".work", NULL);

    if (stamp_is_current(compiler->stamper, stamp, program))
        return g_steal_pointer(&program);
    g_autofree char *cache = places_cache_directory("cases", error);
    g_auto(Descriptor) lock = cache && files_make_directory(directory, 0700, error)
                                  ? files_lock(lock_path, NULL, error)
                                  : -1;
    const int64_t start_us = g_get_real_time();

    if (lock < 0)
        return NULL;
    if (stamp_is_current(compiler->stamper, stamp, program)) /* another archrig has just built it */
        return g_steal_pointer(&program);
    making.work = work;
    unlink(stamp);
    const bool is_built = files_make_directory(work, 0700, error) &&
                          make_all(&making, strrchr(program, '/') + 1, error) &&
                          move_outputs(work, directory, error);

    files_remove_tree(work);
    if (is_built)
        stamp_write(stamp, program, inputs, start_us);
    return is_built ? g_steal_pointer(&program) : NULL;
}
