#include "replay/hunt.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "replay/bundle.h"

#include <string.h>

/* A replay goes through all the tries of its boot up to the one that matters, so a boot is given
 * up after some of the guest's time: soon at first, which keeps most replays short, and later as
 * the hunt goes on, which keeps boots a small share of it. */
enum {
    MOST_TRIES_PER_BOOT = 1000,
    LEAST_TRIES_PER_BOOT = 24,
    FIRST_GUEST_SECONDS = 24,
    MOST_GUEST_SECONDS = 8 * FIRST_GUEST_SECONDS
};
enum {
    TRIAL_LIMIT_SECONDS = 4,
    TRIAL_TRIES = 4,
    PLAIN_PROGRESS_SECONDS = 10
};

typedef struct {
    const HuntRequest *request;
    ResultsStore *store;
    int64_t start_us;

    GMutex lock; /* for all below */
    unsigned workers, boots;
    uint64_t begun, finished;
    int64_t shown_us;
    bool is_over, needs_full_limit;
    Json *result;  /* the finding, or the latest healthy try */
    char *scratch; /* where its files are */
    Specimen *found;
    GError *trouble;
} Hunt;

static double seconds_so_far(const Hunt *hunt)
{
    return (double)(g_get_monotonic_time() - hunt->start_us) / G_USEC_PER_SEC;
}

static bool has_budget(const Hunt *hunt)
{
    const HuntRequest *request = hunt->request;

    return !hunt->is_over && !interrupt_signal() &&
           (!request->most_tries || hunt->begun < request->most_tries) &&
           (request->most_seconds <= 0 || hunt->begun == 0 ||
            seconds_so_far(hunt) < request->most_seconds);
}

static bool begin_try(Hunt *hunt)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->lock);
    const bool may = has_budget(hunt);

    hunt->begun += may;
    return may;
}

static void show_rate(Hunt *hunt)
{
    const bool is_live = progress_is_terminal(stderr);
    const int64_t now_us = g_get_monotonic_time();
    const double seconds = seconds_so_far(hunt);

    if (now_us - hunt->shown_us <
        (is_live ? G_USEC_PER_SEC / 10 : PLAIN_PROGRESS_SECONDS * G_USEC_PER_SEC))
        return;
    hunt->shown_us = now_us;
    (is_live ? progress_show
             : progress_say)("%" G_GUINT64_FORMAT " schedules in %.0f s, %.1f a second",
                             hunt->finished, seconds, (double)hunt->finished / seconds);
}

/* Takes the specimen if this is the finding. */
static void end_try(Hunt *hunt, Json *result, const char *scratch, Specimen **specimen)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->lock);
    const bool is_healthy = json_has_text(result, "verdict", "pass");

    if (hunt->is_over || !result)
        return;
    hunt->finished++;
    hunt->is_over = !is_healthy;
    json_object_put(hunt->result);
    hunt->result = json_object_get(result);
    g_free(hunt->scratch);
    hunt->scratch = g_strdup(scratch);
    if (!is_healthy && !json_has_text(result, "verdict", "skip") &&
        !json_has_text(result, "verdict", "error"))
        hunt->found = g_steal_pointer(specimen);
    show_rate(hunt);
}

/* The agent knows a stuck try by how long the healthy ones took, so until one has ended it can only
 * wait out the limit. Hence a short limit at first, at which a try proves nothing. */
static Specimen *make_specimen(Hunt *hunt, uint64_t seed, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->lock);
    const HuntRequest *request = hunt->request;
    Job job = *request->single->job;

    if (!hunt->needs_full_limit)
        job.limit = MIN(job.limit, TRIAL_LIMIT_SECONDS);
    return specimen_new(request->single->cell, request->protocol, &job, seed, MOST_TRIES_PER_BOOT,
                        error);
}

static bool is_inconclusive(const Hunt *hunt, const Specimen *specimen, const Json *result)
{
    return specimen->job->limit < hunt->request->single->job->limit &&
           !specimen_ended_guest(result) &&
           (json_has_text(result, "verdict", "hang") ||
            json_has_text(result, "verdict", "timeout")) &&
           json_get_number(result, "seconds") >= specimen->job->limit;
}

/* Returns whether the short limit is still worth another try. */
static bool disregard_try(Hunt *hunt, unsigned index)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->lock);

    hunt->begun--;
    hunt->needs_full_limit |= index + 1 >= TRIAL_TRIES;
    return !hunt->needs_full_limit;
}

static bool search_one_boot(Hunt *hunt, uint64_t seed, unsigned most_seconds, const char *scratch,
                            GError **error)
{
    g_autoptr(Specimen) specimen = make_specimen(hunt, seed, error);
    g_autoptr(Guest) guest = specimen ? specimen_boot(specimen, error) : NULL;
    /* What root has done to a guest cannot be seen, and must not build up. */
    const unsigned tries =
        hunt->request->single->job->flags & WIRE_JOB_ROOT ? TRIAL_TRIES : MOST_TRIES_PER_BOOT;
    double guest_seconds = 0;

    for (unsigned i = 0; guest && specimen && i < tries; i++) {
        if ((i >= LEAST_TRIES_PER_BOOT && guest_seconds > most_seconds) || !begin_try(hunt))
            break;
        g_autoptr(Json) result = specimen_follow(specimen, guest, scratch, "");

        specimen->last_try = i;
        guest_seconds += json_get_number(result, "seconds");
        if (!is_inconclusive(hunt, specimen, result))
            end_try(hunt, result, scratch, &specimen);
        else if (!disregard_try(hunt, i))
            break;
    }
    return guest != NULL;
}

static void *search(void *data)
{
    Hunt *hunt = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->lock);
    g_autofree char *scratch = keep_scratch(hunt->store, hunt->workers++);

    for (unsigned seconds = FIRST_GUEST_SECONDS; has_budget(hunt);
         seconds = MIN(2 * seconds, MOST_GUEST_SECONDS)) {
        uint64_t state = hunt->request->seed << 32 ^ hunt->request->seed >> 32 ^ hunt->boots++;
        g_autoptr(GError) error = NULL;

        g_mutex_unlock(&hunt->lock);
        const bool has_booted =
            search_one_boot(hunt, wire_next_random(&state) >> 1, seconds, scratch, &error);

        g_mutex_lock(&hunt->lock);
        if (!has_booted && !hunt->is_over && !error_is(error, ERROR_INTERRUPTED)) {
            hunt->is_over = true;
            hunt->trouble = g_steal_pointer(&error);
        }
    }
    return NULL;
}

static bool write_bundle(const Hunt *hunt, Json *facts, GError **error)
{
    const HuntRequest *request = hunt->request;
    g_autofree char *path =
        request->bundle ? g_strdup(request->bundle) : bundle_choose_path(request->single->cell);
    g_autofree char *word = text_shell_word(path);

    json_set_text(facts, "bundle", path);
    json_set_format(hunt->result, "rerun", "archrig replay %s%s", word[0] == '-' ? "./" : "", word);
    json_set_bool(hunt->result, "as_expected", false); /* whatever its suite expects of a run */
    return bundle_write(path, hunt->found, hunt->result, hunt->scratch, true, error);
}

/* The finding's evidence is kept even if its bundle cannot be written. */
static bool conclude(const Hunt *hunt, GError **error)
{
    const double seconds = seconds_so_far(hunt);
    Json *facts = json_set(hunt->result, "hunt", json_object_new_object());

    json_set_bool(facts, "found", hunt->found != NULL);
    json_set_integer(facts, "schedules", (int64_t)hunt->finished);
    json_set_number(facts, "seconds", seconds);
    json_set_format(facts, "seed", "%" G_GUINT64_FORMAT, hunt->request->seed);
    json_object_object_del(hunt->result, "expected");
    json_object_object_del(hunt->result, "rerun");
    json_set_bool(hunt->result, "as_expected", !json_has_text(hunt->result, "verdict", "error"));
    const bool is_bundled = !hunt->found || write_bundle(hunt, facts, error);

    return keep_result(hunt->store, hunt->result, hunt->scratch, is_bundled ? error : NULL) &&
           is_bundled;
}

bool hunt(const HuntRequest *request, ResultsStore *store, GError **error)
{
    Hunt state = {.request = request,
                  .store = store,
                  .start_us = g_get_monotonic_time(),
                  .shown_us = g_get_monotonic_time()};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();

    for (unsigned i = 0; i < request->jobs; i++)
        g_ptr_array_add(threads, g_thread_new("hunter", search, &state));
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    progress_clear();
    if (state.trouble)
        g_propagate_error(error, state.trouble);
    const bool is_fine =
        !state.trouble && (state.result ? conclude(&state, error) : interrupt_check(error));

    for (unsigned i = 0; i < state.workers; i++) {
        g_autofree char *scratch = keep_scratch(store, i);

        files_remove_tree(scratch);
    }
    json_object_put(state.result);
    g_free(state.scratch);
    g_clear_pointer(&state.found, specimen_free);
    return is_fine;
}
