/* Calls to libvirt that can be given up on. */
#include "farm/libvirt/remote.h"

enum {
    LOOK_INTERVAL_US = 100 * 1000
};

typedef struct {
    Call call;
    GAsyncQueue *done;
    GError *error;
} Pending;

bool remote_fail(GError **error, const char *action, ...)
{
    g_autofree char *cause = g_strdup(virGetLastErrorMessage());
    va_list arguments;

    va_start(arguments, action);
    g_autofree char *text = g_strdup_vprintf(action, arguments);

    va_end(arguments);
    return fail(error, ERROR_HARNESS, "cannot %s: %s", text,
                g_strchomp(g_strdelimit(cause, "\r\n", ' ')));
}

static void pending_clear(void *data)
{
    Pending *pending = data;

    g_async_queue_unref(pending->done);
    g_clear_error(&pending->error);
}

static void *make_call(void *data)
{
    Pending *pending = data;

    pending->call.make(pending->call.subject, &pending->error);
    g_atomic_rc_box_release_full(pending->call.subject, pending->call.clear_subject);
    g_async_queue_push(pending->done, pending);
    g_atomic_rc_box_release_full(pending, pending_clear);
    return NULL;
}

static bool check_not_lost(Remote *remote, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&remote->lock);

    return !remote->loss || fail(error, ERROR_HARNESS, "%s", remote->loss);
}

/* Counts its own turns and not the clock, so that time in which archrig was suspended is
 * left out. */
static bool await_call(Remote *remote, Pending *pending, GError **error)
{
    for (unsigned turn = 0; turn < pending->call.patience * (G_USEC_PER_SEC / LOOK_INTERVAL_US);
         turn++) {
        if (g_async_queue_timeout_pop(pending->done, LOOK_INTERVAL_US))
            return true;
        if (!remote->carry_on(error) || !check_not_lost(remote, error))
            return false;
    }
    return fail(error, ERROR_HARNESS, "no answer within %u s", pending->call.patience);
}

bool remote_call(Remote *remote, const Call *call, bool *is_abandoned, GError **error)
{
    if (!check_not_lost(remote, error))
        return false;
    Pending *pending = g_atomic_rc_box_new0(Pending);

    *pending = (Pending){*call, g_async_queue_new(), NULL};
    g_atomic_rc_box_acquire(call->subject);
    g_thread_unref(g_thread_new("libvirt-call", make_call, g_atomic_rc_box_acquire(pending)));
    const bool has_ended = await_call(remote, pending, error);
    const bool is_fine = has_ended && !pending->error;

    if (is_abandoned)
        *is_abandoned |= !has_ended;
    if (has_ended && !is_fine)
        g_propagate_error(error, g_steal_pointer(&pending->error));
    g_atomic_rc_box_release_full(pending, pending_clear);
    return is_fine;
}

void remote_begin_slow(Remote *remote)
{
    g_async_queue_pop(remote->turns);
}

void remote_end_slow(Remote *remote)
{
    g_async_queue_push(remote->turns, remote);
}
