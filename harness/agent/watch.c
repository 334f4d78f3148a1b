#include "agent/watch.h"

#include "agent/capture.h"
#include "agent/channel.h"
#include "agent/children.h"
#include "agent/crash.h"
#include "agent/profiler.h"
#include "agent/schedule.h"
#include "agent/streams.h"
#include "agent/stuck.h"
#include "agent/system.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_CHANNEL = STREAMS_POLL_COUNT,
    POLL_CHILDREN,
    POLL_CRASHES,
    POLL_COUNT
};

typedef struct {
    const WireJob *job;
    bool is_stopped;
    uint64_t start_ns, next_tick_ns;
    StuckWatch stuck;
} Watch;

static void obey(Watch *watch, WireMessage *message)
{
    WireReader *fields = &message->payload;

    if (message->type == WIRE_INPUT) {
        streams_accept_input(wire_get_bytes(fields));
    } else if (message->type == WIRE_SIGNAL) {
        kill(children_leader(), signal_number(wire_get_string(fields)));
    } else if (message->type == WIRE_RESIZE) {
        const uint32_t rows = wire_get_u32(fields);

        streams_resize(rows, wire_get_u32(fields));
    } else if (message->type == WIRE_CLOSE) {
        streams_close_output((WireStream)wire_get_u32(fields));
    } else if (message->type == WIRE_KILL) {
        watch->is_stopped = true;
    } else if (message->type == WIRE_CAPTURE) {
        const WireCaptureReason reason = (WireCaptureReason)wire_get_u32(fields);

        capture_job(reason);
        watch->is_stopped = reason == WIRE_CAPTURE_LIMIT;
    }
}

/* The host's own clock would make a sealed job's diagnosis differ from run to run. */
static void tell_time(const Watch *watch)
{
    WireWriter *message = channel_begin(WIRE_TICK);

    if (watch->job->limit_ns)
        wire_put_u64(message, monotonic_ns() - watch->start_ns);
    channel_end();
}

static bool is_out_of_time(const Watch *watch)
{
    const uint64_t elapsed_ns = monotonic_ns() - watch->start_ns;

    return watch->job->limit_ns &&
           (elapsed_ns >= watch->job->limit_ns ||
            (schedule_is_overdue(elapsed_ns) && !stuck_has_pending_timer()));
}

static void tick(Watch *watch)
{
    const bool is_stuck = stuck_for_certain(&watch->stuck, watch->job);

    tell_time(watch);
    if (is_stuck || (!watch->stuck.looks && is_out_of_time(watch))) {
        capture_job(is_stuck ? WIRE_CAPTURE_STUCK : WIRE_CAPTURE_LIMIT);
        watch->is_stopped = true;
    }
    watch->next_tick_ns = monotonic_ns() + (uint64_t)WIRE_TICK_MS * NS_PER_MS;
}

/* `other_ns` is 0 for never. */
static uint64_t earlier(uint64_t time_ns, uint64_t other_ns)
{
    return other_ns && other_ns < time_ns ? other_ns : time_ns;
}

static void await_events(const Watch *watch, struct pollfd polled[POLL_COUNT])
{
    const uint64_t now_ns = monotonic_ns();
    const uint64_t streams_ns = streams_prepare_poll(now_ns, polled);
    const uint64_t due_ns =
        earlier(earlier(earlier(watch->next_tick_ns, streams_ns), profiler_due_ns()),
                schedule_due_ns(now_ns));
    const struct timespec patience = {.tv_nsec = due_ns > now_ns ? (long)(due_ns - now_ns) : 0};

    polled[POLL_CHANNEL] = (struct pollfd){.fd = channel_descriptor(), .events = POLLIN};
    polled[POLL_CHILDREN] = (struct pollfd){.fd = children_descriptor(), .events = POLLIN};
    polled[POLL_CRASHES] = (struct pollfd){.fd = crash_descriptor(), .events = POLLIN};
    REQUIRE(ppoll(polled, POLL_COUNT, &patience, NULL) >= 0, "wait for the job");
}

/* Returns false if the command was stopped before it ended. */
static bool watch_command(Watch *watch, int *status)
{
    for (;;) {
        struct pollfd polled[POLL_COUNT];
        WireMessage message;

        await_events(watch, polled);
        profiler_sample_if_due();
        if (polled[POLL_CHILDREN].revents)
            children_reap();
        if (children_leader_ended(status))
            return true;
        const uint64_t now_ns = monotonic_ns();

        schedule_step(now_ns);
        if (watch->job->limit_ns &&
            (polled[STDOUT_FILENO].revents || polled[STDERR_FILENO].revents))
            tell_time(watch);
        streams_pump(now_ns, polled);
        if (polled[POLL_CRASHES].revents)
            crash_capture_pending();
        if (polled[POLL_CHANNEL].revents)
            channel_fill();
        while (!watch->is_stopped && channel_descriptor() >= 0 && channel_peek(&message)) {
            channel_consume(&message);
            obey(watch, &message);
        }
        if (!watch->is_stopped && now_ns >= watch->next_tick_ns)
            tick(watch);
        if (watch->is_stopped)
            return false;
        if (children_leader_ended(status)) /* reaped during a capture */
            return true;
        channel_flush();
    }
}

static WireExit run_command(Watch *watch, uint32_t command)
{
    const WireJob *job = watch->job;
    WireExit exit = {.kind = WIRE_EXIT_STOPPED, .command = command, .detail = ""};
    const bool is_main = command + 1 == job->command_count;
    int streams[3], status;

    streams_for_command(is_main, streams);
    const char *obstacle = children_start(job, command, streams);

    if (is_main) {
        streams_hand_over();
        profiler_start(job->sample_gap_ns);
    }
    if (obstacle) {
        exit.kind = WIRE_EXIT_NOT_STARTED;
        exit.detail = obstacle;
    } else if (watch_command(watch, &status)) {
        exit.kind = WIFEXITED(status) ? WIRE_EXIT_STATUS : WIRE_EXIT_SIGNAL;
        exit.status = (uint32_t)(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
        exit.detail = WIFEXITED(status) ? "" : signal_name(WTERMSIG(status));
    }
    return exit;
}

static bool succeeded(const WireExit *exit)
{
    return exit->kind == WIRE_EXIT_STATUS && exit->status == 0;
}

WireExit watch_job(const WireJob *job)
{
    static char detail[1024];
    const uint64_t start_ns = monotonic_ns();
    Watch watch = {.job = job,
                   .start_ns = start_ns,
                   .next_tick_ns = start_ns + (uint64_t)WIRE_TICK_MS * NS_PER_MS};
    WireExit exit = {0};

    streams_open(job);
    crash_start_job();
    schedule_start(job);
    channel_send_empty(WIRE_STARTED);
    channel_flush(); /* whatever befalls the guest from here on is the job's doing */
    for (uint32_t command = 0; command < job->command_count; command++) {
        exit = run_command(&watch, command);
        if (!succeeded(&exit))
            break;
    }
    snprintf(detail, sizeof detail, "%s", exit.detail);
    exit.detail = detail;
    exit.elapsed_ns = monotonic_ns() - start_ns;
    if (exit.kind != WIRE_EXIT_STOPPED)
        schedule_finish(exit.elapsed_ns);
    profiler_stop();
    exit.guest_reusable = children_end_all();
    exit.input_read = streams_input_read();
    streams_drain();
    streams_close();
    return exit;
}
