#include "run/state.h"

#include "base/interrupt.h"
#include "base/progress.h"

static void target_state_free(void *data)
{
    TargetState *state = data;

    g_clear_pointer(&state->preparer, preparer_free);
    g_clear_pointer(&state->image, image_free);
    g_free(state->obstacle);
    g_free(state);
}

static void work_clear(void *data)
{
    Work *work = data;

    g_free(work->program);
    g_clear_error(&work->problem);
    tally_clear(&work->tally);
    g_free(work->machine_key);
    g_free(work->boot_failure);
}

static TargetState *state_for(GHashTable *states, const Target *target, const RunOptions *options,
                              GError **error)
{
    TargetState *state = g_hash_table_lookup(states, target->name);

    if (state)
        return state;
    g_hash_table_insert(states, target->name, state = g_new0(TargetState, 1));
    if (!(state->image = overrides_locate_image(&options->overrides, target, error)))
        return NULL;
    state->preparer = preparer_new(state->image, &options->overrides);
    return state;
}

/* Bad input is refused before anything is built or written. */
static bool list_work(const Matrix *matrix, const RunOptions *options, GHashTable *states,
                      GArray *works, GError **error)
{
    for (guint i = 0; i < matrix->cells->len; i++) {
        const Cell *cell = &g_array_index(matrix->cells, Cell, i);
        TargetState *state = state_for(states, cell->target, options, error);

        if (!state || !preparer_check(state->preparer, cell->test, error))
            return false;
        g_array_append_vals(
            works, &(Work){.cell = cell, .target = state, .program = g_strdup(cell->test->program)},
            1);
    }
    return true;
}

/* A target that cannot be had makes errors of its own cells, and leaves the others to run.
 * Local guests have their images checked for damage as they boot, which spares a warm run. */
static void ensure_images(const Matrix *matrix, GHashTable *states, bool is_local)
{
    for (guint i = 0; i < matrix->targets->len && !interrupt_signal(); i++) {
        const Target *target = matrix->targets->pdata[i];
        TargetState *state = g_hash_table_lookup(states, target->name);
        g_autoptr(GError) error = NULL;

        if (state && !(is_local && image_is_built(state->image)) &&
            !image_ensure(state->image, &error))
            state->obstacle = g_strdup(error->message);
    }
}

static void compile_work(void *data, void *shared)
{
    Work *work = data;
    Run *run = shared;

    if (interrupt_signal())
        return;
    work->program =
        compiler_build(run->compiler, work->cell->test, work->cell->target, &work->problem);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);

    progress_show("compiling [%u/%u] %s", ++run->done, run->total, work->cell->name);
}

static void compile_all(Run *run, GArray *works)
{
    GThreadPool *pool = g_thread_pool_new(compile_work, run, (int)run->options->jobs, FALSE, NULL);

    for (guint i = 0; i < works->len; i++) {
        Work *work = &g_array_index(works, Work, i);

        if (work->cell->test->sources && !work->cell->test->skip_reason && !work->target->obstacle)
            g_thread_pool_push(pool, work, NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    run->done = 0;
}

void work_enqueue(Work *work, Queue *queue)
{
    const Case *test = work->cell->test;
    g_autofree char *group =
        g_strdup_printf("%s %s %u %u %d %s", work->cell->target->name, test->cpu ? test->cpu : "",
                        test->cpus, test->memory, test->has_counted_clock, test->project);

    queue_add(queue, work->machine_key ? work->machine_key : group, work, work->cost);
}

static int compare_longest_first(const void *left, const void *right)
{
    const double one = ((const Work *)left)->cost, other = ((const Work *)right)->cost;

    return (one < other) - (one > other);
}

static void run_all(Run *run, GArray *works)
{
    for (guint i = 0; i < works->len; i++) {
        Work *work = &g_array_index(works, Work, i);

        work->cost =
            timings_guess(run->options->timings, work->cell->name, work->cell->target->name);
    }
    g_array_sort(works, compare_longest_first); /* which keeps the order of equals */
    for (guint i = 0; i < works->len; i++)
        work_enqueue(&g_array_index(works, Work, i), run->queue);
    stations_work(run);
    progress_clear();
}

ResultsStore *run_matrix(const Matrix *matrix, Json *plan, const RunOptions *options,
                         GError **error)
{
    g_autoptr(GHashTable) states =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, target_state_free);
    g_autoptr(GArray) works = g_array_new(FALSE, FALSE, sizeof(Work));

    g_array_set_clear_func(works, work_clear);
    g_autoptr(ResultsStore) store =
        list_work(matrix, options, states, works, error)
            ? results_create(options->results_directory, plan, options->baseline, error)
            : NULL;

    if (!store)
        return NULL;
    g_autoptr(Compiler) compiler = compiler_new(options->cflags);
    g_autoptr(Queue) queue = queue_new();
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    Run run = {.options = options,
               .targets = matrix->targets,
               .store = store,
               .compiler = compiler,
               .queue = queue,
               .total = works->len,
               .running = running};

    ensure_images(matrix, states, farm_is_local(options->farm));
    compile_all(&run, works);
    run_all(&run, works);
    if (run.fatal) {
        g_propagate_error(error, run.fatal);
        return NULL;
    }
    return g_steal_pointer(&store);
}
