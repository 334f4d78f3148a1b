/* The module's entry: connecting to a host, and what is asked of the host as a whole. */
#include "farm/libvirt/remote.h"

#include "farm/libvirt/domain.h"
#include "farm/libvirt/domain_xml.h"
#include "farm/libvirt/storage.h"

enum {
    CONNECT_PATIENCE = 30,
    PING_PATIENCE = 30,
    PROBE_PATIENCE = 300, /* a new daemon starts each of its emulators to learn what it can do */
    KEEPALIVE_INTERVAL = 4,
    KEEPALIVE_COUNT = 4,

    /* With five calls outstanding, a daemon reads nothing more from its client: no stream's data,
     * and no keepalive. */
    SLOW_CALLS = 3
};

/* Closing waits for the host's answer, so some connections are kept until our exit ends them. */
static void leave_open(virConnect *libvirt)
{
    static GMutex lock;
    static GSList *kept;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    kept = g_slist_prepend(kept, libvirt);
}

static void remote_clear(void *data)
{
    Remote *remote = data;

    if (remote->libvirt && !remote->loss && remote->carry_on(NULL))
        virConnectClose(remote->libvirt);
    else if (remote->libvirt)
        leave_open(remote->libvirt);
    g_async_queue_unref(remote->turns);
    g_free(remote->connection.description);
    g_free(remote->uri);
    g_free(remote->name);
    g_free(remote->loss);
}

void remote_unref(Remote *remote)
{
    g_atomic_rc_box_release_full(remote, remote_clear);
}

static bool ping(void *subject, GError **error)
{
    const Remote *remote = subject;
    unsigned long version;

    return virConnectGetLibVersion(remote->libvirt, &version) == 0 ||
           remote_fail(error, "reach it");
}

static bool check_alive(Connection *connection, GError **error)
{
    Remote *remote = (Remote *)connection;
    g_autoptr(GError) trouble = NULL;

    if (remote_call(remote, &(Call){ping, remote, remote_clear, PING_PATIENCE}, NULL, &trouble))
        return true;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&remote->lock);

    if (!remote->loss)
        remote->loss = g_strdup(trouble->message);
    g_propagate_error(error, g_steal_pointer(&trouble));
    return false;
}

/* A question to the host, with its answer. */
typedef struct {
    Remote *remote;
    const Target *target;
    unsigned removed;
} Question;

static void question_clear(void *question)
{
    remote_unref(((Question *)question)->remote);
}

static bool ask(Connection *connection, bool (*make)(void *, GError **), const Target *target,
                unsigned *removed, GError **error)
{
    Question *question = g_atomic_rc_box_new0(Question);

    *question = (Question){g_atomic_rc_box_acquire((Remote *)connection), target, 0};
    const bool is_fine = remote_call(
        question->remote, &(Call){make, question, question_clear, PROBE_PATIENCE}, NULL, error);

    if (is_fine && removed)
        *removed = question->removed;
    g_atomic_rc_box_release_full(question, question_clear);
    return is_fine;
}

static bool probe_target(void *subject, GError **error)
{
    const Question *question = subject;
    const TargetQemu *qemu = &question->target->qemu;
    g_autofree char *machine = domain_machine_type(question->target);
    g_autofree char *capabilities = virConnectGetDomainCapabilities(
        question->remote->libvirt, NULL, domain_architecture(question->target), machine, "qemu", 0);

    return capabilities || remote_fail(error, "use %s there (its package is %s)", qemu->program,
                                       qemu->package ? qemu->package : "QEMU's");
}

static bool check_target(Connection *connection, const Target *target, GError **error)
{
    return ask(connection, probe_target, target, NULL, error);
}

static bool remove_images(void *subject, GError **error)
{
    Question *question = subject;

    return storage_prune(question->remote, &question->removed, error);
}

static bool prune(Connection *connection, unsigned *removed, GError **error)
{
    return ask(connection, remove_images, NULL, removed, error);
}

static void close_connection(Connection *connection)
{
    remote_unref((Remote *)connection);
}

static bool connect_to(void *subject, GError **error)
{
    Remote *remote = subject;
    unsigned long version = 0;
    virNodeInfo node;

    if (!(remote->libvirt = virConnectOpen(remote->uri)) ||
        virConnectSetKeepAlive(remote->libvirt, KEEPALIVE_INTERVAL, KEEPALIVE_COUNT) < 0 ||
        virConnectGetLibVersion(remote->libvirt, &version) != 0 ||
        virNodeGetInfo(remote->libvirt, &node) != 0)
        return remote_fail(error, "connect");
    remote->connection.cores = MAX(node.cpus, 1);
    remote->connection.description =
        g_strdup_printf("libvirt %lu.%lu.%lu, %u cores, %lu MB", version / 1000000,
                        version / 1000 % 1000, version % 1000, node.cpus, node.memory / 1024);
    return true;
}

static void ignore_error(void *data, virError *error)
{
    (void)data, (void)error;
}

/* Keepalives need it. */
static void *run_events(void *unused)
{
    while (virEventRunDefaultImpl() == 0)
        continue;
    return unused;
}

static void *start_libvirt(void *unused)
{
    virInitialize();
    virSetErrorFunc(NULL, ignore_error);
    virEventRegisterDefaultImpl();
    g_thread_unref(g_thread_new("libvirt-events", run_events, NULL));
    return unused;
}

static Connection *open_connection(const char *uri, const char *name,
                                   bool (*carry_on)(GError **error), GError **error)
{
    static GOnce started = G_ONCE_INIT;
    Remote *remote = g_atomic_rc_box_new0(Remote);

    g_once(&started, start_libvirt, NULL);
    *remote = (Remote){.connection = {.backend = domain_backend,
                                      .check_target = check_target,
                                      .check_alive = check_alive,
                                      .prune = prune,
                                      .close = close_connection},
                       .uri = g_strdup(uri),
                       .name = g_strdup(name),
                       .carry_on = carry_on,
                       .turns = g_async_queue_new()};
    remote->connection.backend.host = remote->name;
    for (unsigned i = 0; i < SLOW_CALLS; i++)
        remote_end_slow(remote);
    if (remote_call(remote, &(Call){connect_to, remote, remote_clear, CONNECT_PATIENCE}, NULL,
                    error))
        return &remote->connection;
    remote_unref(remote);
    return NULL;
}

__attribute__((visibility("default")))
const FarmModule archrig_farm_module = {ARCHRIG_VERSION, open_connection};
