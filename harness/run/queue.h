/* Hands out work so that each slot stays on one guest for as long as it can. */
#pragma once

#include <glib.h>

/* Threads can share one. Work is in groups, each of which one guest can serve. */
typedef struct Queue Queue;

Queue *queue_new(void);
void queue_free(Queue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Queue, queue_free)

void queue_add(Queue *queue, const char *group, void *work);

/* `*group` is the slot's place in the queue, NULL at first. Returns NULL when no work is left. */
void *queue_take(Queue *queue, void **group);
