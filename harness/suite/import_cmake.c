/* Builds a CMake project and imports the tests that CTest lists. */
#include "suite/project.h"

#include "base/files.h"
#include "base/process.h"
#include "suite/ctest.h"
#include "suite/toolchain.h"

#include <string.h>

static bool configure(const Suite *suite, const Build *build, GError **error)
{
    g_autofree char *toolchain = toolchain_cmake(build->target);
    g_autofree char *settings = build_settings(suite, toolchain);
    g_autofree char *path = g_build_filename(build->directory, "archrig-toolchain.cmake", NULL);
    g_autofree char *choice = g_strconcat("-DCMAKE_TOOLCHAIN_FILE=", path, NULL);
    g_autofree char *ninja = g_find_program_in_path("ninja");
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    /* Configuring again costs little, and finds tests that a glob has come to match. */
    if (build_needs_configuring(build, settings)) {
        if (!files_replace(path, toolchain, -1, error))
            return false;
        g_strv_builder_add_many(command, "cmake", choice, "-G", ninja ? "Ninja" : "Unix Makefiles",
                                NULL);
        for (GStrv option = suite->build_options; option && *option; option++)
            g_strv_builder_add(command, *option);
    } else {
        g_strv_builder_add(command, "cmake");
    }
    g_strv_builder_add_many(command, "-S", suite->directory, "-B", build->directory, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(command);

    return build_run(build, (const char *const *)arguments, NULL, error) &&
           build_note_configured(build, settings, error);
}

bool import_cmake(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases, GError **error)
{
    g_autofree char *parallel = g_strdup_printf("%u", jobs);

    if (!target_check_program("cmake", "cmake", error) || !configure(suite, build, error) ||
        !build_goals(suite, build,
                     (const char *const[]){"cmake", "--build", ".", "--parallel", parallel,
                                           "--target", NULL},
                     (const char *const[]){"all", NULL}, error))
        return false;
    g_autoptr(GString) text = process_output(
        (const char *const[]){"ctest", "--show-only=json-v1", NULL}, build->directory);
    const char *start =
        text ? strstr(text->str, "{\n") : NULL; /* test discovery may print before it */
    g_autoptr(Json) listing = start ? json_tokener_parse(start) : NULL;

    if (!listing)
        return fail(error, ERROR_BUILD, "'ctest --show-only=json-v1' failed in %s",
                    build->directory);
    return ctest_import(suite, build, json_get(listing, "tests"), cases, error);
}
