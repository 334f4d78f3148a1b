/* What the importers share: a build system's command lines are meant for the host. */
#include "suite/project.h"

#include "base/files.h"
#include "suite/toolchain.h"

#include <stdio.h>
#include <string.h>

GStrv import_strings(Json *value)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (json_object_is_type(value, json_type_string))
        g_strv_builder_add(builder, json_object_get_string(value));
    for (size_t i = 0; i < json_length(value); i++)
        g_strv_builder_add(builder, json_text_at(value, i));
    return g_strv_builder_end(builder);
}

static bool starts_with(const char *const *words, const char *const *start)
{
    for (; *start; start++, words++)
        if (g_strcmp0(*words, *start) != 0)
            return false;
    return true;
}

static bool guest_has_tool(const char *name)
{
    static const char *const tools[] = {"sh",   "env",  "true",   "false",   "cat",   "cmp",
                                        "diff", "grep", "test",   "echo",    "cp",    "mv",
                                        "rm",   "ln",   "mkdir",  "sed",     "touch", "sleep",
                                        "awk",  "ls",   "printf", "timeout", NULL};

    return g_strv_contains(tools, name);
}

/* Fixtures are often written with `cmake -E`. Returns how many words it has replaced. */
static size_t translate_cmake_tool(const char *const *words, GStrvBuilder *command)
{
    static const char *const tools[][3] = {{"make_directory", "mkdir", "-p"},
                                           {"remove_directory", "rm", "-rf"},
                                           {"remove", "rm", "-f"},
                                           {"copy", "cp", NULL},
                                           {"compare_files", "cmp", NULL},
                                           {"rename", "mv", NULL},
                                           {"copy_if_different", "cp", NULL},
                                           {"create_symlink", "ln", "-sf"}};

    if (!g_str_has_suffix(words[0], "/cmake") || g_strcmp0(words[1], "-E") != 0 || !words[2])
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (strcmp(words[2], tools[i][0]) == 0) {
            g_strv_builder_add_many(command, tools[i][1], tools[i][2], NULL);
            return 3;
        }
    }
    return guest_has_tool(words[2]) ? 2 : 0;
}

/* The name of the program in a script's first line, or NULL. */
static char *interpreter_of(const char *path)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^#! *(?:\\S*/env +)?(?:\\S*/)?(\\S+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    FILE *file = fopen(path, "re");
    char line[256] = "";

    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    return g_regex_match(pattern, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

void import_set_command(Case *test, const Build *build, const char *const *words)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) runner = toolchain_runner(build->target);

    for (words += translate_cmake_tool(words, command); *words;) {
        if (starts_with(words, (const char *const *)runner))
            words += g_strv_length(runner);
        else
            g_strv_builder_add(command, *words++);
    }
    g_strfreev(test->command);
    test->command = g_strv_builder_end(command);
    char *program = test->command[0];

    if (!program || program[0] != '/')
        return;
    const bool is_projects = files_below(program, build->directory) ||
                             (build->source && files_below(program, build->source));
    g_autofree char *tool = is_projects ? interpreter_of(program) : g_path_get_basename(program);
    g_autoptr(ElfInfo) info = is_projects ? elf_info_read(program, NULL) : NULL;

    if (info && !target_runs(build->target, &info->abi)) {
        case_refuse(test, "its program is not built for %s", build->target->name);
    } else if (tool && !guest_has_tool(tool)) {
        case_refuse(test, "it needs the host's %s, which guests do not have", tool);
    } else if (!is_projects) {
        test->command[0] = g_steal_pointer(&tool);
        g_free(program);
    }
}
