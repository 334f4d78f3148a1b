#include "run/queue.h"

typedef struct {
    void *work;
    double cost;
} Item;

typedef struct {
    GQueue waiting;
    double cost;    /* of all that */
    unsigned slots; /* that are working on it */
} Group;

struct Queue {
    GMutex lock;
    GCond changed;
    GPtrArray *groups;
    GHashTable *by_name;
    unsigned taken; /* and not done */
};

static void group_free(void *data)
{
    g_queue_clear_full(&((Group *)data)->waiting, g_free);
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

void queue_add(Queue *queue, const char *name, void *work, double cost)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    Group *group = g_hash_table_lookup(queue->by_name, name);

    if (!group) {
        g_ptr_array_add(queue->groups, group = g_new0(Group, 1));
        g_hash_table_insert(queue->by_name, g_strdup(name), group);
    }
    g_queue_push_tail(&group->waiting, g_memdup2(&(Item){work, cost}, sizeof(Item)));
    group->cost += cost;
    g_cond_broadcast(&queue->changed);
}

static bool has_work_for(const Group *group, const Taker *taker)
{
    const Item *first = group && group->waiting.head ? group->waiting.head->data : NULL;

    return first && (!taker->accepts || taker->accepts(first->work, taker->data));
}

/* Joining others costs a boot that a group of its own would have cost anyway. */
static bool is_needier(const Group *group, const Group *other)
{
    if ((group->slots == 0) != (other->slots == 0))
        return group->slots == 0;
    return group->cost / (group->slots + 1) > other->cost / (other->slots + 1);
}

static void move_to(Taker *taker, Group *group)
{
    if (taker->group)
        ((Group *)taker->group)->slots--;
    if ((taker->group = group))
        group->slots++;
}

static bool find_group(const Queue *queue, Taker *taker)
{
    Group *neediest = NULL;

    if (has_work_for(taker->group, taker))
        return true;
    for (guint i = 0; i < queue->groups->len; i++) {
        Group *group = queue->groups->pdata[i];

        if ((!neediest || is_needier(group, neediest)) && has_work_for(group, taker))
            neediest = group;
    }
    move_to(taker, neediest);
    return neediest != NULL;
}

void *queue_take(Queue *queue, Taker *taker, bool waits)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

    while (!find_group(queue, taker)) {
        if (!waits || queue->taken == 0)
            return NULL;
        g_cond_wait(&queue->changed, &queue->lock);
    }
    Group *group = taker->group;
    g_autofree Item *item = g_queue_pop_head(&group->waiting);

    group->cost -= item->cost;
    queue->taken++;
    return item->work;
}

void queue_done(Queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

    if (--queue->taken == 0)
        g_cond_broadcast(&queue->changed);
}

void queue_leave(Queue *queue, Taker *taker)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

    move_to(taker, NULL);
}
