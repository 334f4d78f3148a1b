/* One slot of a run. It holds one guest at a time, and keeps it while the work suits it. */
#include "run/state.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "results/cell.h"

#include <string.h>

typedef struct {
    Run *run;
    Station *station; /* NULL for the one that ends what no host could do */
    Guest *guest;
    bool must_move; /* the work in hand, to another host */
} Slot;

/* Called with the lock held. */
static void show_progress(const Run *run)
{
    if (!progress_is_terminal(stderr))
        return;
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "[%u/%u]", run->done, run->total);
    if (run->unexpected > 0)
        g_string_append_printf(line, " %u not as expected;", run->unexpected);
    for (guint i = 0; i < run->running->len; i++) {
        const Cell *cell = ((const Work *)run->running->pdata[i])->cell;

        g_string_append_printf(line, "%s %s on %s", i ? "," : "", cell->name, cell->target->name);
    }
    progress_show("%s", line->str);
}

static char *rerun_command(const RunOptions *options, const Cell *cell)
{
    g_autofree char *target = text_shell_word(cell->target->name);
    g_autofree char *settings = text_shell_command(options->rerun_options);
    g_autofree char *selector = text_shell_command((const char *const *)cell->test->selector);
    const bool looks_like_option = selector[0] == '-' || strstr(selector, " -");

    return g_strconcat("archrig run -t ", target, *settings ? " " : "", settings,
                       looks_like_option ? " -- " : " ", selector, NULL);
}

/* A machine that has failed to boot twice is not tried again on that host. Sets `must_move` then,
 * and if the host is lost. */
static bool lease(Slot *slot, Work *work, const Machine *machine, bool fresh, GError **error)
{
    Station *station = slot->station;
    g_autofree char *key = machine_key(machine);

    if (slot->guest && (fresh || !slot->guest->is_reusable || strcmp(slot->guest->key, key) != 0)) {
        g_clear_pointer(&slot->guest, guest_release);
    }
    if (slot->guest)
        return true;
    if (!station_boot_failure(station, key)) {
        slot->guest = guest_lease(station->host->backend, machine, fresh, error);
        if (slot->guest || interrupt_signal())
            return slot->guest != NULL;
        if ((slot->must_move = station_check_lost(station)) || !fresh)
            return false;
        station_note_boot_failure(station, key, (*error)->message);
    }
    g_free(work->machine_key);
    g_free(work->boot_failure);
    work->machine_key = g_strdup(key);
    work->boot_failure = g_strdup(station_boot_failure(station, key));
    slot->must_move = true;
    return false;
}

static Json *refuse_without_host(const Work *work, const Attempt *attempt)
{
    g_autofree char *reason =
        g_strdup_printf("no host is left that can run %s", work->cell->target->name);

    return attempt_not_run(attempt, VERDICT_ERROR,
                           work->boot_failure ? work->boot_failure : reason);
}

/* Sets `is_final` for an error that another attempt would only repeat. Returns NULL if it was
 * interrupted, or must move before it began. */
static Json *make_attempt(Slot *slot, Work *work, const Attempt *attempt, bool fresh,
                          bool *is_final)
{
    const Case *test = work->cell->test;
    g_autoptr(GError) error = NULL;

    *is_final = true;
    if (test->skip_reason)
        return attempt_not_run(attempt, VERDICT_SKIP, test->skip_reason);
    if (test->build_log || error_is(work->problem, ERROR_BUILD))
        return attempt_not_built(attempt,
                                 test->build_log ? test->build_log : work->problem->message);
    if (test->refusal) {
        g_autofree char *reason =
            g_strconcat(test->refusal, "; 'skip' in archrig.yml leaves it out", NULL);

        return attempt_not_run(attempt, VERDICT_ERROR, reason);
    }
    if (work->target->obstacle || work->problem)
        return attempt_not_run(attempt, VERDICT_ERROR,
                               work->problem ? work->problem->message : work->target->obstacle);
    if (!slot->station)
        return refuse_without_host(work, attempt);
    g_autoptr(Job) job = preparer_make_job(work->target->preparer, test, work->program, &error);

    if (job && lease(slot, work, &job->machine, fresh, &error)) {
        Json *result = attempt_run(attempt, job, slot->guest);

        *is_final = false;
        slot->must_move =
            json_has_text(result, "verdict", "error") && station_check_lost(slot->station);
        work->losses += slot->must_move;
        return result;
    }
    *is_final = error_is(error, ERROR_USAGE);
    return slot->must_move || interrupt_signal()
               ? NULL
               : attempt_not_run(attempt, VERDICT_ERROR, error->message);
}

static bool wants_another(const RunOptions *options, const Work *work, const Json *latest)
{
    const Tally *tally = &work->tally;

    if (json_has_text(latest, "verdict", "error"))
        return tally->errors - work->losses <= options->error_retries;
    if (options->repeat > 1)
        return tally->successes + tally->failures < options->repeat &&
               !(options->fails_fast && tally->failures > 0 &&
                 !json_get_bool(latest, "allows_flaky"));
    return cell_fails_gate(latest) && cell_misbehaved(latest) &&
           tally->failures <= options->retries;
}

static Json *run_cell(Slot *slot, Work *work, GError **error)
{
    const RunOptions *options = slot->run->options;
    g_autofree char *rerun = rerun_command(options, work->cell);
    Attempt attempt = {.cell = work->cell,
                       .protocol = options->protocol >= 0 ? (Protocol)options->protocol
                                                          : (Protocol)work->cell->test->protocol,
                       .results_directory = slot->run->store->directory,
                       .rerun = rerun,
                       .host = slot->station ? slot->station->host->name : NULL,
                       .allows_flaky = options->allows_flaky || work->cell->test->flaky_reason};
    Tally *tally = &work->tally;

    for (bool continues = true; continues;) {
        const bool is_retry =
            tally->last && (options->repeat == 1 || json_has_text(tally->last, "verdict", "error"));
        bool is_final;

        attempt.number = tally->successes + tally->failures + tally->errors + 1;
        g_autoptr(Json) result = make_attempt(slot, work, &attempt, is_retry, &is_final);

        if (!result)
            return NULL;
        tally_add(tally, result);
        if ((continues = slot->must_move || (!is_final && wants_another(options, work, result))))
            json_set_bool(result, "continues", true);
        if (!results_append(slot->run->store, result, error) || slot->must_move)
            return NULL;
    }
    Json *result = tally_conclude(tally, options->repeat > 1);

    if (options->baseline)
        baseline_judge(options->baseline, result);
    return result;
}

static bool begin_work(Run *run, Work *work)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);

    if (run->fatal || run->is_stopping || interrupt_signal())
        return false;
    g_ptr_array_add(run->running, work);
    show_progress(run);
    return true;
}

static void end_work(Run *run, Work *work, const Json *result, GError *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);

    g_ptr_array_remove(run->running, work);
    if (error && !run->fatal)
        run->fatal = g_error_copy(error);
    if (!result)
        return;
    run->done++;
    run->unexpected += !json_get_bool(result, "as_expected");
    run->is_stopping |= run->options->fails_fast && cell_fails_gate(result);
    run->options->on_result(result, run->options->data);
    show_progress(run);
}

/* A slot that waits for work to come back holds no guest. */
static Work *take_work(Slot *slot, Taker *taker)
{
    Work *work = queue_take(slot->run->queue, taker, false);

    if (work)
        return work;
    g_clear_pointer(&slot->guest, guest_release);
    return queue_take(slot->run->queue, taker, true);
}

void slot_work(Run *run, Station *station)
{
    Slot slot = {.run = run, .station = station};
    Taker taker = {station ? station_accepts : NULL, station, NULL};
    bool goes_on = true;

    for (Work *work; goes_on && (work = take_work(&slot, &taker)); queue_done(run->queue)) {
        if (!(goes_on = begin_work(run, work)))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(Json) result = run_cell(&slot, work, &error);

        end_work(run, work, result, error);
        if (slot.must_move)
            work_enqueue(work, run->queue);
        slot.must_move = false;
    }
    queue_leave(run->queue, &taker);
    g_clear_pointer(&slot.guest, guest_release);
}
