/* One libvirt host. For the files of this folder only. */
#pragma once

#include "farm/connection.h"

#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virStream, virStreamFree)

/* Counted with g_atomic_rc_box, since a call that was given up on may outlive the run. */
typedef struct {
    Connection connection;
    char *uri, *name;
    bool (*carry_on)(GError **error);
    virConnect *libvirt;
    GAsyncQueue *turns; /* for slow calls */
    GMutex storage_lock;

    GMutex lock;
    char *loss; /* why it is lost, or NULL */
} Remote;

void remote_unref(Remote *remote);

/* Says "cannot ACTION: " and what libvirt last told this thread. */
bool remote_fail(GError **error, const char *action, ...) G_GNUC_PRINTF(2, 3);

/* libvirt's calls have no time limit and cannot be interrupted, so each is made by a thread that
 * can be left behind. The subject is a g_atomic_rc_box, which that thread keeps alive. */
typedef struct {
    bool (*make)(void *subject, GError **error);
    void *subject;
    GDestroyNotify clear_subject;
    unsigned patience; /* in seconds */
} Call;

/* After `*is_abandoned`, the call may still be writing to its subject. That pointer may be NULL. */
bool remote_call(Remote *remote, const Call *call, bool *is_abandoned, GError **error);

/* Around a call that takes the daemon long. */
void remote_begin_slow(Remote *remote);
void remote_end_slow(Remote *remote);
