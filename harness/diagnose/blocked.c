/* Deadlocks and other endless waits, from who waits for whom. */
#include "diagnose/finding.h"

#include "base/text.h"

enum {
    MAX_TOLD_LINKS = 6
};

static SceneThread *waited_for(const SceneThread *thread)
{
    return thread->wait.is_timed ? NULL : thread->wait.on;
}

/* Only one thread can end each of these waits; anyone may yet write to a pipe. */
static bool is_on_lock_cycle(const SceneThread *start)
{
    const SceneThread *thread = start;

    for (guint steps = start->process->scene->threads->len; thread && steps > 0; steps--) {
        if (thread->wait.kind == WAIT_OTHER)
            return false;
        if ((thread = waited_for(thread)) == start)
            return true;
    }
    return false;
}

SceneThread *blocked_find_deadlock(const Scene *scene)
{
    static const WaitKind kinds[] = {WAIT_LOCK, WAIT_JOIN};

    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        for (guint i = 0; i < scene->threads->len; i++) {
            SceneThread *thread = scene->threads->pdata[i];

            if (thread->wait.kind == kinds[k] && !thread->wait.is_timed &&
                (thread->wait.owner_has_exited || is_on_lock_cycle(thread)))
                return thread;
        }
    }
    return NULL;
}

/* The threads that the waits lead to from `start`, each once. */
static GPtrArray *chain_from(SceneThread *start)
{
    GPtrArray *chain = g_ptr_array_new();

    for (SceneThread *thread = start; thread && !g_ptr_array_find(chain, thread, NULL);
         thread = thread->wait.on)
        g_ptr_array_add(chain, thread);
    return chain;
}

static char *tell_chain(SceneThread *start)
{
    g_autoptr(GPtrArray) chain = chain_from(start);
    GString *story = g_string_new(start->label);

    for (guint i = 0; i < MIN(chain->len, MAX_TOLD_LINKS); i++) {
        const SceneThread *thread = chain->pdata[i];
        const Frame blamed = scene_blame(thread);
        g_autofree char *where = finding_where(&blamed);

        if (thread->wait.text)
            g_string_append_printf(story, "%s waits%s %s", i ? ", which" : "", where,
                                   thread->wait.text);
    }
    if (chain->len > MAX_TOLD_LINKS)
        g_string_append_printf(story, ", and so on through %u more", chain->len - MAX_TOLD_LINKS);
    return g_string_free(story, FALSE);
}

static Json *cycle_to_json(SceneThread *start)
{
    g_autoptr(GPtrArray) chain = chain_from(start);
    Json *links = json_object_new_array();

    for (guint i = 0; i < chain->len; i++) {
        const SceneThread *thread = chain->pdata[i];
        const Frame blamed = scene_blame(thread);
        g_autofree char *function = frame_name(&blamed);
        Json *link = json_append(links, json_object_new_object());

        json_set_integer(link, "tid", thread->tid);
        json_set_text(link, "name", thread->name);
        json_set_text(link, "function", function);
        json_set_text(link, "lock", thread->wait.lock);
        json_set(link, "holder",
                 thread->wait.on ? json_object_new_int64(thread->wait.on->tid) : NULL);
    }
    return links;
}

void blocked_diagnose_deadlock(SceneThread *thread, Json *diagnosis)
{
    const Frame blamed = scene_blame(thread);
    g_autofree char *story = tell_chain(thread);

    finding_set(diagnosis, "deadlock", thread, &blamed, "Deadlock: %s.", story);
    json_set(diagnosis, "cycle", cycle_to_json(thread));
}

SceneThread *blocked_find_culprit(const Scene *scene)
{
    const SceneProcess *process = scene_main_process(scene);
    g_autoptr(GPtrArray) chain = chain_from(process ? scene_main_thread(process) : NULL);
    SceneThread *culprit = NULL;
    int best = -1;

    /* Whoever merely waits for another to finish is not to blame, nor is a shell. */
    for (guint i = 0; i < chain->len; i++) {
        SceneThread *thread = chain->pdata[i];
        const bool waits_for_work =
            thread->wait.kind == WAIT_JOIN || thread->wait.kind == WAIT_CHILD;
        const int rank = 2 * scene_blame(thread).is_users + !waits_for_work;

        if (rank >= best && thread->state != 'Z') {
            best = rank;
            culprit = thread;
        }
    }
    return culprit;
}

void blocked_diagnose(SceneThread *thread, const Pace *pace, Json *diagnosis)
{
    const Scene *scene = thread->process->scene;
    const Frame blamed = scene_blame(thread);
    g_autofree char *story = tell_chain(thread);
    g_autofree char *silence = text_duration(pace->seconds - pace->last_output_seconds);

    if (scene->capture->reason == WIRE_CAPTURE_STUCK)
        finding_set(diagnosis, "blocked", thread, &blamed, "Nothing can wake the job: %s.", story);
    else
        finding_set(diagnosis, "blocked", thread, &blamed,
                    "After %s without output, %s; %s could still end the wait.", silence, story,
                    progress_next_timer(scene, false) >= 0 ? "something that a timer wakes"
                                                           : "only something unforeseen");
}
