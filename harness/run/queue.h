/* Hands out work so that each slot stays on one guest for as long as it can, and takes back what
 * a host could not do. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Threads can share one. Work is in groups, each of which one guest can serve. */
typedef struct Queue Queue;

Queue *queue_new(void);
void queue_free(Queue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Queue, queue_free)

/* Within the group of that name, work goes out in the order that it came. `cost` is its expected
 * seconds. */
void queue_add(Queue *queue, const char *name, void *work, double cost);

/* A slot, as the queue sees it. */
typedef struct {
    /* Is asked about a group's first work, with the queue locked. NULL accepts all. */
    bool (*accepts)(const void *work, void *data);
    void *data;
    void *group; /* its place in the queue; NULL at first */
} Taker;

/* Returns NULL if there is no work for it now. With `waits`, only once none can come back. */
void *queue_take(Queue *queue, Taker *taker, bool waits);

/* Follows each queue_take() that gave work, and any queue_add() that puts that work back. */
void queue_done(Queue *queue);

/* The taker gives up its place. */
void queue_leave(Queue *queue, Taker *taker);
