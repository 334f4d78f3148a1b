#include "suite/toolchain.h"

#include "base/files.h"
#include "base/text.h"

#include <string.h>

/* They cost no speed, and give a diagnosis its names and lines. */
#define DIAGNOSIS_FLAGS "-g -fasynchronous-unwind-tables"

GStrv toolchain_runner(const Target *target)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *self = files_resolve("/proc/self/exe");

    g_strv_builder_add_many(builder, self, "exec", "-t", target->name, NULL);
    return g_strv_builder_end(builder);
}

/* Each word in quotes, with a backslash before every `special` character. */
static char *quote_all(const char *const *words, char quote, const char *special,
                       const char *separator)
{
    GString *list = g_string_new(NULL);

    for (; *words; words++) {
        g_string_append_printf(list, "%s%c", list->len ? separator : "", quote);
        for (const char *next = *words; *next; next++)
            g_string_append_printf(list, "%s%c", strchr(special, *next) ? "\\" : "", *next);
        g_string_append_c(list, quote);
    }
    return g_string_free(list, FALSE);
}

static GStrv compiler_words(const Target *target, const char *tool)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *program = target_tool(target, tool);

    g_strv_builder_add(builder, program);
    for (GStrv flag = target->toolchain.flags; *flag; flag++)
        g_strv_builder_add(builder, *flag);
    return g_strv_builder_end(builder);
}

static char *compiler_list(const Target *target, const char *tool, char quote,
                           const char *separator)
{
    g_auto(GStrv) words = compiler_words(target, tool);

    return quote_all((const char *const *)words, quote, (char[]){'\\', quote, 0}, separator);
}

static const char *cpu_family(const Target *target)
{
    return target->toolchain.cpu_family ? target->toolchain.cpu_family : target->name;
}

char *toolchain_cmake(const Target *target)
{
    g_auto(GStrv) runner = toolchain_runner(target);
    g_autofree char *emulator = quote_all((const char *const *)runner, '"', "\\\"$", " ");
    g_autofree char *flags = g_strjoinv(" ", target->toolchain.flags);
    const char *triplet = target->toolchain.triplet;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR %s)\n",
                    g_str_equal(cpu_family(target), "x86") ? "i686" : cpu_family(target));
    g_string_append_printf(text, "set(CMAKE_C_COMPILER %s-gcc)\nset(CMAKE_CXX_COMPILER %s-g++)\n",
                           triplet, triplet);
    for (const char *const *language = (const char *const[]){"C", "CXX", "ASM", NULL}; *language;
         language++)
        g_string_append_printf(text, "set(CMAKE_%s_FLAGS_INIT \"%s%s" DIAGNOSIS_FLAGS "\")\n",
                               *language, flags, *flags ? " " : "");
    g_string_append_printf(text, "set(CMAKE_CROSSCOMPILING_EMULATOR %s)\n", emulator);
    g_string_append_printf(text,
                           "set(ENV{PKG_CONFIG_LIBDIR} /usr%s/pkgconfig:/usr/share/pkgconfig)\n",
                           target->toolchain.guest_libraries);
    return g_string_free(text, FALSE);
}

char *toolchain_meson(const Target *target)
{
    g_auto(GStrv) runner = toolchain_runner(target);
    g_autofree char *wrapper = quote_all((const char *const *)runner, '\'', "\\'", ", ");
    g_autofree char *c = compiler_list(target, "gcc", '\'', ", ");
    g_autofree char *cxx = compiler_list(target, "g++", '\'', ", ");
    const char *triplet = target->toolchain.triplet;

    return g_strdup_printf(
        "[binaries]\nc = [%s]\ncpp = [%s]\nar = '%s-ar'\nstrip = '%s-strip'\n"
        "pkgconfig = 'pkg-config'\nexe_wrapper = [%s]\n\n"
        "[properties]\nneeds_exe_wrapper = true\n"
        "pkg_config_libdir = ['/usr%s/pkgconfig', '/usr/share/pkgconfig']\n\n"
        "[host_machine]\nsystem = 'linux'\ncpu_family = '%s'\ncpu = '%s'\nendian = '%s'\n",
        c, cxx, triplet, triplet, wrapper, target->toolchain.guest_libraries, cpu_family(target),
        cpu_family(target), target->facts.is_big_endian ? "big" : "little");
}

char *toolchain_cargo(const Target *target)
{
    g_auto(GStrv) runner = toolchain_runner(target);
    g_autofree char *words = quote_all((const char *const *)runner, '"', "\\\"", ", ");
    const char *rust_target = target->toolchain.rust_target;

    return rust_target ? g_strdup_printf("[target.%s]\nlinker = \"%s-gcc\"\nrunner = [%s]\n",
                                         rust_target, target->toolchain.triplet, words)
                       : NULL;
}

G_GNUC_PRINTF(2, 3) static void add_format(GStrvBuilder *builder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_strv_builder_add(builder, text);
}

GStrv toolchain_environment(const Target *target)
{
    static const char *const tools[][2] = {{"AR", "ar"}, {"RANLIB", "ranlib"}, {"STRIP", "strip"}};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *flags = g_strjoinv(" ", target->toolchain.flags);
    g_auto(GStrv) runner = toolchain_runner(target);
    g_autofree char *runner_line = text_shell_command((const char *const *)runner);
    const char *triplet = target->toolchain.triplet, *gap = *flags ? " " : "";

    add_format(builder, "CC=%s-gcc%s%s " DIAGNOSIS_FLAGS, triplet, gap, flags);
    add_format(builder, "CXX=%s-g++%s%s " DIAGNOSIS_FLAGS, triplet, gap, flags);
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        add_format(builder, "%s=%s-%s", tools[i][0], triplet, tools[i][1]);
    add_format(builder, "CROSS_COMPILE=%s-", triplet);
    add_format(builder, "ARCHRIG_TRIPLET=%s", triplet);
    add_format(builder, "ARCHRIG_TARGET=%s", target->name);
    add_format(builder, "ARCHRIG_EXEC=%s", runner_line);
    return g_strv_builder_end(builder);
}
