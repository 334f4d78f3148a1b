#include "run/queue.h"

typedef struct {
    GQueue waiting;
    unsigned slots; /* that are working on it */
} Group;

struct Queue {
    GMutex lock;
    GPtrArray *groups;
    GHashTable *by_name;
};

static void group_free(void *data)
{
    g_queue_clear(&((Group *)data)->waiting);
    g_free(data);
}

Queue *queue_new(void)
{
    Queue *queue = g_new0(Queue, 1);

    queue->groups = g_ptr_array_new_with_free_func(group_free);
    queue->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return queue;
}

void queue_free(Queue *queue)
{
    g_hash_table_unref(queue->by_name);
    g_ptr_array_unref(queue->groups);
    g_free(queue);
}

void queue_add(Queue *queue, const char *name, void *work)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    Group *group = g_hash_table_lookup(queue->by_name, name);

    if (!group) {
        g_ptr_array_add(queue->groups, group = g_new0(Group, 1));
        g_hash_table_insert(queue->by_name, g_strdup(name), group);
    }
    g_queue_push_tail(&group->waiting, work);
}

/* Joining others costs a boot that a group of its own would have cost anyway. */
static Group *neediest_group(const Queue *queue)
{
    Group *neediest = NULL;
    double most = 0;

    for (guint i = 0; i < queue->groups->len; i++) {
        Group *group = queue->groups->pdata[i];
        const double need = group->slots == 0 && group->waiting.length > 0
                                ? (double)G_MAXUINT + group->waiting.length
                                : (double)group->waiting.length / (group->slots + 1);

        if (need > most) {
            most = need;
            neediest = group;
        }
    }
    return neediest;
}

void *queue_take(Queue *queue, void **place)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    Group *group = *place;

    if (!group || group->waiting.length == 0) {
        if (group)
            group->slots--;
        if (!(*place = group = neediest_group(queue)))
            return NULL;
        group->slots++;
    }
    return g_queue_pop_head(&group->waiting);
}
