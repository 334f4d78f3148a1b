/* What each message from the agent means for a running job. */
#include "job/session.h"

#include "diagnose/unflushed.h"

#include <errno.h>

static bool fail_protocol(GError **error)
{
    return fail(error, ERROR_HARNESS, "the guest sent garbage on the agent's channel");
}

static bool handle_need(Session *session, WireReader *fields, GError **error)
{
    if (session->has_started || !push_is_done(session->push))
        return fail_protocol(error);
    while (fields->left > 0) {
        const WireHash hash = wire_get_hash(fields);
        Content *content = payload_find_hash(session->job->payload, &hash);

        if (!content)
            return fail_protocol(error);
        push_add(session->push, content);
    }
    return true;
}

static void handle_output(Session *session, WireReader *fields)
{
    const WireStream stream = wire_get_u32(fields) == WIRE_STDOUT ? WIRE_STDOUT : WIRE_STDERR;
    const WireBytes bytes = wire_get_bytes(fields);
    Pace *pace = &session->outcome->pace;
    const double now = session->is_ending ? pace->seconds : session_seconds(session);

    pace->longest_silence_seconds =
        MAX(pace->longest_silence_seconds, now - pace->last_output_seconds);
    pace->last_output_seconds = now;
    pace->output_bytes += bytes.length;
    session->observer->output(session->observer->data, stream, bytes);
}

static void deliver_look(Session *session, const Capture *capture)
{
    const LookReason reason = GPOINTER_TO_UINT(g_queue_pop_head(&session->looks));
    const Observer *observer = session->observer;
    const CodeSource source = job_code_source(session->job);
    g_autoptr(Scene) scene = scene_new(capture, &source);
    Outcome *outcome = session->outcome;

    if (reason == LOOK_TERMINATE) {
        Pace pace = outcome->pace;

        pace.seconds = session_seconds(session);
        g_autoptr(Json) diagnosis = scene ? diagnose_scene(scene, &pace, NULL) : NULL;

        session->explain(observer->data, diagnosis);
    } else if (scene && reason == LOOK_QUIET) {
        outcome->unflushed_at_peek = unflushed_size(scene);
        outcome->peek_seconds = session_seconds(session);
    } else if (scene && observer->position) {
        observer->position(observer->data, scene, session_seconds(session), reason == LOOK_ASKED);
    }
}

static void deliver_capture(Session *session)
{
    g_autoptr(Capture) capture = g_steal_pointer(&session->arriving);
    Outcome *outcome = session->outcome;
    Capture **kept =
        capture->reason == WIRE_CAPTURE_CHILD_CRASH ? &outcome->child_crash : &outcome->capture;

    if (capture->reason == WIRE_CAPTURE_LAYOUT && session->observer->layout) {
        session->observer->layout(session->observer->data, g_steal_pointer(&capture));
        return;
    }
    if (capture->reason == WIRE_CAPTURE_PEEK || capture->reason == WIRE_CAPTURE_TERMINATE) {
        deliver_look(session, capture);
        return;
    }
    g_clear_pointer(kept, capture_free);
    *kept = g_steal_pointer(&capture);
}

/* With part of the memory lost, a diagnosis could be wrong. A job that may yet pass goes on. */
static bool check_evidence(const Capture *capture, GError **error)
{
    if (!capture->spool_failure || capture->reason == WIRE_CAPTURE_PEEK ||
        capture->reason == WIRE_CAPTURE_TERMINATE || capture->reason == WIRE_CAPTURE_CHILD_CRASH)
        return true;
    errno = capture->spool_failure;
    return fail_errno(error, ERROR_HARNESS,
                      "keep the memory of the program in %s (TMPDIR chooses another place)",
                      g_get_tmp_dir());
}

static void begin_capture(Session *session, WireReader *fields)
{
    g_clear_pointer(&session->arriving, capture_free);
    session->arriving = capture_new(fields);
    if (session->arriving->reason == WIRE_CAPTURE_LIMIT)
        session_begin_ending(session, JOB_OUT_OF_TIME);
    if (session->arriving->reason == WIRE_CAPTURE_STUCK)
        session_begin_ending(session, JOB_STUCK);
    if (session->arriving->reason == WIRE_CAPTURE_CRASH) /* its capture is not the job's time */
        session_begin_ending(session, JOB_SIGNALLED);
}

static bool handle_exit(Session *session, WireReader *fields, GError **error)
{
    static const JobEnd ends[] = {[WIRE_EXIT_STATUS] = JOB_EXITED,
                                  [WIRE_EXIT_SIGNAL] = JOB_SIGNALLED,
                                  [WIRE_EXIT_STOPPED] = JOB_KILLED,
                                  [WIRE_EXIT_NOT_STARTED] = JOB_NOT_STARTED};
    Outcome *outcome = session->outcome;
    WireExit exit;

    if (!wire_get_exit(fields, &exit) || !session->has_started ||
        exit.command >= session->job->commands->len)
        return fail_protocol(error);
    /* A job that ended before our request reached it was never disturbed, and keeps its result. */
    const bool was_captured = outcome->capture && outcome->capture->reason != WIRE_CAPTURE_CRASH;

    if (!was_captured && exit.kind != WIRE_EXIT_STOPPED) {
        outcome->end = ends[exit.kind];
        outcome->seconds = outcome->pace.seconds = (double)exit.elapsed_ns / 1e9;
    } else if (!session->is_ending) {
        return fail_protocol(error);
    }
    outcome->command = exit.command;
    outcome->status = exit.status;
    outcome->detail = g_strdup(exit.detail);
    outcome->is_out_of_memory = exit.out_of_memory;
    outcome->input_read = exit.input_read;
    session->guest->is_reusable = exit.guest_reusable;
    session->is_over = true;
    return true;
}

bool session_handle(Session *session, WireMessage *message, GError **error)
{
    WireReader *fields = &message->payload;

    switch (message->type) {
    case WIRE_TROUBLE:
        return fail(error, ERROR_HARNESS, "the guest's agent gave up: %s", wire_get_string(fields));
    case WIRE_NEED:
        return handle_need(session, fields, error);
    case WIRE_STARTED:
        session->started_at = session->has_started ? session->started_at : session->now;
        session->started_wall = stopwatch_wall(&session->stopwatch);
        session->has_started = true;
        session->wants_input = session->job->flags & WIRE_JOB_INPUT;
        session->outcome->job = session->job;
        return true;
    case WIRE_TICK:
        if (fields->left > 0)
            session->guest_seconds = (double)wire_get_u64(fields) / 1e9;
        return true;
    case WIRE_OUTPUT:
        handle_output(session, fields);
        return true;
    case WIRE_INPUT_TAKEN:
        session->wants_input = true;
        return true;
    case WIRE_EXIT:
        return handle_exit(session, fields, error);
    case WIRE_CAPTURE_BEGIN:
        begin_capture(session, fields);
        return true;
    default:
        if (message->type == WIRE_SAMPLE && !session->arriving && session->observer->sample) {
            session->observer->sample(session->observer->data, fields);
            return true;
        }
        if (!session->arriving || !capture_add(session->arriving, message))
            return fail_protocol(error);
        if (!check_evidence(session->arriving, error))
            return false;
        if (session->arriving->is_complete)
            deliver_capture(session);
        return true;
    }
}
