#include "job/job.h"

#include "base/files.h"

#include <string.h>

enum {
    MEGABYTE = 1 << 20,
    MEMORY_STEP = 256
};

Command *command_new(const char *program, const char *const *arguments,
                     const char *const *environment, const char *directory)
{
    const union {
        const char *const *given;
        char **copied;
    } words = {arguments}, variables = {environment};
    Command *command = g_new(Command, 1);

    *command = (Command){g_strdup(program), g_strdup(directory), g_strdupv(words.copied),
                         g_strdupv(variables.copied)};
    return command;
}

void command_free(Command *command)
{
    g_free(command->program);
    g_free(command->directory);
    g_strfreev(command->arguments);
    g_strfreev(command->environment);
    g_free(command);
}

Job *job_new(const Machine *machine)
{
    Job *job = g_new(Job, 1);

    *job = (Job){.machine = *machine,
                 .payload = payload_new(),
                 .commands = g_ptr_array_new_with_free_func((GDestroyNotify)command_free),
                 .mounts = g_array_new(FALSE, FALSE, sizeof(WireMount)),
                 .uid = WIRE_JOB_UID,
                 .gid = WIRE_JOB_UID,
                 .umask = 022};
    return job;
}

void job_free(Job *job)
{
    payload_free(job->payload);
    g_ptr_array_unref(job->commands);
    g_array_unref(job->mounts);
    g_free(job);
}

bool job_fit_memory(Job *job, GError **error)
{
    const Target *target = job->machine.target;
    const uint64_t files = payload_footprint(job->payload, target->facts.page_size) / MEGABYTE;

    /* The store may also hold a quarter of memory for earlier jobs. Steps let guests be shared. */
    if (!job->machine.memory && files > target->qemu.memory / 8) {
        const uint64_t wanted = (target->qemu.memory + 2 * files) / MEMORY_STEP * MEMORY_STEP;

        job->machine.memory = (unsigned)MIN(wanted + MEMORY_STEP, target->qemu.max_memory);
    }
    if (files > machine_memory(&job->machine) * 2 / 3)
        return fail(error, ERROR_USAGE,
                    "the job's files take %" G_GUINT64_FORMAT "M in a %s guest, which has %uM",
                    files, target->name, machine_memory(&job->machine));
    return machine_check(&job->machine, error);
}

bool job_describe(const Job *job, uint64_t realtime_ns, const WireHash *entropy, WireWriter *writer,
                  GError **error)
{
    const GArray *files = job->payload->files;
    const GPtrArray *trees = job->payload->trees;
    g_autofree WireFile *wire_files = g_new(WireFile, files->len);
    g_autofree WireFile *wire_trees = g_new(WireFile, trees->len);
    g_autofree WireCommand *commands = g_new(WireCommand, job->commands->len);
    const WireJob description = {.flags = job->flags,
                                 .uid = job->uid,
                                 .gid = job->gid,
                                 .umask = job->umask,
                                 .rows = job->rows,
                                 .columns = job->columns,
                                 .realtime_ns = realtime_ns,
                                 .entropy = *entropy,
                                 .sample_gap_ns = job->sample_gap_ns,
                                 .limit_ns =
                                     job->machine.is_sealed ? (uint64_t)(job->limit * 1e9) : 0,
                                 .schedule_seed = job->schedule_seed,
                                 .commands = commands,
                                 .command_count = job->commands->len,
                                 .files = wire_files,
                                 .file_count = files->len,
                                 .trees = wire_trees,
                                 .tree_count = trees->len,
                                 .mounts = (WireMount *)(void *)job->mounts->data,
                                 .mount_count = job->mounts->len};

    for (guint i = 0; i < files->len; i++) {
        const PayloadFile *file = &g_array_index(files, PayloadFile, i);

        wire_files[i] = (WireFile){file->guest_path, file->content->hash};
    }
    for (guint i = 0; i < trees->len; i++) {
        const Tree *tree = trees->pdata[i];

        wire_trees[i] = (WireFile){tree->guest_path, tree->list->hash};
    }
    for (guint i = 0; i < job->commands->len; i++) {
        const Command *command = job->commands->pdata[i];

        commands[i] = (WireCommand){command->program, command->directory,
                                    (const char **)(void *)command->arguments,
                                    (const char **)(void *)command->environment};
    }
    wire_begin(writer, WIRE_JOB);
    wire_put_job(writer, &description);
    wire_end(writer);
    return writer->length - writer->message_start <= WIRE_MAX_PAYLOAD ||
           fail(error, ERROR_USAGE, "the job's arguments and environment are over %d MB",
                WIRE_MAX_PAYLOAD / MEGABYTE);
}

char *job_digest(const Job *job)
{
    g_autoptr(Hasher) hasher = hasher_new();
    WireWriter description = {0};

    job_describe(job, 0, &(WireHash){0}, &description, NULL);
    hasher_add(hasher, description.data, description.length);
    wire_writer_clear(&description);
    return hasher_name(hasher);
}

static char *find_file(const char *guest_path, const void *data)
{
    const Job *job = data;
    const Content *content = payload_find_path(job->payload, guest_path);

    if (content)
        return g_strdup(content->path);
    for (guint i = job->mounts->len; i-- > 0;) {
        const WireMount *mount = &g_array_index(job->mounts, WireMount, i);
        const char *relative = files_below(guest_path, mount->path);

        if (relative && !strstr(guest_path, "/../"))
            return g_build_filename(job->machine.shares[mount->share].path, mount->subpath,
                                    relative, NULL);
    }
    return strcmp(guest_path, "/bin/busybox") == 0 ? g_strdup(job->machine.image->busybox) : NULL;
}

CodeSource job_code_source(const Job *job)
{
    return (CodeSource){job->machine.target, find_file, job, job->source_root};
}
