/* The diagnoses that a scene can lead to. Each fills in the JSON object of docs/results.md. */
#pragma once

#include "diagnose/diagnose.h"
#include "diagnose/scene.h"

/* Sets the kind, the culprit with its place, and the summary. `blamed` may be NULL. */
void finding_set(Json *diagnosis, const char *kind, const SceneThread *thread, const Frame *blamed,
                 const char *format, ...) G_GNUC_PRINTF(5, 6);

/* " in FUNCTION (FILE:LINE)", or "" for a thread with no stack. */
char *finding_where(const Frame *frame);

/* The thread that the samples show running most, if the job was running in enough of them. */
SceneThread *spin_busiest_thread(const Scene *scene);
bool spin_is_busy(const SceneThread *thread);

/* Adds the loop's evidence as "spin", and returns the frame that holds it. */
Frame spin_locate(SceneThread *thread, Json *diagnosis);
void spin_diagnose(SceneThread *thread, const Pace *pace, Json *diagnosis);

/* A thread on a cycle of untimed waits with a lock in it, or one whose lock has no live owner. */
SceneThread *blocked_find_deadlock(const Scene *scene);
void blocked_diagnose_deadlock(SceneThread *thread, Json *diagnosis);

/* The thread at the end of the chain of waits that starts at the main thread. */
SceneThread *blocked_find_culprit(const Scene *scene);
void blocked_diagnose(SceneThread *thread, const Pace *pace, Json *diagnosis);

/* Seconds until the job's next timer of that kind fires, or a negative number. */
double progress_next_timer(const Scene *scene, bool only_signals);
bool progress_is_writing(const Pace *pace);
void progress_diagnose(SceneThread *thread, const Frame *blamed, const Pace *pace, Json *diagnosis);

/* The thread that got the fatal signal, or NULL. */
SceneThread *crash_find_thread(const Scene *scene);

/* The instruction that the thread is to be shown at, given its program counter. */
uint64_t crash_correct_pc(const SceneThread *thread, uint64_t pc);
void crash_diagnose(SceneThread *thread, Json *diagnosis);
