/* A capture made sense of: each process's address space, and each thread's stack and wait. */
#pragma once

#include "diagnose/capture.h"
#include "diagnose/frames.h"

typedef struct Scene Scene;
typedef struct SceneThread SceneThread;

typedef struct {
    Scene *scene;
    const CapturedProcess *captured;
    uint32_t pid, parent;
    Space *space;
    GPtrArray *threads;

    const Sample *sample; /* whose stack hides the final memory, while it is being unwound */
    struct {
        uint64_t address, size;
        uint8_t bytes[4096];
    } last_read;
} SceneProcess;

typedef enum {
    WAIT_NONE, /* running, or gone */
    WAIT_SLEEP,
    WAIT_LOCK,
    WAIT_JOIN,
    WAIT_CHILD,
    WAIT_OTHER,
} WaitKind;

typedef struct {
    WaitKind kind;
    char *call; /* the system call's name, or NULL */
    bool is_timed, is_for_events;
    char *text;      /* what follows "waits": "for mutex a, held by thread 3 (b)" */
    char *lock;      /* the lock's name */
    SceneThread *on; /* who could end it; `text` ends with that one's label */
    bool owner_has_exited;
} Wait;

struct SceneThread {
    SceneProcess *process;
    const CapturedThread *captured;
    uint32_t tid;
    char *name;
    char *label; /* "thread 3 (worker)" or "process 2 (main)" */
    char state;  /* as in /proc */
    uint64_t sleeps;
    GArray *stack;       /* of Activation; empty if it has none */
    bool has_lost_calls; /* a few of the newest */
    Wait wait;
};

struct Scene {
    const Capture *capture;
    const Target *target;
    Codebase *codebase;
    GPtrArray *processes, *threads;
    GHashTable *threads_by_id;
};

/* NULL if the target's processor has no table. */
Scene *scene_new(const Capture *capture, const CodeSource *source);
void scene_free(Scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

/* Each may return NULL. */
SceneThread *scene_thread(const Scene *scene, uint32_t tid);
SceneThread *scene_main_thread(const SceneProcess *process);
SceneProcess *scene_main_process(const Scene *scene);

/* The stack at the time of the sample; NULL if it has no registers. */
GArray *scene_unwind_sample(SceneProcess *process, const Sample *sample);

/* See frames_blame(). */
Frame scene_blame(const SceneThread *thread);

/* A number in a copy of the thread's stat file, counted as in proc(5); or 0. */
int64_t scene_stat_field(const SceneThread *thread, const char *fact, unsigned number);

/* The text after "NAME:" in the thread's status file, or "". */
const char *scene_status(const SceneThread *thread, const char *name);
