/* The protocol: what is written is read back, and nothing that is read is trusted. */
#include "diagnose/capture.h"
#include "wire/job.h"

#include <string.h>

enum {
    SEED = 20,
    ROUNDS = 2000
};

static void write_sample_job(WireWriter *writer)
{
    const char *arguments[] = {"test", "", "a b", NULL}, *environment[] = {"A=1", NULL};
    WireCommand command = {"/program/test", "/case", arguments, environment};
    WireFile file = {"/lib/libc.so.6", {{1, 2, 3}}};
    WireMount mount = {"/project/.git", "/.git", 2, true};
    const WireJob job = {.flags = WIRE_JOB_ROOT | WIRE_JOB_INPUT,
                         .uid = 1001,
                         .realtime_ns = UINT64_C(1) << 60,
                         .schedule_seed = UINT64_MAX,
                         .commands = &command,
                         .command_count = 1,
                         .files = &file,
                         .file_count = 1,
                         .mounts = &mount,
                         .mount_count = 1};

    wire_begin(writer, WIRE_JOB);
    wire_put_job(writer, &job);
    wire_end(writer);
}

static void test_job_round_trip(void)
{
    WireWriter writer = {0};
    WireMessage message;
    WireJob job;

    write_sample_job(&writer);
    g_assert_cmpint(wire_frame(writer.data, writer.length, &message), ==, WIRE_FRAME_COMPLETE);
    g_assert_true(wire_get_job(&message.payload, &job));
    g_assert_cmpuint(message.payload.left, ==, 0);
    g_assert_cmpuint(job.flags, ==, WIRE_JOB_ROOT | WIRE_JOB_INPUT);
    g_assert_cmpuint(job.realtime_ns, ==, UINT64_C(1) << 60);
    g_assert_cmpuint(job.schedule_seed, ==, UINT64_MAX);
    g_assert_cmpstrv(job.commands[0].arguments, ((const char *[]){"test", "", "a b", NULL}));
    g_assert_cmpuint(job.files[0].hash.bytes[2], ==, 3);
    g_assert_cmpstr(job.mounts[0].subpath, ==, "/.git");
    wire_job_clear(&job);
    wire_writer_clear(&writer);
}

static void test_every_truncation_is_noticed(void)
{
    WireWriter writer = {0};
    WireMessage message;

    write_sample_job(&writer);
    for (size_t length = WIRE_HEADER_SIZE + 1; length < writer.length; length++) {
        g_autofree uint8_t *cut = g_memdup2(writer.data, length);
        WireJob job;

        g_assert_cmpint(wire_frame(cut, length, &message), ==, WIRE_FRAME_PARTIAL);
        g_assert_false(wire_get_job(
            &(WireReader){cut + WIRE_HEADER_SIZE, length - WIRE_HEADER_SIZE, false}, &job));
        wire_job_clear(&job);
    }
    wire_writer_clear(&writer);
}

static void test_garbage_is_not_a_message(void)
{
    static const uint8_t too_long[] = {0xa5, 0xc3, 0, WIRE_OUTPUT, 0x7f, 0, 0, 0};
    WireMessage message;

    g_assert_cmpint(wire_frame((const uint8_t *)"hello, host", 11, &message), ==,
                    WIRE_FRAME_GARBAGE);
    g_assert_cmpint(wire_frame(too_long, sizeof too_long, &message), ==, WIRE_FRAME_GARBAGE);
}

/* Whatever arrives, memory stays in order, which all lookups rely on. */
static void test_garbled_evidence(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Capture) capture = capture_new(&(WireReader){0});
    unsigned accepted = 0;

    for (unsigned round = 0; round < ROUNDS; round++) {
        WireWriter writer = {0};
        WireMessage message;

        wire_begin(&writer, (WireType)g_rand_int_range(random, WIRE_FACT, WIRE_CAPTURE_END));
        wire_put_u32(&writer, 2);
        wire_put_u64(&writer, (uint64_t)round * (uint64_t)g_rand_int_range(random, 0, 64));
        wire_put_string(&writer, "some bytes");
        wire_end(&writer);
        writer.data[g_rand_int_range(random, WIRE_HEADER_SIZE + 8, (gint32)writer.length)] ^=
            (uint8_t)g_rand_int_range(random, 0, 3);
        g_assert_cmpint(wire_frame(writer.data, writer.length, &message), ==, WIRE_FRAME_COMPLETE);
        accepted += capture_add(capture, &message);
        wire_writer_clear(&writer);
    }
    const GArray *memory = ((const CapturedProcess *)capture->processes->pdata[0])->memory;

    g_assert_cmpuint(accepted, >, 0);
    g_assert_cmpuint(accepted, <, ROUNDS);
    for (guint i = 1; i < memory->len; i++)
        g_assert_cmpuint(g_array_index(memory, MemoryRun, i - 1).address +
                             g_array_index(memory, MemoryRun, i - 1).size,
                         <=, g_array_index(memory, MemoryRun, i).address);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/wire/job-round-trip", test_job_round_trip);
    g_test_add_func("/wire/every-truncation-is-noticed", test_every_truncation_is_noticed);
    g_test_add_func("/wire/garbage-is-not-a-message", test_garbage_is_not_a_message);
    g_test_add_func("/wire/garbled-evidence", test_garbled_evidence);
    return g_test_run();
}
