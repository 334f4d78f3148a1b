/* What the threads of a run share. For the files of run/ only. */
#pragma once

#include "run/attempt.h"
#include "run/queue.h"
#include "run/run.h"
#include "suite/compile.h"

typedef struct {
    Image *image;
    Preparer *preparer;
    char *obstacle; /* why nothing can run on it, or NULL */
} TargetState;

/* A cell on its way through the run. */
typedef struct {
    const Cell *cell;
    TargetState *target;
    char *program;
    GError *problem; /* from compiling it */
} Work;

typedef struct {
    const RunOptions *options;
    ResultsStore *store;
    Compiler *compiler;
    Queue *queue;

    GMutex lock; /* for all below */
    unsigned total, done, unexpected;
    GPtrArray *running;        /* of Work */
    GHashTable *boot_failures; /* machine keys to the messages of those that failed twice */
    bool is_stopping;          /* by --fail-fast */
    GError *fatal;
} Run;

/* One slot: takes work from the queue until there is none. A thread function. */
void *slot_work(void *run);
