#include "guest/idle.h"

#include "base/files.h"
#include "guest/keeper.h"

#include <sys/stat.h>

/* Enough for a matrix on every core to stay warm from one run to the next. */
enum {
    MACHINES_KEPT = 16,
    MIN_KEPT_PER_MACHINE = 2,
    MAX_KEPT = 64
};

typedef struct {
    const char *name;
    struct timespec since;
} Idler;

void idle_mark(int directory, const char *name, bool is_idle)
{
    const struct timespec never[2] = {0};

    utimensat(directory, name, is_idle ? NULL : never, 0);
}

static int newest_first(const void *left, const void *right)
{
    const struct timespec *one = &((const Idler *)left)->since;
    const struct timespec *other = &((const Idler *)right)->since;

    return (int)(one->tv_sec != other->tv_sec ? other->tv_sec - one->tv_sec
                                              : other->tv_nsec - one->tv_nsec);
}

static void trim(int directory, const char *prefix, unsigned kept)
{
    g_autoptr(GPtrArray) names = keeper_list(directory, prefix);
    g_autoptr(GArray) idlers = g_array_new(FALSE, FALSE, sizeof(Idler));

    for (guint i = 0; i < names->len; i++) {
        struct stat status;

        if (fstatat(directory, names->pdata[i], &status, 0) == 0 && status.st_mtime != 0)
            g_array_append_vals(idlers, &(Idler){names->pdata[i], status.st_mtim}, 1);
    }
    g_array_sort(idlers, newest_first);
    for (guint i = kept; i < idlers->len; i++) {
        const int connection =
            keeper_ask(directory, g_array_index(idlers, Idler, i).name, KEEPER_STOP_IF_IDLE);

        if (connection >= 0)
            close(connection);
    }
}

void idle_trim(int directory, const char *key)
{
    const unsigned per_machine = MAX(g_get_num_processors(), MIN_KEPT_PER_MACHINE);

    trim(directory, key, per_machine);
    trim(directory, "", MIN(per_machine * MACHINES_KEPT, MAX_KEPT));
}
