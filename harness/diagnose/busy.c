/* Whether the job was running while it was sampled, and in which thread most. */
#include "diagnose/finding.h"

enum {
    BUSY_PERCENT = 20,
    ASKED_SAMPLES = 8,
    WAIT_DEPTH = 2, /* on i386 a system call goes through the vDSO */
    TIGHT_LOOP_BYTES = 64
};

bool spin_is_busy(const SceneThread *thread)
{
    const uint32_t rounds = thread->process->scene->capture->rounds;

    return rounds > 0 && thread->captured->samples->len * 100 >= rounds * BUSY_PERCENT;
}

static bool is_in_named_wait(const Space *space, const GArray *stack)
{
    static const char *const names[] = {"sched_yield", "thrd_yield", "spin_lock", "_trylock"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (unwind_is_inside(space, stack, WAIT_DEPTH, names[i]))
            return true;
    return false;
}

/* A stripped C library's spin lock may have no name, and then shows by never leaving its place. */
static bool stays_in_nameless_code(const Space *space, uint64_t pc, uint64_t last_pc)
{
    const Mapping *mapping = space_mapping(space, pc);

    return mapping && mapping->module && !space_function(space, pc).name &&
           MAX(pc, last_pc) - MIN(pc, last_pc) < TIGHT_LOOP_BYTES;
}

static bool waits_busily(const SceneThread *thread, const Frame *blamed)
{
    const Space *space = thread->process->space;
    const GArray *samples = thread->captured->samples;
    const guint asked = MIN(samples->len, ASKED_SAMPLES);
    const uint64_t last_pc = g_array_index(thread->stack, Activation, 0).pc;
    const bool blames_caller = blamed->address != last_pc;
    guint in_wait = 0;

    for (guint i = 0; i < asked; i++) {
        g_autoptr(GArray) stack =
            scene_unwind_sample(thread->process, &g_array_index(samples, Sample, i));

        if (!stack)
            continue;
        const uint64_t pc = g_array_index(stack, Activation, 0).pc;

        in_wait += is_in_named_wait(space, stack) ||
                   (blames_caller && stays_in_nameless_code(space, pc, last_pc));
    }
    return in_wait * 2 > asked;
}

/* Threads that wait for the real culprit by spinning are as busy as it is. So one that yields or
 * retries a lock counts least, and the user's code counts for more than a library's. */
static guint weight_of(SceneThread *thread)
{
    const bool has_stack = thread->stack->len > 0;
    const Frame blamed = has_stack ? scene_blame(thread) : (Frame){0};
    const bool is_waiting = has_stack && waits_busily(thread, &blamed);

    return thread->captured->samples->len * (blamed.is_users ? 2 : 1) * (is_waiting ? 1 : 4);
}

/* Threads that have ended since count too: a loop may do nothing but start processes. */
static unsigned count_busy_rounds(const Capture *capture)
{
    g_autoptr(GHashTable) rounds = g_hash_table_new(NULL, NULL);
    GHashTableIter threads;
    void *thread;

    g_hash_table_iter_init(&threads, capture->threads_by_id);
    while (g_hash_table_iter_next(&threads, NULL, &thread)) {
        const GArray *samples = ((const CapturedThread *)thread)->samples;

        for (guint i = 0; i < samples->len; i++)
            g_hash_table_add(rounds, GUINT_TO_POINTER(g_array_index(samples, Sample, i).round));
    }
    return g_hash_table_size(rounds);
}

/* In /proc/PID/stat: user and system time, then those of reaped children. */
static int64_t ticks_in(const SceneThread *thread, const char *fact)
{
    enum {
        USER_TIME = 14,
        TIME_FIELDS = 4
    };
    const unsigned count = thread->tid == thread->process->pid ? TIME_FIELDS : TIME_FIELDS / 2;
    int64_t ticks = 0;

    for (unsigned field = USER_TIME; field < USER_TIME + count; field++)
        ticks += scene_stat_field(thread, fact, field);
    return ticks;
}

/* On a busy host timers fire in bunches, so a thread that merely ticks is often caught awake. */
static bool has_used_processor(const Scene *scene)
{
    enum {
        MS_PER_TICK = 10
    };
    int64_t ticks = 0;

    for (guint i = 0; i < scene->threads->len; i++)
        ticks += ticks_in(scene->threads->pdata[i], "stat") -
                 ticks_in(scene->threads->pdata[i], "stat-before");
    return ticks * MS_PER_TICK * 100 >= (int64_t)scene->capture->sampling_ms * BUSY_PERCENT / 2;
}

SceneThread *spin_busiest_thread(const Scene *scene)
{
    const Capture *capture = scene->capture;
    const SceneProcess *main_process = scene_main_process(scene);
    SceneThread *busiest = NULL;
    guint most = 0;

    if (!main_process || capture->rounds == 0 ||
        count_busy_rounds(capture) * 100 < capture->rounds * BUSY_PERCENT)
        return NULL;
    const bool is_always_busy = count_busy_rounds(capture) * 10 >= capture->rounds * 9;

    if (!is_always_busy && !has_used_processor(scene))
        return NULL;
    for (guint i = 0; i < scene->threads->len; i++) {
        SceneThread *thread = scene->threads->pdata[i];
        const guint weight = thread->captured->samples->len > 1 ? weight_of(thread) : 0;

        if (weight > most + most / 8) { /* among near equals the first, so that runs agree */
            most = weight;
            busiest = thread;
        }
    }
    return busiest ? busiest : scene_main_thread(main_process);
}
