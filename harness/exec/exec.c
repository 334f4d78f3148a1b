#include "exec/exec.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/places.h"
#include "exec/environment.h"
#include "exec/relay.h"
#include "guest/backend_qemu.h"
#include "target/registry.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_CORES = 8,
    SHOWN_UNFLUSHED = 8192
};

/* `path` is NULL for one of the guest's own tools, and `info` for a script. */
typedef struct {
    char *path;
    ElfInfo *info;
    const Target *target;
} Program;

static void program_clear(Program *program)
{
    g_free(program->path);
    g_clear_pointer(&program->info, elf_info_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

static bool identify(const ExecRequest *request, Program *program, GError **error)
{
    const char *given = request->program;

    program->target = request->target;
    if (request->target && !strchr(given, '/') &&
        (request->wants_terminal || !g_file_test(given, G_FILE_TEST_IS_REGULAR)))
        return true;
    program->path = files_resolve(given);
    if (request->target && g_file_test(given, G_FILE_TEST_IS_REGULAR) && !elf_has_magic(given))
        return true;
    if (!(program->info = elf_info_read(given, error)) || !registry_load(error))
        return false;
    g_autofree char *kind = elf_abi_describe(&program->info->abi);
    const Target *natural = registry_for_abi(&program->info->abi);

    if (!program->info->is_loadable)
        return fail(error, ERROR_USAGE, "%s is an object file or a core, not a program", given);
    if (request->target ? !target_runs(request->target, &program->info->abi) : !natural)
        return fail(error, ERROR_USAGE, "%s is a %s program, which %s %s", given, kind,
                    request->target ? request->target->name : "no target",
                    request->target ? "does not run" : "runs");
    program->target = request->target ? request->target : natural;
    return true;
}

/* The program is pushed over its own path: that is faster than 9p, and /proc/self/exe is right. */
static bool add_program(const Program *program, const View *view, Linker *linker,
                        const Command *command, Payload *payload, GError **error)
{
    const LinkerView seen = {.library_path =
                                 g_environ_getenv(command->environment, "LD_LIBRARY_PATH"),
                             .directory = view->directory,
                             .in_shares = (const char *const *)view->paths};

    if (program->path && (program->info || !view_shows(view, program->path))) {
        g_autoptr(Content) content = content_from_file(program->path, NULL, error);

        if (!content)
            return false;
        payload_add_file(payload, program->path, content);
    }
    if (program->info &&
        !linker_add_libraries(linker, program->path, program->info, &seen, payload, error))
        return false;
    if (!program->info || !program->info->interpreter)
        linker_add_loader(linker, payload);
    return true;
}

static Job *make_job(const ExecRequest *request, const Program *program, const Image *image,
                     View *view, GError **error)
{
    const Target *target = program->target;
    g_autoptr(Linker) linker = linker_new(target, request->sysroot);
    g_auto(GStrv) environment = exec_environment(view, target, request->environment_changes);
    g_autofree char *second_choice = g_strconcat("/usr", target->toolchain.guest_libraries, NULL);
    const char *system_libraries = linker_system_directory(linker);

    /* For the programs that it starts, and what it opens by a computed name. */
    if (system_libraries)
        view_add_elsewhere(view, system_libraries, second_choice);
    Machine machine = {.target = target,
                       .image = image,
                       .project = view->project,
                       .shares = (const Share *)(void *)view->shares->data,
                       .share_count = view->shares->len};

    overrides_apply(&request->overrides, &machine);
    g_autoptr(Job) job = job_new(&machine);
    Command *command =
        command_new(program->path ? program->path : request->program, request->arguments,
                    (const char *const *)environment, view->directory);

    g_ptr_array_add(job->commands, command);
    g_array_append_vals(job->mounts, view->mounts->data, view->mounts->len);
    job->uid = view->uid;
    job->gid = view->gid;
    job->limit = request->overrides.timeout;
    relay_prepare(job, request->wants_terminal);
    return add_program(program, view, linker, command, job->payload, error) &&
                   job_fit_memory(job, error)
               ? g_steal_pointer(&job)
               : NULL;
}

/* There is no results directory, so the last few cores are kept in the cache. */
static char *new_core_directory(void)
{
    g_autofree char *parent = places_cache_directory("cores", NULL);
    g_autoptr(GPtrArray) names = parent ? files_list(parent, NULL) : NULL;

    for (guint i = 0; names && i + KEPT_CORES <= names->len; i++) {
        g_autofree char *oldest = g_build_filename(parent, names->pdata[i], NULL);

        files_remove_tree(oldest);
    }
    g_autofree char *directory = g_strdup_printf("%s/%" G_GINT64_FORMAT, parent, g_get_real_time());

    return names && files_make_directory(directory, 0700, NULL) ? g_steal_pointer(&directory)
                                                                : NULL;
}

static void explain(Outcome *outcome)
{
    g_autofree char *directory = outcome->capture ? new_core_directory() : NULL;
    g_autoptr(GString) unflushed = outcome_unflushed(outcome);
    g_autoptr(Json) diagnosis = outcome_diagnose(outcome, directory);

    if (unflushed->len > 0)
        json_set_text(diagnosis, "unflushed",
                      unflushed->str + unflushed->len - MIN(unflushed->len, SHOWN_UNFLUSHED));
    relay_explain(diagnosis, directory);
}

/* A signal that the host lacks, such as SPARC's SIGEMT, becomes SIGABRT. */
static int host_signal(const char *name)
{
    for (int number = 1; number < NSIG; number++)
        if (g_strcmp0(sigabbrev_np(number), name + MIN(strlen(name), strlen("SIG"))) == 0)
            return number;
    const long real_time = strtol(name + strcspn(name, G_CSET_DIGITS), NULL, 10);

    return real_time >= SIGRTMIN && real_time <= SIGRTMAX ? (int)real_time : SIGABRT;
}

static int conclude(const ExecRequest *request, Outcome *outcome, bool lost_output, GError **error)
{
    const JobEnd end = outcome->end;

    if (end == JOB_EXITED && lost_output)
        interrupt_die_by(SIGPIPE);
    if (end == JOB_EXITED)
        return (int)outcome->status;
    if (end == JOB_NOT_STARTED) {
        fail(error, ERROR_USAGE, "%s", outcome->detail);
        return EXEC_TROUBLE;
    }
    if (!request->is_quiet &&
        (end != JOB_SIGNALLED || outcome->capture || outcome->is_out_of_memory))
        explain(outcome);
    if (end == JOB_SIGNALLED)
        interrupt_die_by(host_signal(outcome->detail));
    return end == JOB_KERNEL_PANICKED ? EXEC_TROUBLE : EXEC_HANG;
}

/* A warm guest may have died since its last use. Until the program starts, trying again is safe. */
static bool run_once(const Job *job, Outcome *outcome, bool *lost_output, GError **error)
{
    for (bool fresh = false;; fresh = true) {
        g_autoptr(Guest) guest = guest_lease(backend_qemu(), &job->machine, fresh, error);

        if (guest && relay_run(job, guest, outcome, lost_output, error))
            return true;
        if (!guest || !guest->is_warm || outcome->job || !error_is(*error, ERROR_HARNESS))
            return false;
        outcome_clear(outcome);
        g_clear_error(error);
    }
}

int exec_program(const ExecRequest *request, GError **error)
{
    g_auto(Program) program = {0};

    if (!identify(request, &program, error))
        return EXEC_TROUBLE;
    g_autoptr(View) view = view_new(program.path, request->shares, error);
    g_autoptr(Image) image =
        view ? overrides_locate_image(&request->overrides, program.target, error) : NULL;
    g_autoptr(Job) job = image ? make_job(request, &program, image, view, error) : NULL;
    g_auto(Outcome) outcome = {0};
    bool lost_output = false;

    if (!job || !run_once(job, &outcome, &lost_output, error))
        return EXEC_TROUBLE;
    return conclude(request, &outcome, lost_output, error);
}
