/* The host's programs that a target needs, as target/target.h declares them. */
#include "target/target.h"

char *target_tool(const Target *target, const char *tool)
{
    return g_strconcat(target->toolchain.triplet, "-", tool, NULL);
}

bool target_check_program(const char *program, const char *packages, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);

    return found ||
           fail(error, ERROR_HARNESS, "%s is missing; install it with: sudo apt-get install %s",
                program, packages);
}

bool target_check_compiler(const Target *target, bool needs_cxx, GError **error)
{
    g_autofree char *compiler = target_tool(target, needs_cxx ? "g++" : "gcc");
    g_autofree char *listed = g_strjoinv(" ", target->toolchain.packages);
    g_autoptr(GString) packages = g_string_new(listed);

    if (needs_cxx)
        g_string_replace(packages, "gcc", "g++", 0);
    if (!target_check_program(compiler, packages->str, error))
        return false;
    for (GStrv directory = target->toolchain.libraries; *directory; directory++) {
        g_autofree char *startup = g_build_filename(*directory, "crt1.o", NULL);

        if (g_file_test(startup, G_FILE_TEST_EXISTS))
            return true;
    }
    return !*target->toolchain.libraries ||
           fail(error, ERROR_HARNESS,
                "the C library for %s is missing; install it with: sudo apt-get install %s",
                target->name, packages->str);
}

bool target_check_qemu(const Target *target, GError **error)
{
    return target_check_program(target->qemu.program, target->qemu.package, error);
}
