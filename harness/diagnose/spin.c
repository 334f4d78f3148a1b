/* A spin: the deepest frame that all samples of the busy thread share, and the loop in it. */
#include "diagnose/finding.h"

#include "base/text.h"
#include "diagnose/loop.h"

enum {
    MIN_CONVINCING = 4
};

typedef struct {
    SceneThread *thread;
    const Space *space;
    Codebase *codebase;
    GPtrArray *stacks; /* one for each sample that reached the usual bottom of the stack */
} Samples;

/* Depth 0 is the bottom of the stack. */
static const Activation *at_depth(const GArray *stack, guint depth)
{
    return depth < stack->len ? &g_array_index(stack, Activation, stack->len - 1 - depth) : NULL;
}

/* An unwind that lost its way would share no frame with the others, so the majority decides. */
static GPtrArray *unwind_samples(SceneThread *thread)
{
    const GArray *samples = thread->captured->samples;
    GPtrArray *stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    uint64_t bottom = 0;
    guint most = 0;

    for (guint i = 0; i < samples->len; i++) {
        GArray *stack = scene_unwind_sample(thread->process, &g_array_index(samples, Sample, i));

        if (stack)
            g_ptr_array_add(stacks, stack);
    }
    for (guint i = 0; i < stacks->len; i++) {
        const uint64_t candidate = at_depth(stacks->pdata[i], 0)->stack_pointer;
        guint votes = 0;

        for (guint j = 0; j < stacks->len; j++)
            votes += at_depth(stacks->pdata[j], 0)->stack_pointer == candidate;
        if (votes > most) {
            most = votes;
            bottom = candidate;
        }
    }
    for (guint i = stacks->len; i-- > 0;)
        if (at_depth(stacks->pdata[i], 0)->stack_pointer != bottom)
            g_ptr_array_remove_index(stacks, i);
    return stacks;
}

static bool is_in_users_code(const Samples *samples, const GArray *stack)
{
    const Frame frame = frames_blame(samples->codebase, samples->space, stack, 0);

    return frame.address == g_array_index(stack, Activation, 0).pc;
}

/* Whether the activation at this depth stayed in one call throughout. If its own registers
 * changed, the call returned between two samples, even if no sample fell outside of it.
 * Hand-written library code may misreport registers, so samples in it are not asked. */
static bool stays_in_one_call(const Samples *samples, guint depth)
{
    const Activation *first = at_depth(samples->stacks->pdata[0], depth);
    const Activation *first_callee = at_depth(samples->stacks->pdata[0], depth + 1);
    uint64_t state = 0;

    for (guint i = 0; i < samples->stacks->len; i++) {
        const GArray *stack = samples->stacks->pdata[i];
        const Activation *caller = at_depth(stack, depth), *callee = at_depth(stack, depth + 1);

        if (!callee || caller->pc != first->pc || caller->stack_pointer != first->stack_pointer ||
            g_strcmp0(
                space_function(samples->space, activation_address(samples->space, callee)).name,
                space_function(samples->space, activation_address(samples->space, first_callee))
                    .name) != 0)
            return false;
        if (!caller->saved_state || !is_in_users_code(samples, stack))
            continue;
        if (state && caller->saved_state != state)
            return false;
        state = caller->saved_state;
    }
    return true;
}

static GArray *addresses_at(const Samples *samples, guint depth)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (guint i = 0; i < samples->stacks->len; i++) {
        const uint64_t address =
            activation_address(samples->space, at_depth(samples->stacks->pdata[i], depth));

        g_array_append_val(addresses, address);
    }
    return addresses;
}

static bool has_users_frame(const Samples *samples, guint depth)
{
    const GArray *stack = samples->stacks->pdata[0];
    const Frame frame =
        frames_blame(samples->codebase, samples->space, stack, stack->len - 1 - depth);

    return frame.is_users &&
           frame.address == activation_address(samples->space, at_depth(stack, depth));
}

static Loop *loop_at(const Samples *samples, guint depth)
{
    g_autoptr(GArray) addresses = addresses_at(samples, depth);

    return loop_find(samples->thread->process, addresses);
}

/* The innermost function of the user's that holds the loop or calls the library that does.
 * One with no loop in or below it must have been called again and again. */
static Loop *find_culprit_loop(const Samples *samples, guint shared_depth)
{
    enum {
        MAX_CLIMB = 8
    };
    g_autoptr(Loop) innermost = NULL;
    bool has_passed_loop = false;

    for (guint depth = shared_depth + 1, climbed = 0; depth-- > 0 && climbed < MAX_CLIMB;) {
        const bool is_users = has_users_frame(samples, depth);

        if (!is_users && has_passed_loop)
            continue;
        g_autoptr(Loop) loop = loop_at(samples, depth);

        has_passed_loop |= !loop->is_absent;
        if (is_users && has_passed_loop)
            return g_steal_pointer(&loop);
        if (is_users && !innermost)
            innermost = g_steal_pointer(&loop);
        climbed += !has_passed_loop;
    }
    return innermost ? g_steal_pointer(&innermost) : loop_at(samples, shared_depth);
}

static Json *fold_stacks(const Samples *samples)
{
    Json *counts = json_object_new_object();

    for (guint i = 0; i < samples->stacks->len; i++) {
        g_autofree char *raw =
            frames_fold(samples->codebase, samples->space, samples->stacks->pdata[i]);
        g_autofree char *folded = g_utf8_make_valid(raw, -1);

        json_set_integer(counts, folded, json_get_integer(counts, folded) + 1);
    }
    return counts;
}

Frame spin_locate(SceneThread *thread, Json *diagnosis)
{
    g_autoptr(GPtrArray) stacks = unwind_samples(thread);
    const Samples samples = {thread, thread->process->space, thread->process->scene->codebase,
                             stacks};
    guint depth = 0;

    if (stacks->len == 0)
        return scene_blame(thread);
    while (stays_in_one_call(&samples, depth))
        depth++;
    g_autoptr(Loop) loop = find_culprit_loop(&samples, depth);
    Json *evidence = json_set(diagnosis, "spin", loop_to_json(loop));

    json_set_integer(evidence, "rounds", thread->process->scene->capture->rounds);
    json_set_integer(evidence, "samples", thread->captured->samples->len);
    json_set_integer(evidence, "samples_in_culprit", stacks->len);
    json_set(evidence, "folded", fold_stacks(&samples));
    return loop->frame;
}

static char *describe_company(const SceneThread *busiest)
{
    const GPtrArray *threads = busiest->process->scene->threads;
    unsigned busy = 0, idle = 0;

    for (guint i = 0; i < threads->len; i++) {
        const SceneThread *thread = threads->pdata[i];

        if (thread != busiest && thread->state != 'Z')
            *(spin_is_busy(thread) ? &busy : &idle) += 1;
    }
    if (busy && idle)
        return g_strdup_printf(", with %u more thread%s busy and %u idle", busy, text_plural(busy),
                               idle);
    if (busy || idle)
        return g_strdup_printf(", with %u other thread%s %s", busy + idle, text_plural(busy + idle),
                               busy ? "busy too" : "idle");
    return g_strdup("");
}

void spin_diagnose(SceneThread *thread, const Pace *pace, Json *diagnosis)
{
    const Frame blamed = spin_locate(thread, diagnosis);
    const Json *evidence = json_get(diagnosis, "spin");
    g_autofree char *where = finding_where(&blamed);
    g_autofree char *silence = text_duration(pace->seconds - pace->last_output_seconds);
    g_autofree char *company = describe_company(thread);

    if (json_get_integer(evidence, "samples_in_culprit") < MIN_CONVINCING) {
        finding_set(diagnosis, "spin", thread, &blamed,
                    "After %s without output, the job was still busy, but in threads that were too "
                    "short-lived, "
                    "too many or too closely traced to sample; %s was%s.",
                    silence, thread->label, *where ? where : " running");
        return;
    }
    finding_set(diagnosis, "spin", thread, &blamed,
                "After %s without output, %s was running%s in %" G_GINT64_FORMAT
                " of its %u samples%s, which suggests an endless loop there, though a long "
                "computation would look the same.",
                silence, thread->label, where, json_get_integer(evidence, "samples_in_culprit"),
                thread->captured->samples->len, company);
}
