/* All that the host reads from a guest, from the channel to the diagnosis: it is refused as garbage
 * or explained, in text that is safe to show. An input is a target's number and the channel's
 * bytes. */
#include "tests/fuzz/transcripts.h"

#include "base/files.h"
#include "job/job.h"
#include "report/evidence.h"

#include <string.h>
#include <sys/socket.h>

static void read_no_console(Guest *guest, GString *text)
{
    (void)guest, (void)text;
}

static int64_t never_starved(Guest *guest)
{
    (void)guest;
    return 0;
}

static char *answer_nothing(Guest *guest, unsigned cpu, const char *command, GError **error)
{
    (void)guest, (void)cpu, (void)command, (void)error;
    return NULL;
}

static void check_shown(const GString *text)
{
    g_assert_true(g_utf8_validate(text->str, (gssize)text->len, NULL));
    g_assert_null(strpbrk(text->str, "\033\r"));
    g_assert_null(strstr(text->str, "##["));
}

static void on_output(void *output, WireStream stream, WireBytes bytes)
{
    g_assert_true(stream == WIRE_STDOUT || stream == WIRE_STDERR);
    g_string_append_len(output, (const char *)bytes.data, (gssize)bytes.length);
}

static void on_position(void *data, const Scene *scene, double seconds, bool was_asked)
{
    g_autofree char *position = diagnose_position(scene);

    (void)data, (void)seconds, (void)was_asked;
    g_assert_cmpstr(position, !=, "");
}

static void check_diagnosis(Outcome *outcome)
{
    g_autoptr(GString) unflushed = outcome_unflushed(outcome);
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    g_autoptr(Json) diagnosis = outcome_diagnose(outcome, directory);
    g_autoptr(Json) stored = diagnosis ? json_tokener_parse(json_line(diagnosis)) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    g_assert_true(files_remove_tree(directory));
    if (outcome->end == JOB_SIGNALLED || outcome->end == JOB_OUT_OF_TIME ||
        outcome->end == JOB_STUCK)
        g_assert_nonnull(diagnosis);
    g_assert_true(!diagnosis ||
                  (json_get_text(stored, "kind") && json_get_text(stored, "summary")));
    evidence_write(stored, false, text);
    check_shown(text);
}

/* A socket that gives those bytes and then ends, and takes what is written to it. */
static void make_channel(const WireReader *bytes, int ends[2])
{
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), ==, 0);
    g_assert_cmpint(send(ends[1], bytes->next, bytes->left, MSG_DONTWAIT), ==, (gssize)bytes->left);
    shutdown(ends[1], SHUT_WR);
}

static bool check(const uint8_t *data, size_t size)
{
    static const char *const none[] = {NULL};
    static Backend backend = {
        .read_console = read_no_console, .monitor = answer_nothing, .starved_us = never_starved};
    WireReader input = {.next = data, .left = size};
    const Image image = {.target = fuzz_target(wire_get_u32(&input))};
    g_autoptr(Job) job = job_new(&(Machine){.target = image.target, .image = &image});
    g_autoptr(GString) console = g_string_new(NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    const Observer observer = {.output = on_output, .position = on_position, .data = output};
    Guest guest = {.backend = &backend, .console = console};
    g_auto(Outcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    int ends[2];

    job->flags = WIRE_JOB_ROOT;
    job->source_root = "/nonexistent";
    g_ptr_array_add(job->commands, command_new("test", none, none, "/"));
    make_channel(&input, ends);
    channel_init(&guest.channel, ends[0]);
    const bool has_ended = job_run(job, &guest, &observer, &outcome, &error);

    channel_clear(&guest.channel);
    close(ends[0]);
    close(ends[1]);
    g_assert_false(guest.is_reusable); /* whatever a root job makes the agent seem to say */
    g_assert_cmpuint(output->len, <=, size);
    if (has_ended)
        check_diagnosis(&outcome);
    else
        g_assert_error(error, ARCHRIG_ERROR, ERROR_HARNESS);
    return has_ended;
}

const Fuzzed fuzzed_messages = {"messages", check, transcripts_add};
