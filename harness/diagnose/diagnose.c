#include "diagnose/diagnose.h"

#include "base/text.h"
#include "diagnose/core.h"
#include "diagnose/finding.h"
#include "diagnose/quote.h"

#include <signal.h>
#include <string.h>

/* A thread that has slept this often is a heartbeat or a poller, not someone's long wait. */
enum {
    TICKER_SLEEPS = 8,
    SIGALRM_ON_LINUX = 14
};

/* A frame takes over 1 KB as JSON. All threads share these, and the first few are served first. */
enum {
    FRAME_BUDGET = 24 * 1000,
    FAVOURED_THREADS = 32
};

void finding_set(Json *diagnosis, const char *kind, const SceneThread *thread, const Frame *blamed,
                 const char *format, ...)
{
    g_autofree char *culprit =
        blamed && (blamed->mapping || blamed->place.function) ? frame_name(blamed) : NULL;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *summary = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    json_set_text(diagnosis, "kind", kind);
    json_set_text(diagnosis, "culprit", culprit);
    json_set_text(diagnosis, "summary", summary);
    if (culprit && blamed->place.path) {
        json_set_text(diagnosis, "path", blamed->place.path);
        json_set_integer(diagnosis, "line", blamed->place.line);
    }
    if (thread)
        json_set_integer(diagnosis, "tid", thread->tid);
}

char *finding_where(const Frame *frame)
{
    g_autofree char *place = frame_describe(frame);

    return frame->mapping ? g_strconcat(" in ", place, NULL) : g_strdup("");
}

Json *diagnose_plainly(const char *kind, const char *summary)
{
    Json *diagnosis = json_object_new_object();

    finding_set(diagnosis, kind, NULL, NULL, "%s", summary);
    json_set(diagnosis, "threads", json_object_new_array());
    return diagnosis;
}

static const char *role_of(const SceneThread *thread, const SceneThread *culprit)
{
    const Scene *scene = thread->process->scene;
    const SceneThread *crashed = crash_find_thread(scene);

    if (thread == crashed)
        return "crashed";
    if (crashed && crashed->process == thread->process)
        return "stopped";
    if (thread->state == 'Z')
        return "exited";
    if (spin_is_busy(thread) || thread->state == 'R')
        return "running";
    if (thread->wait.kind == WAIT_LOCK || (thread == culprit && !thread->wait.is_timed))
        return "blocked";
    return thread == culprit ? "asleep" : "idle";
}

static Json *thread_to_json(const SceneThread *thread, const SceneThread *culprit,
                            size_t most_frames)
{
    const SceneProcess *process = thread->process;
    const char *role = role_of(thread, culprit);
    /* The kernel has taken the threads of a crashing process out of their waits. */
    const bool has_wait = strcmp(role, "crashed") != 0 && strcmp(role, "stopped") != 0;
    Json *object = json_object_new_object();

    json_set_integer(object, "pid", process->pid);
    json_set_integer(object, "tid", thread->tid);
    json_set_text(object, "name", thread->name);
    json_set_text(object, "state", role);
    json_set_text(object, "syscall", has_wait ? thread->wait.call : NULL);
    json_set_text(object, "waits", has_wait ? thread->wait.text : NULL);
    json_set_integer(object, "samples", thread->captured->samples->len);
    json_set(object, "frames",
             frames_to_json(process->scene->codebase, process->space, thread->stack, most_frames));
    return object;
}

Json *diagnose_threads(const Scene *scene, const SceneThread *culprit)
{
    Json *threads = json_object_new_array();
    size_t frames_left = FRAME_BUDGET;

    if (culprit)
        json_append(threads, thread_to_json(culprit, culprit, frames_left));
    for (guint i = 0; i < scene->threads->len; i++) {
        const size_t takers = scene->threads->len - i;
        const size_t share =
            frames_left / (i < FAVOURED_THREADS ? MIN(takers, 2 * FAVOURED_THREADS) : takers);

        if (scene->threads->pdata[i] == culprit)
            continue;
        const Json *thread =
            json_append(threads, thread_to_json(scene->threads->pdata[i], culprit, share));

        frames_left -= MIN(frames_left, json_length(json_get(thread, "frames")));
    }
    return threads;
}

/* Whether an alarm is due whose handler may end any wait. Uncaught, it would only kill the job,
 * and one that has been ticking all along has not helped so far. */
static bool alarm_may_rescue(const SceneThread *thread)
{
    const Scene *scene = thread->process->scene;
    const uint64_t caught = g_ascii_strtoull(scene_status(thread, "SigCgt"), NULL, 16);
    const uint64_t blocked = g_ascii_strtoull(scene_status(thread, "SigBlk"), NULL, 16);
    const double due = progress_next_timer(scene, true);

    return due >= 0 && ((caught | blocked) >> (SIGALRM_ON_LINUX - 1) & 1) &&
           (due > 1 || thread->sleeps < TICKER_SLEEPS);
}

/* A thread in a long sleep, which those who wait without a limit may be waiting for. */
static SceneThread *find_sleeper(const Scene *scene, const Pace *pace)
{
    for (guint i = 0; i < scene->threads->len; i++) {
        SceneThread *thread = scene->threads->pdata[i];

        if (thread->wait.is_timed && (thread->sleeps < TICKER_SLEEPS || progress_is_writing(pace)))
            return thread;
    }
    return NULL;
}

static SceneThread *explain_idle_job(const Scene *scene, const Pace *pace, Json *diagnosis)
{
    const bool is_certain = scene->capture->reason == WIRE_CAPTURE_STUCK;
    SceneThread *waiter = blocked_find_culprit(scene);

    if (!waiter)
        return NULL;
    const bool waits_for_timer = waiter->wait.is_timed || !waiter->wait.text ||
                                 (waiter->wait.on && waiter->wait.on->wait.is_timed);
    SceneThread *sleeper = waits_for_timer ? NULL : find_sleeper(scene, pace);
    /* An event loop that waits with no limit of its own may be watching a timerfd. */
    const bool has_timerfd =
        strstr(capture_text(scene->capture->facts, "timer_list"), "timerfd_") &&
        waiter->wait.is_for_events;

    if (is_certain || !(waits_for_timer || sleeper || has_timerfd || alarm_may_rescue(waiter) ||
                        progress_is_writing(pace))) {
        blocked_diagnose(waiter, pace, diagnosis);
        return waiter;
    }
    SceneThread *thread = sleeper ? sleeper : waiter;
    const Frame blamed = scene_blame(thread);

    progress_diagnose(thread, &blamed, pace, diagnosis);
    return thread;
}

static SceneThread *explain(const Scene *scene, const Pace *pace, Json *diagnosis)
{
    SceneThread *thread = crash_find_thread(scene);

    if (thread) {
        crash_diagnose(thread, diagnosis);
    } else if ((thread = blocked_find_deadlock(scene)) && !alarm_may_rescue(thread)) {
        blocked_diagnose_deadlock(thread, diagnosis);
    } else if (!(thread = spin_busiest_thread(scene))) {
        thread = explain_idle_job(scene, pace, diagnosis);
    } else if (progress_is_writing(pace)) {
        const Frame blamed = spin_locate(thread, diagnosis);

        progress_diagnose(thread, &blamed, pace, diagnosis);
    } else {
        spin_diagnose(thread, pace, diagnosis);
    }
    return thread;
}

static void keep_core(const SceneThread *thread, const char *directory, Json *diagnosis)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = core_write(thread, directory, &error);

    if (program)
        json_set_text(diagnosis, "core_program", program);
    else
        json_set_text(diagnosis, "core_problem", error->message);
}

void diagnose_add_note(Json *diagnosis, const char *format, ...)
{
    Json *notes = json_get(diagnosis, "notes");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    json_append(notes ? notes : json_set(diagnosis, "notes", json_object_new_array()),
                json_object_new_string(note));
}

static void note_missing_evidence(const Scene *scene, Json *diagnosis)
{
    unsigned unread = 0;
    bool has_cut_map = false;

    for (guint i = 0; i < scene->processes->len; i++) {
        const SceneProcess *process = scene->processes->pdata[i];
        const SceneThread *thread = scene_main_thread(process);
        const GString *map = capture_fact(process->captured->facts, "perf-map");

        unread += thread && thread->state != 'Z' && process->space->mappings->len == 0;
        has_cut_map |= map && map->len >= WIRE_MAX_FACT;
    }
    if (unread > 0)
        diagnose_add_note(diagnosis,
                          "The memory of %u of the %u processes was not read, so they have no "
                          "stacks.",
                          unread, scene->processes->len);
    if (has_cut_map)
        diagnose_add_note(diagnosis,
                          "Only the first %d MB of a perf map were read, so generated code may "
                          "lack its name or have an earlier one.",
                          WIRE_MAX_FACT >> 20);
    if (scene->capture->has_dropped)
        diagnose_add_note(diagnosis, "There was more evidence than archrig keeps, so some threads "
                                     "or their memory are missing.");
}

Json *diagnose_scene(const Scene *scene, const Pace *pace, const char *directory)
{
    g_autoptr(Json) diagnosis = json_object_new_object();
    const SceneThread *culprit = explain(scene, pace, diagnosis);

    if (!culprit)
        return NULL;
    quote_frames(json_set(diagnosis, "threads", diagnose_threads(scene, culprit)));
    note_missing_evidence(scene, diagnosis);
    if (directory && culprit->stack->len > 0)
        keep_core(culprit, directory, diagnosis);
    return g_steal_pointer(&diagnosis);
}

char *diagnose_position(const Scene *scene)
{
    const SceneThread *thread = NULL;

    for (guint i = 0; i < scene->threads->len && !thread; i++)
        if (((const SceneThread *)scene->threads->pdata[i])->captured->samples->len > 0)
            thread = scene->threads->pdata[i];
    if (thread) {
        const Frame frame = scene_blame(thread);
        g_autofree char *where = finding_where(&frame);

        return g_strdup_printf("%s is running%s", thread->label, where);
    }
    if (!(thread = blocked_find_culprit(scene)))
        return g_strdup("it is between processes");
    if (!thread->wait.text)
        return g_strdup_printf("%s is running, between system calls", thread->label);
    return g_strdup_printf(
        "%s waits %s%s%s%s", thread->label, thread->wait.text, thread->wait.call ? " (" : "",
        thread->wait.call ? thread->wait.call : "", thread->wait.call ? ")" : "");
}
