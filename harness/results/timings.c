#include "results/timings.h"

#include "results/cell.h"
#include "results/source.h"
#include "results/store.h"

static const double UNKNOWN_SECONDS = 1, OVERHEAD_SECONDS = 0.01;

static void add_run(Timings *timings, const char *path)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Json) run = source_read(path, pool, NULL);
    const Json *list = json_get(run, "results");

    for (size_t i = 0; i < json_length(list); i++) {
        const double seconds = json_get_number(json_at(list, i), "seconds");

        if (seconds > 0)
            g_hash_table_insert(timings, cell_key_of(json_at(list, i)),
                                g_memdup2(&seconds, sizeof seconds));
    }
}

Timings *timings_load(const char *const *paths)
{
    Timings *timings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (; paths && *paths; paths++)
        add_run(timings, *paths);
    add_run(timings, RESULTS_LATEST);
    return timings;
}

double timings_guess(Timings *timings, const char *name, const char *target)
{
    g_autofree char *key = cell_key(name, target);
    const double *seconds = timings ? g_hash_table_lookup(timings, key) : NULL;

    return seconds ? *seconds + OVERHEAD_SECONDS : UNKNOWN_SECONDS;
}
