/* What the threads of a run share. For the files of run/ only. */
#pragma once

#include "results/tally.h"
#include "run/attempt.h"
#include "run/queue.h"
#include "run/run.h"
#include "suite/compile.h"

typedef struct {
    Image *image;
    Preparer *preparer;
    char *obstacle; /* why nothing can run on it, or NULL */
} TargetState;

/* A cell on its way through the run, which may take it from one host to another. */
typedef struct {
    const Cell *cell;
    TargetState *target;
    char *program;
    GError *problem; /* from compiling it */
    double cost;     /* seconds that it is expected to take */

    Tally tally;
    unsigned losses;    /* attempts that ended with their host */
    char *machine_key;  /* once its machine has failed to boot somewhere */
    char *boot_failure; /* and why */
} Work;

typedef struct {
    const RunOptions *options;
    const GPtrArray *targets;
    ResultsStore *store;
    Compiler *compiler;
    Queue *queue;

    GMutex lock; /* for all below, and for the stations */
    unsigned total, done, unexpected;
    GPtrArray *running; /* of Work */
    bool is_stopping;   /* by --fail-fast */
    GError *fatal;
} Run;

/* A host's part in a run. */
typedef struct {
    Run *run;
    const Host *host;
    GHashTable *targets;       /* the names of those that it can run */
    GHashTable *boot_failures; /* machine keys to the messages of those that failed twice */
    bool is_lost;
} Station;

/* Runs the queue's work on all hosts, and ends what none of them could do as errors. */
void stations_work(Run *run);

/* The `accepts` of a Taker. */
bool station_accepts(const void *work, void *station);

/* After trouble with a guest: whether the host is to blame. That is said once. */
bool station_check_lost(Station *station);

void station_note_boot_failure(Station *station, const char *key, const char *message);

/* NULL unless that machine has failed to boot there. */
const char *station_boot_failure(Station *station, const char *key);

void work_enqueue(Work *work, Queue *queue);

/* One slot: takes work from the queue until there is none for it. With no station, it takes all. */
void slot_work(Run *run, Station *station);
