/* The job that an agent reads: one that is accepted can be written again, to the same effect. */
#include "tests/fuzz/fuzz.h"

#include "wire/job.h"

#include <string.h>

static bool rewrite(WireReader reader, WireWriter *writer)
{
    WireJob job;
    const bool is_job = wire_get_job(&reader, &job);

    if (is_job)
        wire_put_job(writer, &job);
    wire_job_clear(&job);
    return is_job;
}

static bool check(const uint8_t *data, size_t size)
{
    WireWriter once = {0}, twice = {0};
    WireMessage message;

    if (wire_frame(data, size, &message) != WIRE_FRAME_COMPLETE)
        return false;
    g_assert_cmpuint(message.size, <=, size);
    if (!rewrite(message.payload, &once))
        return false;
    g_assert_cmpuint(once.length, <=, message.payload.left);
    g_assert_true(rewrite((WireReader){.next = once.data, .left = once.length}, &twice));
    g_assert_true(once.length == twice.length && memcmp(once.data, twice.data, once.length) == 0);
    wire_writer_clear(&once);
    wire_writer_clear(&twice);
    return true;
}

static void seed(GPtrArray *seeds)
{
    const char *arguments[] = {"test", "", NULL}, *environment[] = {"A=1", NULL};
    WireCommand commands[] = {{"setup", "/", arguments, environment},
                              {"/program/test", "/case", arguments, environment}};
    WireFile file = {"/lib/libc.so.6", {{1}}}, tree = {"/case", {{2}}};
    WireMount mount = {"/project", "/sub", 1, true};
    WireWriter writer = {0};

    wire_begin(&writer, WIRE_JOB);
    wire_put_job(&writer, &(WireJob){.flags = WIRE_JOB_ROOT,
                                     .commands = commands,
                                     .command_count = G_N_ELEMENTS(commands),
                                     .files = &file,
                                     .file_count = 1,
                                     .trees = &tree,
                                     .tree_count = 1,
                                     .mounts = &mount,
                                     .mount_count = 1});
    wire_end(&writer);
    fuzz_add_written(seeds, &writer);
}

const Fuzzed fuzzed_job = {"job", check, seed};
