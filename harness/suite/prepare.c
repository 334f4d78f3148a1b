#include "suite/prepare.h"

#include "base/files.h"
#include "suite/project.h"

#include <string.h>

#define CASE_DIRECTORY "/case"
#define PROGRAM_DIRECTORY "/program"

static const double DEFAULT_TIMEOUT = 30;

struct Preparer {
    const Image *image;
    const Overrides *overrides;
    Linker *linker;
    GMutex lock;
    GHashTable *file_sets; /* a Payload for each list of files, which cases often share */
};

Preparer *preparer_new(const Image *image, const Overrides *overrides)
{
    Preparer *preparer = g_new0(Preparer, 1);

    preparer->image = image;
    preparer->overrides = overrides;
    preparer->linker = linker_new(image->target, NULL);
    preparer->file_sets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)payload_free);
    return preparer;
}

void preparer_free(Preparer *preparer)
{
    linker_free(preparer->linker);
    g_hash_table_unref(preparer->file_sets);
    g_free(preparer);
}

GStrv prepare_environment(const Target *target, bool is_root)
{
    GStrv environment = g_environ_setenv(NULL, "PATH", PROGRAM_DIRECTORY ":/usr/bin:/bin", TRUE);

    environment = g_environ_setenv(environment, "HOME", is_root ? "/root" : "/home/user", TRUE);
    environment = g_environ_setenv(environment, "USER", is_root ? "root" : "user", TRUE);
    environment = g_environ_setenv(environment, "SHELL", "/bin/sh", TRUE);
    return g_environ_setenv(environment, "ARCHRIG_TARGET", target->name, TRUE);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(left, right);
}

bool prepare_tree_libraries(Linker *linker, const Tree *tree, const LinkerView *view,
                            Payload *payload, GError **error)
{
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(tree->files), compare_paths);
    LinkerView lenient = *view;

    lenient.missing_is_fine = true;
    for (const GList *path = paths; path; path = path->next) {
        const Content *content = g_hash_table_lookup(tree->files, path->data);
        const bool may_be_elf = (content->mode & 0111) || strstr(path->data, ".so");
        g_autoptr(ElfInfo) info = may_be_elf ? elf_info_read(content->path, NULL) : NULL;

        if (info && info->is_loadable &&
            !linker_add_libraries(linker, content->path, info, &lenient, payload, error))
            return false;
    }
    return true;
}

/* `command: ./check.sh` needs no `files` for the script itself. */
static char *find_command_file(const Case *test)
{
    const bool is_line = test->command && g_strv_length(test->command) == 3 &&
                         strcmp(test->command[0], "/bin/sh") == 0;
    const char *line = !test->command ? "" : test->command[is_line ? 2 : 0];
    g_autofree char *word = g_strndup(line, is_line ? strcspn(line, " \t\n;|&") : strlen(line));
    g_autofree char *path = g_canonicalize_filename(word, test->directory);
    g_autofree char *base = g_path_get_basename(word);

    if (!strchr(word, '/') || g_path_is_absolute(word) || !files_below(path, test->directory) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        (test->sources && strcmp(base, test->name) == 0))
        return NULL;
    return g_steal_pointer(&path);
}

static Payload *pack_files(Preparer *preparer, const Case *test, const GPtrArray *paths,
                           GError **error)
{
    g_autoptr(Payload) payload = payload_new();
    g_autoptr(Tree) tree = tree_new(CASE_DIRECTORY);

    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *real = files_resolve(paths->pdata[i]);

        if (!tree_add_all(tree, files_below(paths->pdata[i], test->directory), real, error))
            return NULL;
    }
    tree_seal(tree);
    payload_add_tree(payload, tree);
    return prepare_tree_libraries(preparer->linker, tree,
                                  &(LinkerView){.directory = test->directory}, payload, error)
               ? g_steal_pointer(&payload)
               : NULL;
}

static bool add_files(Preparer *preparer, const Case *test, Payload *payload, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    char *command_file = find_command_file(test);

    for (GStrv path = test->files; path && *path; path++)
        g_ptr_array_add(paths, g_strdup(*path));
    if (command_file)
        g_ptr_array_add(paths, command_file);
    if (paths->len == 0)
        return true;
    g_autofree char *list = g_strjoinv("\n", (GStrv)paths->pdata);
    g_autofree char *key = g_strconcat(test->directory, "\n", list, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preparer->lock);
    Payload *files = g_hash_table_lookup(preparer->file_sets, key);

    if (!files && (files = pack_files(preparer, test, paths, error)))
        g_hash_table_insert(preparer->file_sets, g_steal_pointer(&key), files);
    if (files)
        payload_add_all(payload, files);
    return files != NULL;
}

static bool add_libraries(Preparer *preparer, const Case *test, const char *path, Payload *payload,
                          GError **error)
{
    g_autofree char *real = files_resolve(path);
    g_autofree char *beside = g_path_get_dirname(real);
    const char *declared = g_environ_getenv(test->environment, "LD_LIBRARY_PATH");
    const LinkerView view = {.library_path = test->sources ? beside
                                             : declared    ? declared
                                                           : g_getenv("LD_LIBRARY_PATH"),
                             .directory = test->directory};
    g_autoptr(ElfInfo) info = elf_info_read(real, error);

    return info && linker_add_libraries(preparer->linker, real, info, &view, payload, error);
}

static bool add_elf(Preparer *preparer, const Case *test, const char *path, const char *guest_path,
                    Payload *payload, GError **error)
{
    g_autoptr(Content) content = content_from_file(path, NULL, error);

    if (content)
        payload_add_file(payload, guest_path, content);
    return content && add_libraries(preparer, test, path, payload, error);
}

static bool add_program(Preparer *preparer, const Case *test, const char *program,
                        const char *guest_path, Payload *payload, GError **error)
{
    g_autofree char *beside = g_path_get_dirname(program);
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *in_case = g_build_filename(CASE_DIRECTORY, name, NULL);

    for (guint i = 0; i < test->libraries->len; i++) {
        const CaseLibrary *library = test->libraries->pdata[i];
        g_autofree char *path = g_build_filename(beside, library->name, NULL);
        g_autofree char *installed = g_build_filename(
            preparer->image->target->toolchain.guest_libraries, library->name, NULL);

        if (!add_elf(preparer, test, path, installed, payload, error))
            return false;
    }
    return add_elf(preparer, test, program, guest_path, payload, error) &&
           (!test->command || test->build ||
            add_elf(preparer, test, program, in_case, payload, error));
}

static Command *make_command(const Preparer *preparer, const Case *test, const Command *given)
{
    g_auto(GStrv) environment = prepare_environment(preparer->image->target, test->is_root);

    for (GStrv variable = given->environment; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);

        environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                               : g_environ_unsetenv(environment, parts[0]);
    }
    return command_new(given->arguments[0], (const char *const *)given->arguments,
                       (const char *const *)environment,
                       given->directory ? given->directory : CASE_DIRECTORY);
}

static void add_commands(const Preparer *preparer, const Case *test, const char *guest_program,
                         Job *job)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!test->command)
        g_strv_builder_add(builder, guest_program);
    for (GStrv word = test->command; word && *word; word++)
        g_strv_builder_add(builder, *word);
    for (GStrv word = test->arguments; word && *word; word++)
        g_strv_builder_add(builder, *word);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    const Command main_command = {NULL, test->working_directory, arguments, test->environment};

    for (guint i = 0; test->setup && i < test->setup->len; i++)
        g_ptr_array_add(job->commands, make_command(preparer, test, test->setup->pdata[i]));
    g_ptr_array_add(job->commands, make_command(preparer, test, &main_command));
}

void overrides_apply(const Overrides *overrides, Machine *machine)
{
    machine->cpu = overrides->cpu ? overrides->cpu : machine->cpu;
    machine->cpus = overrides->cpus ? overrides->cpus : machine->cpus;
    machine->memory = overrides->memory ? overrides->memory : machine->memory;
    machine->aslr = overrides->aslr;
}

Image *overrides_locate_image(const Overrides *overrides, const Target *target, GError **error)
{
    g_autoptr(Image) image = image_locate(target, error);

    return image && (!overrides->kernel || image_use_kernel(image, overrides->kernel, error))
               ? g_steal_pointer(&image)
               : NULL;
}

static Machine machine_for(const Preparer *preparer, const Case *test)
{
    const Target *target = preparer->image->target;
    Machine machine = {.target = target,
                       .image = preparer->image,
                       .cpu = test->cpu,
                       .cpus = MIN(test->cpus, target->qemu.max_cpus),
                       .memory = test->memory,
                       .counted_clock = test->has_counted_clock,
                       .project = test->project};

    overrides_apply(preparer->overrides, &machine);
    return machine;
}

bool preparer_check(Preparer *preparer, const Case *test, GError **error)
{
    const Machine machine = machine_for(preparer, test);
    g_autoptr(Payload) payload = payload_new();

    return test->skip_reason ||
           (machine_check(&machine, error) &&
            (!test->program || add_libraries(preparer, test, test->program, payload, error)));
}

Job *preparer_make_job(Preparer *preparer, const Case *test, const char *program, GError **error)
{
    const Overrides *overrides = preparer->overrides;
    const Machine machine = machine_for(preparer, test);
    g_autoptr(Job) job = job_new(&machine);
    g_autofree char *name = program ? g_path_get_basename(program) : NULL;
    g_autofree char *guest_program = g_build_filename(PROGRAM_DIRECTORY, name, NULL);

    job->limit = overrides->timeout > 0
                     ? overrides->timeout
                     : test->setup_timeout + (test->timeout > 0 ? test->timeout : DEFAULT_TIMEOUT);
    job->flags = (test->is_root ? WIRE_JOB_ROOT : 0) |
                 (rules_read_output(&test->rules) ? WIRE_JOB_MERGE_STDERR : 0);
    if (program && !add_program(preparer, test, program, guest_program, job->payload, error))
        return NULL;
    if (test->build ? !build_add_payload(test->build, test, preparer->linker, job->payload, error)
                    : !add_files(preparer, test, job->payload, error))
        return NULL;
    add_commands(preparer, test, guest_program, job);
    return job_fit_memory(job, error) ? g_steal_pointer(&job) : NULL;
}
