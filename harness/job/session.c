/* The loop that carries a job, and what its observer can ask of it. */
#include "job/session.h"

#include "base/interrupt.h"

#include <sys/random.h>

enum {
    CHECK_INTERVAL_MS = 50
};

static void send_u32(Session *session, WireType type, uint32_t value)
{
    WireWriter *writer = &session->guest->channel.outgoing;

    wire_begin(writer, type);
    wire_put_u32(writer, value);
    wire_end(writer);
}

bool session_wants_input(const Session *session)
{
    return session->wants_input;
}

void session_send_input(Session *session, const void *bytes, size_t length)
{
    WireWriter *writer = &session->guest->channel.outgoing;

    session->wants_input = false;
    wire_begin(writer, WIRE_INPUT);
    wire_put_bytes(writer, bytes, length);
    wire_end(writer);
}

void session_send_signal(Session *session, const char *name)
{
    WireWriter *writer = &session->guest->channel.outgoing;

    wire_begin(writer, WIRE_SIGNAL);
    wire_put_string(writer, name);
    wire_end(writer);
}

void session_resize(Session *session, uint32_t rows, uint32_t columns)
{
    WireWriter *writer = &session->guest->channel.outgoing;

    wire_begin(writer, WIRE_RESIZE);
    wire_put_u32(writer, rows);
    wire_put_u32(writer, columns);
    wire_end(writer);
}

double session_seconds(const Session *session)
{
    if (session->job->machine.is_sealed)
        return session->guest_seconds;
    return session->has_started ? MAX(session->now - session->started_at, 0) : 0;
}

void session_begin_ending(Session *session, JobEnd end)
{
    if (session->is_ending)
        return;
    session->is_ending = true;
    session->ending_since = session->now;
    session->outcome->end = end;
    session->outcome->seconds = session->outcome->pace.seconds = session_seconds(session);
    if (!session->job->machine.is_sealed)
        session->outcome->pace.wall_seconds =
            stopwatch_wall(&session->stopwatch) - session->started_wall;
    if (end == JOB_OUT_OF_TIME)
        send_u32(session, WIRE_CAPTURE, WIRE_CAPTURE_LIMIT);
    else if (end == JOB_KILLED)
        send_u32(session, WIRE_KILL, 0);
}

void session_close_output(Session *session, WireStream stream)
{
    send_u32(session, WIRE_CLOSE, stream);
}

void session_kill(Session *session)
{
    session_begin_ending(session, JOB_KILLED);
}

void session_request_look(Session *session, LookReason reason)
{
    g_queue_push_tail(&session->looks, GUINT_TO_POINTER(reason));
    send_u32(session, WIRE_CAPTURE,
             reason == LOOK_TERMINATE ? WIRE_CAPTURE_TERMINATE : WIRE_CAPTURE_PEEK);
}

void session_terminate(Session *session, void (*explain)(void *data, const Json *diagnosis))
{
    session->explain = explain;
    session_request_look(session, LOOK_TERMINATE);
}

static bool send_pending(Session *session, GError **error)
{
    Channel *channel = &session->guest->channel;

    do {
        while (!push_is_done(session->push) && channel->outgoing.length < WIRE_CHUNK)
            if (!push_next(session->push, &channel->outgoing, error))
                return false;
        channel_send(channel);
    } while (!push_is_done(session->push) && channel_backlog(channel) == 0);
    return true;
}

static bool receive_pending(Session *session, GError **error)
{
    Channel *channel = &session->guest->channel;
    WireMessage message;

    if (!channel_has_message(channel))
        channel_receive(channel);
    for (WireFrame frame;
         !session->is_over && (frame = channel_next(channel, &message)) != WIRE_FRAME_PARTIAL;) {
        if (frame == WIRE_FRAME_GARBAGE)
            return fail(error, ERROR_HARNESS, "the guest sent garbage on the agent's channel");
        session->last_heard = session->now;
        if (!session_handle(session, &message, error))
            return false;
    }
    if (session->is_over || !channel->is_closed)
        return true;
    return session_check(session, error) &&
           (session->is_over || guest_fail(session->guest, "QEMU ended during the job", error));
}

static bool take_turn(Session *session, GError **error)
{
    const Observer *observer = session->observer;
    const Channel *channel = &session->guest->channel;
    const bool is_observed = session->has_started && !session->is_ending;
    struct pollfd polled[1 + OBSERVER_POLL_COUNT];

    if (!send_pending(session, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(polled); i++)
        polled[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    polled[0].fd = channel->descriptor;
    polled[0].events = channel_backlog(channel) > 0 ? POLLIN | POLLOUT : POLLIN;
    if (is_observed && observer->prepare_poll)
        observer->prepare_poll(observer->data, session, polled + 1);
    /* A sealed guest runs ahead, so its next job's messages may be here already. */
    const bool has_backlog = channel_has_message(channel);

    poll(polled, G_N_ELEMENTS(polled), has_backlog ? 0 : CHECK_INTERVAL_MS);
    if ((has_backlog || (polled[0].revents & ~POLLOUT)) && !receive_pending(session, error))
        return false;
    if (session->is_over)
        return true;
    if (is_observed && observer->turn)
        observer->turn(observer->data, session, polled + 1);
    return g_get_monotonic_time() - session->stopwatch.last_read_us < CHECK_INTERVAL_MS * 1000 ||
           session_check(session, error);
}

bool job_run(const Job *job, Guest *guest, const Observer *observer, Outcome *outcome,
             GError **error)
{
    g_autoptr(Push) push = push_new();
    Session session = {.job = job,
                       .guest = guest,
                       .observer = observer,
                       .outcome = outcome,
                       .push = push,
                       .status_requests = interrupt_status_requests()};
    WireHash entropy = {0};

    *outcome = (Outcome){0};
    guest->is_reusable = false;
    if (!job->machine.is_sealed) {
        guest_read_console(guest);
        g_string_truncate(guest->console, 0);
    }
    getentropy(&entropy, sizeof entropy);
    stopwatch_start(&session.stopwatch, guest);
    bool is_fine = job_describe(job, (uint64_t)g_get_real_time() * 1000, &entropy,
                                &guest->channel.outgoing, error);

    while (is_fine && !session.is_over)
        is_fine = take_turn(&session, error);
    /* Decided here, since a root job can write to the channel in the agent's name. */
    guest->is_reusable &= !(job->flags & WIRE_JOB_ROOT);
    g_clear_pointer(&session.arriving, capture_free);
    g_queue_clear(&session.looks);
    return is_fine;
}
