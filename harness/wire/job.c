#include "wire/job.h"

#include <stdlib.h>

static void put_strings(WireWriter *writer, const char *const *strings)
{
    uint32_t count = 0;

    while (strings[count])
        count++;
    wire_put_u32(writer, count);
    for (uint32_t i = 0; i < count; i++)
        wire_put_string(writer, strings[i]);
}

static void put_files(WireWriter *writer, const WireFile *files, uint32_t count)
{
    wire_put_u32(writer, count);
    for (uint32_t i = 0; i < count; i++) {
        wire_put_string(writer, files[i].path);
        wire_put_hash(writer, &files[i].hash);
    }
}

void wire_put_room(WireWriter *writer, const WireJob *job)
{
    wire_put_u32(writer, job->flags & WIRE_JOB_ROOT);
    wire_put_u32(writer, job->uid);
    wire_put_u32(writer, job->gid);
    put_files(writer, job->trees, job->tree_count);
    wire_put_u32(writer, job->mount_count);
    for (uint32_t i = 0; i < job->mount_count; i++) {
        wire_put_string(writer, job->mounts[i].path);
        wire_put_string(writer, job->mounts[i].subpath);
        wire_put_u32(writer, job->mounts[i].share);
        wire_put_u32(writer, job->mounts[i].read_only);
    }
}

void wire_put_job(WireWriter *writer, const WireJob *job)
{
    wire_put_room(writer, job);
    wire_put_u32(writer, job->flags);
    wire_put_u32(writer, job->umask);
    wire_put_u32(writer, job->rows);
    wire_put_u32(writer, job->columns);
    wire_put_u64(writer, job->realtime_ns);
    wire_put_u64(writer, job->limit_ns);
    wire_put_u64(writer, job->schedule_seed);
    wire_put_hash(writer, &job->entropy);
    put_files(writer, job->files, job->file_count);
    wire_put_u32(writer, job->command_count);
    for (uint32_t i = 0; i < job->command_count; i++) {
        wire_put_string(writer, job->commands[i].program);
        wire_put_string(writer, job->commands[i].directory);
        put_strings(writer, job->commands[i].arguments);
        put_strings(writer, job->commands[i].environment);
    }
    wire_put_u32(writer, job->sample_gap_ns);
}

/* Reads a count, and allocates that many elements and a zeroed one. */
static void *get_array(WireReader *reader, size_t element_size, uint32_t *count)
{
    *count = wire_get_u32(reader);
    if (*count > reader->left / sizeof(uint32_t)) {
        reader->failed = true;
        *count = 0;
    }
    void *array = calloc((size_t)*count + 1, element_size);

    if (!array)
        abort();
    return array;
}

static const char **get_strings(WireReader *reader)
{
    uint32_t count;
    const char **strings = get_array(reader, sizeof *strings, &count);

    for (uint32_t i = 0; i < count; i++)
        strings[i] = wire_get_string(reader);
    return strings;
}

static WireFile *get_files(WireReader *reader, uint32_t *count)
{
    WireFile *files = get_array(reader, sizeof *files, count);

    for (uint32_t i = 0; i < *count; i++) {
        files[i].path = wire_get_string(reader);
        files[i].hash = wire_get_hash(reader);
    }
    return files;
}

bool wire_get_job(WireReader *reader, WireJob *job)
{
    *job = (WireJob){0};
    job->flags = wire_get_u32(reader);
    job->uid = wire_get_u32(reader);
    job->gid = wire_get_u32(reader);
    job->trees = get_files(reader, &job->tree_count);
    job->mounts = get_array(reader, sizeof *job->mounts, &job->mount_count);
    for (uint32_t i = 0; i < job->mount_count; i++) {
        job->mounts[i].path = wire_get_string(reader);
        job->mounts[i].subpath = wire_get_string(reader);
        job->mounts[i].share = wire_get_u32(reader);
        job->mounts[i].read_only = wire_get_u32(reader);
    }
    job->flags |= wire_get_u32(reader);
    job->umask = wire_get_u32(reader);
    job->rows = wire_get_u32(reader);
    job->columns = wire_get_u32(reader);
    job->realtime_ns = wire_get_u64(reader);
    job->limit_ns = wire_get_u64(reader);
    job->schedule_seed = wire_get_u64(reader);
    job->entropy = wire_get_hash(reader);
    job->files = get_files(reader, &job->file_count);
    job->commands = get_array(reader, sizeof *job->commands, &job->command_count);
    for (uint32_t i = 0; i < job->command_count; i++) {
        job->commands[i].program = wire_get_string(reader);
        job->commands[i].directory = wire_get_string(reader);
        job->commands[i].arguments = get_strings(reader);
        job->commands[i].environment = get_strings(reader);
    }
    job->sample_gap_ns = wire_get_u32(reader);
    return !reader->failed && job->command_count > 0;
}

void wire_job_clear(WireJob *job)
{
    for (uint32_t i = 0; i < job->command_count; i++) {
        free(job->commands[i].arguments);
        free(job->commands[i].environment);
    }
    free(job->commands);
    free(job->files);
    free(job->trees);
    free(job->mounts);
    *job = (WireJob){0};
}

void wire_put_exit(WireWriter *writer, const WireExit *exit)
{
    wire_put_u32(writer, exit->kind);
    wire_put_u32(writer, exit->command);
    wire_put_u32(writer, exit->status);
    wire_put_string(writer, exit->detail);
    wire_put_u32(writer, exit->input_read);
    wire_put_u64(writer, exit->elapsed_ns);
    wire_put_u32(writer, exit->out_of_memory);
    wire_put_u32(writer, exit->guest_reusable);
}

bool wire_get_exit(WireReader *reader, WireExit *exit)
{
    const uint32_t kind = wire_get_u32(reader);

    exit->kind = (WireExitKind)kind;
    exit->command = wire_get_u32(reader);
    exit->status = wire_get_u32(reader);
    exit->detail = wire_get_string(reader);
    exit->input_read = wire_get_u32(reader);
    exit->elapsed_ns = wire_get_u64(reader);
    exit->out_of_memory = wire_get_u32(reader);
    exit->guest_reusable = wire_get_u32(reader);
    return !reader->failed && kind >= WIRE_EXIT_STATUS && kind <= WIRE_EXIT_NOT_STARTED;
}
