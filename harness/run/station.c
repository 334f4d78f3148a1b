/* The hosts of a run: what each can do, and what becomes of one that fails. */
#include "run/state.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"

static void give_up(Station *station, const char *why)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&station->run->lock);

    if (!station->is_lost && !interrupt_signal())
        progress_say("going on without %s: %s", station->host->name, why);
    station->is_lost = true;
}

bool station_check_lost(Station *station)
{
    Connection *connection = station->host->connection;
    g_autoptr(GError) error = NULL;

    if (!connection || connection->check_alive(connection, &error))
        return false;
    give_up(station, error->message);
    return true;
}

void station_note_boot_failure(Station *station, const char *key, const char *message)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&station->run->lock);

    if (g_hash_table_contains(station->boot_failures, key))
        return;
    g_hash_table_insert(station->boot_failures, g_strdup(key), g_strdup(message));
    if (station->run->options->farm->len > 1) /* or every result says it */
        progress_say("%s is given no more jobs for one kind of guest: %.*s", station->host->name,
                     (int)strcspn(message, "\n"), message);
}

const char *station_boot_failure(Station *station, const char *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&station->run->lock);

    return g_hash_table_lookup(station->boot_failures, key);
}

bool station_accepts(const void *first, void *data)
{
    const Work *work = first;
    Station *station = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&station->run->lock);

    return !station->is_lost && g_hash_table_contains(station->targets, work->cell->target->name) &&
           !(work->machine_key && g_hash_table_contains(station->boot_failures, work->machine_key));
}

static void find_targets(Station *station)
{
    const GPtrArray *targets = station->run->targets;
    Connection *connection = station->host->connection;
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    g_autoptr(GError) first_error = NULL;

    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];

        if (!host_is_for(station->host, target))
            continue;
        if (!connection ||
            connection->check_target(connection, target, first_error ? NULL : &first_error))
            g_hash_table_add(station->targets, target->name);
        else if (station_check_lost(station) || interrupt_signal())
            return;
        else
            g_ptr_array_add(lacking, target->name);
    }
    g_autofree char *names = text_join(lacking);

    if (first_error)
        progress_say("%s cannot run %s: %s", station->host->name, names, first_error->message);
}

static void *slot_thread(void *data)
{
    Station *station = data;

    slot_work(station->run, station);
    return NULL;
}

static void join(void *thread)
{
    g_thread_join(thread);
}

static void run_slots(Station *station)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(join);

    for (unsigned i = 0; i < MIN(station->host->slots, station->run->total); i++)
        g_ptr_array_add(threads, g_thread_new("slot", slot_thread, station));
}

static void run_station(void *host, void *run)
{
    g_autoptr(GHashTable) targets = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) boot_failures =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Station station = {run, host, targets, boot_failures, false};

    if (station.host->failure) {
        give_up(&station, station.host->failure->message);
        return;
    }
    find_targets(&station);
    run_slots(&station);
}

void stations_work(Run *run)
{
    const Farm *farm = run->options->farm;
    GThreadPool *pool = g_thread_pool_new(run_station, run, -1, FALSE, NULL);

    for (guint i = 0; i < farm->len; i++)
        g_thread_pool_push(pool, farm->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    slot_work(run, NULL);
}
