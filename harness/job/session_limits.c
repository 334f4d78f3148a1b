/* The one place that decides that time is up, and for what reason. */
#include "job/session.h"

#include "base/interrupt.h"

/* All in seconds that the guest really had, but for the backstop. */
static const double SILENCE_LIMIT = 4, PREPARATION_LIMIT = 600, CAPTURE_LIMIT = 120,
                    CATCHING_UP = 0.25;
static const double DOUBT_AFTER = 2 * WIRE_TICK_MS / 1e3, SEALED_DOUBT_AFTER = 3;
static const double BACKSTOP_FACTOR = 30, BACKSTOP_MARGIN = 60;

enum {
    PANIC_SETTLING_US = 200 * 1000
};

static char *ask_monitor(void *guest, unsigned cpu, const char *command)
{
    return ((Guest *)guest)->backend->monitor(guest, cpu, command, NULL);
}

static bool end_by_kernel(Session *session, JobEnd end, GError **error)
{
    const Machine *machine = &session->job->machine;
    const KernelView view = {machine->target, machine->image->vmlinux, machine_cpus(machine),
                             ask_monitor, session->guest};
    Outcome *outcome = session->outcome;

    if (!session->has_started)
        return guest_fail(session->guest, "the guest stopped before the job started", error);
    if (end == JOB_KERNEL_PANICKED) {
        g_usleep(PANIC_SETTLING_US); /* the trace follows the message */
        guest_read_console(session->guest);
    }
    outcome->kernel_diagnosis =
        diagnose_kernel(&view, session->guest->console->str, session->now - session->last_heard);
    if (!outcome->kernel_diagnosis)
        return guest_fail(session->guest, "QEMU stopped answering", error);
    outcome->end = end;
    outcome->seconds = session_seconds(session);
    session->is_over = true;
    return true;
}

/* The first look gives the notice. The second shows later whether unflushed output still grew. */
static void look_when_due(Session *session)
{
    static const double shares[] = {0.5, 0.75};
    const double limit = session->job->limit;

    if (session->status_requests != interrupt_status_requests()) {
        session->status_requests = interrupt_status_requests();
        session_request_look(session, LOOK_ASKED);
    }
    if (limit > 0 && session->peeks_made < G_N_ELEMENTS(shares) &&
        session_seconds(session) > limit * shares[session->peeks_made])
        session_request_look(session, session->peeks_made++ == 0 ? LOOK_NOTICE : LOOK_QUIET);
}

/* The console of a sealed guest may be about a later job than the messages that we have reached. */
static bool has_panicked(Session *session)
{
    return guest_read_console(session->guest) &&
           (!session->job->machine.is_sealed || session->now - session->last_heard > CATCHING_UP);
}

/* A QEMU that is frozen or swapped out is silent too, and that is no fault of the case's. Its
 * monitor answers once it runs again, and the wait is not counted. */
static bool wait_out_freeze(Session *session, GError **error)
{
    const double doubt_after = session->job->machine.is_sealed ? SEALED_DOUBT_AFTER : DOUBT_AFTER;

    if (session->now - session->last_heard < doubt_after ||
        session->now - session->last_asked < CATCHING_UP || session->guest->channel.is_closed)
        return true;
    g_autofree char *answer = ask_monitor(session->guest, 0, "info status");

    session->last_asked = session->now;
    stopwatch_rewind(&session->stopwatch, session->now);
    return interrupt_check(error) &&
           (answer || guest_fail(session->guest, "QEMU stopped answering", error));
}

bool session_check(Session *session, GError **error)
{
    const bool is_sealed = session->job->machine.is_sealed;
    /* Its agent keeps the limit. One from a stranger's bundle might not. */
    const double limit = is_sealed ? 0 : session->job->limit;

    if (!interrupt_check(error))
        return false;
    session->now = stopwatch_read(&session->stopwatch);
    if (is_sealed && session->now > BACKSTOP_FACTOR * session->job->limit + BACKSTOP_MARGIN)
        return guest_fail(session->guest, "the guest did not keep the job's limit", error);
    if (has_panicked(session))
        return end_by_kernel(session, JOB_KERNEL_PANICKED, error);
    if (!wait_out_freeze(session, error))
        return false;
    if (session->now - session->last_heard > SILENCE_LIMIT)
        return end_by_kernel(session, JOB_KERNEL_WEDGED, error);
    if (session->is_ending)
        return session->now - session->ending_since < CAPTURE_LIMIT ||
               guest_fail(session->guest, "the guest did not end the job", error);
    if (!session->has_started)
        return session->now < PREPARATION_LIMIT ||
               guest_fail(session->guest, "the guest did not start the job", error);
    if (limit > 0 && session_seconds(session) >= limit)
        session_begin_ending(session, JOB_OUT_OF_TIME);
    else if (limit > 0 && stopwatch_wall(&session->stopwatch) - session->started_wall >
                              BACKSTOP_FACTOR * limit + BACKSTOP_MARGIN)
        return fail(error, ERROR_HARNESS,
                    "the host is too busy: in %.0f s the guest got only %.1f s of a core",
                    stopwatch_wall(&session->stopwatch), session_seconds(session));
    else if (!is_sealed)
        look_when_due(session);
    return true;
}
