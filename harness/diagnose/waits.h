/* What each sleeping thread waits for, from its system call and the memory that it names. */
#pragma once

#include "diagnose/scene.h"

void waits_decode(Scene *scene);
void wait_clear(Wait *wait);

/* The rest is for the files that implement this header. */
enum {
    CALL_ARGUMENTS = 6
};

typedef struct {
    const char *name;
    uint64_t arguments[CALL_ARGUMENTS];
} SystemCall;

void wait_describe(SceneThread *thread, WaitKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

void wait_on_futex(SceneThread *thread, const SystemCall *call);
void wait_on_descriptor(SceneThread *thread, const SystemCall *call);
void wait_on_poll(SceneThread *thread, const SystemCall *call);
void wait_on_select(SceneThread *thread, const SystemCall *call);
void wait_on_epoll(SceneThread *thread, const SystemCall *call);
void wait_on_file_lock(SceneThread *thread, const SystemCall *call);

/* Such as "an empty pipe (descriptor 3)". Sets `peer` if a process holds the other end. */
char *wait_name_descriptor(SceneProcess *process, uint32_t number, bool is_writing,
                           SceneProcess **peer);
void wait_describe_with_peer(SceneThread *thread, const char *what, SceneProcess *peer);

/* The link text of a descriptor, such as "pipe:[412]", or NULL. The caller frees it. */
char *wait_descriptor_link(const SceneProcess *process, uint32_t number);
