/* From evidence to a diagnosis: the JSON object that docs/results.md describes. */
#pragma once

#include "base/json.h"
#include "diagnose/scene.h"

/* How a job's output came, in the time that its limit counts. */
typedef struct {
    double seconds;      /* when it was captured */
    double wall_seconds; /* the same by the clock, which is what paces a job that sleeps */
    double last_output_seconds, longest_silence_seconds;
    uint64_t output_bytes;
    uint64_t points, planned; /* of TAP */
    bool is_filling_buffer;   /* its unflushed output has grown of late */
} Pace;

/* With a `directory`, a core file is kept there. NULL if the scene has no live thread. */
Json *diagnose_scene(const Scene *scene, const Pace *pace, const char *directory);

/* A diagnosis that has only these words, where there is no more evidence. */
Json *diagnose_plainly(const char *kind, const char *summary);

/* Adds a sentence to its "notes". */
void diagnose_add_note(Json *diagnosis, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Where a running job is, in a line: "running in f (a.c:3)". */
char *diagnose_position(const Scene *scene);

/* The "threads" of a diagnosis; `culprit` comes first, and may be NULL. */
Json *diagnose_threads(const Scene *scene, const SceneThread *culprit);

/* A guest's processors, seen from outside. */
typedef struct {
    const Target *target;
    const char *vmlinux;
    unsigned cpus;
    char *(*monitor)(void *data, unsigned cpu, const char *command); /* NULL on failure */
    void *data;
} KernelView;

/* For a panic, which `console` then shows, or for an agent that has been silent so long.
 * Returns NULL if QEMU does not answer and there was no panic. */
Json *diagnose_kernel(const KernelView *view, const char *console, double silent_seconds);
