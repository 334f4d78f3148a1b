/* Tells apart the uses of a futex: glibc's mutexes, read-write locks, joins, and the rest. */
#include "diagnose/waits.h"

#include <inttypes.h>

enum {
    FUTEX_COMMAND_MASK = 0x7f,
    FUTEX_LOCK_PI = 6,
    FUTEX_LOCK_PI2 = 13,
    TID_MASK = 0x3fffffff
};
enum {
    FUTEX_PRIVATE = 128,
    FUTEX_REALTIME = 256
};
enum {
    CONTENDED = 2,
    MUTEX_OWNER_OFFSET = 8,
    LIBRARY_DEPTH = 5
};

static uint32_t read_int(const SceneThread *thread, uint64_t address)
{
    uint64_t value = 0;

    space_number(thread->process->space, address, sizeof(uint32_t), &value);
    return (uint32_t)value;
}

static bool is_inside(const SceneThread *thread, const char *part)
{
    return unwind_is_inside(thread->process->space, thread->stack, LIBRARY_DEPTH, part);
}

static void wait_on_lock(SceneThread *thread, const SystemCall *call, const char *kind,
                         uint64_t address, uint32_t owner)
{
    const bool is_private = call->arguments[1] & FUTEX_PRIVATE;
    Wait *wait = &thread->wait;
    SceneThread *holder = scene_thread(thread->process->scene, owner);

    wait->lock = space_name_address(thread->process->space, address);
    if (owner == 0) {
        wait_describe(thread, WAIT_OTHER, "for %s %s, which names no owner", kind, wait->lock);
    } else if (!holder || holder->state == 'Z') {
        wait->owner_has_exited = true;
        wait_describe(thread, WAIT_LOCK, "for %s %s, held by thread %u, which has exited", kind,
                      wait->lock, owner);
    } else if (holder == thread) {
        wait->on = thread;
        wait_describe(thread, WAIT_LOCK, "for %s %s, which it already holds", kind, wait->lock);
    } else if (holder->process != thread->process && is_private) {
        wait->owner_has_exited = true; /* in effect: its copy of the lock has no owner */
        wait_describe(thread, WAIT_LOCK, "for %s %s, which %s held when it forked", kind,
                      wait->lock, holder->label);
    } else {
        wait->on = holder;
        wait_describe(thread, WAIT_LOCK, "for %s %s, held by %s", kind, wait->lock, holder->label);
    }
}

/* With no symbols to go by: contended, not recursive past reason, owned, and in use. */
static bool looks_like_mutex(const SceneThread *thread, const SystemCall *call)
{
    const uint64_t address = call->arguments[0];
    const uint64_t users_offset = thread->process->space->arch->word_size == 8 ? 12 : 16;
    const uint32_t users = read_int(thread, address + users_offset);

    return (uint32_t)call->arguments[2] == CONTENDED && read_int(thread, address + 4) < 1024 &&
           users > 0 && users < 1024 &&
           scene_thread(thread->process->scene, read_int(thread, address + MUTEX_OWNER_OFFSET));
}

/* Waiters sleep on one of two words, 8 and 12 bytes in. A writer records its id; readers do not. */
static void wait_on_rwlock(SceneThread *thread, const SystemCall *call)
{
    const uint64_t address = call->arguments[0];
    const Space *space = thread->process->space;
    const uint64_t writer_offset = space->arch->word_size == 8 ? 24 : 28;
    const uint32_t write_locked = 2;
    const uint64_t as_second = address - 12;
    const bool is_second =
        is_inside(thread, "wrlock") && as_second % space->arch->word_size == 0 &&
        (read_int(thread, as_second) & write_locked) &&
        (space->arch->word_size == 8 || read_int(thread, as_second + writer_offset));
    const uint64_t lock = is_second ? as_second : address - 8;

    wait_on_lock(thread, call, "read-write lock", lock, read_int(thread, lock + writer_offset));
}

static const char *plain_kind(const SceneThread *thread)
{
    return is_inside(thread, "pthread_cond_") || is_inside(thread, "cnd_")
               ? "a condition variable, "
           : is_inside(thread, "sem_")         ? "a semaphore, "
           : is_inside(thread, "barrier_wait") ? "a barrier, "
           : is_inside(thread, "pthread_once") ? "a once-only initialiser, "
                                               : "";
}

void wait_on_futex(SceneThread *thread, const SystemCall *call)
{
    const uint64_t address = call->arguments[0], command = call->arguments[1] & FUTEX_COMMAND_MASK;
    const uint32_t value = read_int(thread, address), expected = (uint32_t)call->arguments[2];
    const bool is_in_mutex = is_inside(thread, "pthread_mutex_") || is_inside(thread, "mtx_");
    SceneThread *named = scene_thread(thread->process->scene, expected);
    const bool is_known = thread->process->scene->capture->reason != WIRE_CAPTURE_PEEK &&
                          space_mapping(thread->process->space, address);
    g_autofree char *name = space_name_address(thread->process->space, address);

    if (!is_known) {
        wait_describe(thread, WAIT_OTHER, "on futex %s", name);
    } else if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
               (is_in_mutex && expected > TID_MASK)) { /* these keep the owner in the word itself */
        wait_on_lock(thread, call, "mutex", address, value & TID_MASK);
    } else if ((is_in_mutex && expected == CONTENDED) || looks_like_mutex(thread, call)) {
        wait_on_lock(thread, call, "mutex", address,
                     read_int(thread, address + MUTEX_OWNER_OFFSET));
    } else if (is_inside(thread, "pthread_rwlock_")) {
        wait_on_rwlock(thread, call);
    } else if (named && named->process == thread->process && value == expected &&
               (call->arguments[1] & (FUTEX_PRIVATE | FUTEX_REALTIME)) == FUTEX_REALTIME &&
               !*plain_kind(thread)) {
        /* The kernel clears a thread's id when it exits, and wakes this kind of wait. */
        thread->wait.on = named;
        wait_describe(thread, WAIT_JOIN, "to join %s", named->label);
    } else {
        wait_describe(thread, WAIT_OTHER, "on %sfutex %s, whose value is %" PRIu32,
                      plain_kind(thread), name, value);
    }
}
