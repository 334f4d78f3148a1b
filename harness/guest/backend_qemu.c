#include "guest/backend_qemu.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/places.h"
#include "guest/keeper.h"
#include "guest/qemu_command.h"
#include "guest/qmp.h"
#include "guest/still_clock.h"
#include "guest/tail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    WARM_PATIENCE_MS = 2000,
    START_PATIENCE_MS = 60000,
    CONSOLE_READ_LIMIT = 256 << 10
};

typedef struct {
    Guest guest;
    int lease, channel, monitor, console;
    pid_t qemu;
    off_t console_offset;
    bool is_greeted;
    Tail *tail;               /* if it is sealed */
    GHashTable *thread_waits; /* QEMU's thread ids to nanoseconds, at the last look */
    int64_t starved_ns;
} QemuGuest;

static QemuGuest *take_lease(int connection, int patience_ms, KeeperReply *reply)
{
    g_auto(Descriptor) lease = connection;
    int handed[KEEPER_DESCRIPTORS];

    if (!keeper_hear(lease, patience_ms, reply, handed))
        return NULL;
    QemuGuest *guest = g_new(QemuGuest, 1);

    *guest = (QemuGuest){.lease = g_steal_fd(&lease),
                         .channel = handed[0],
                         .monitor = handed[1],
                         .console = handed[2],
                         .qemu = reply->qemu};
    channel_init(&guest->guest.channel, guest->channel);
    return guest;
}

static QemuGuest *find_warm(const char *key)
{
    g_auto(Descriptor) directory = places_open_runtime(false, NULL);
    g_autoptr(GPtrArray) names = keeper_list(directory, key);

    for (guint i = 0; i < names->len; i++) {
        KeeperReply reply;
        QemuGuest *guest = take_lease(keeper_ask(directory, names->pdata[i], KEEPER_LEASE),
                                      WARM_PATIENCE_MS, &reply);

        if (guest) {
            guest->guest.is_warm = true;
            return guest;
        }
    }
    return NULL;
}

static QemuGuest *boot(const Machine *machine, const char *program, const char *key, GError **error)
{
    g_auto(Descriptor) directory = machine->is_sealed || image_ensure(machine->image, error)
                                       ? places_open_runtime(true, error)
                                       : -1;
    g_autoptr(Tail) tail = directory >= 0 && machine->is_sealed ? tail_new(error) : NULL;

    if (directory < 0 || (machine->is_sealed && !tail))
        return NULL;
    if (tail && !still_clock_setting()) {
        fail_errno(error, ERROR_HARNESS, "stop QEMU's time of day");
        return NULL;
    }
    g_auto(GStrv) command = qemu_command(machine, program, tail ? tail_path(tail) : NULL);
    g_autofree char *description =
        g_strdup_printf("%s\t%s", machine->target->name, machine->project ? machine->project : "");
    const int lease = keeper_start(key, description, (const char *const *)command, error);
    KeeperReply reply = {.description = "it did not answer"};
    QemuGuest *guest = lease >= 0 ? take_lease(lease, START_PATIENCE_MS, &reply) : NULL;

    if (lease >= 0 && !guest)
        fail(error, ERROR_HARNESS, "the keeper of a %s guest did not start in %s: %s",
             machine->target->name, places_runtime(), reply.description);
    if (guest && tail) {
        channel_init(&guest->guest.channel, tail_start(tail, guest->channel));
        guest->tail = g_steal_pointer(&tail);
    }
    return guest;
}

/* A guest of another QEMU or archrig, say after an upgrade, is another machine. */
static char *local_key(const Machine *machine, const char *program)
{
    g_autoptr(Hasher) hasher = hasher_new();
    g_autofree char *key = machine_key(machine);
    struct stat status = {0};

    stat(program, &status);
    hasher_add_string(hasher, key);
    hasher_add_string(hasher, ARCHRIG_VERSION);
    hasher_add_string(hasher, program);
    hasher_add(hasher, &status.st_ctime, sizeof status.st_ctime);
    return hasher_name(hasher);
}

static Guest *qemu_lease(Backend *backend, const Machine *machine, bool fresh, GError **error)
{
    g_autofree char *program = g_find_program_in_path(machine->target->qemu.program);

    (void)backend;
    if (!program) {
        target_check_qemu(machine->target, error);
        return NULL;
    }
    g_autofree char *key = local_key(machine, program);
    QemuGuest *guest = fresh || machine->is_sealed ? NULL : find_warm(key);

    return (Guest *)(guest ? guest : boot(machine, program, key, error));
}

static void qemu_release(Guest *leased, bool reusable)
{
    QemuGuest *guest = (QemuGuest *)leased;

    if (guest->tail)
        tail_free(guest->tail);
    else if (reusable)
        send(guest->lease, &(char){KEEPER_RELEASE}, 1, MSG_NOSIGNAL);
    close(guest->lease);
    close(guest->channel);
    close(guest->monitor);
    close(guest->console);
    g_clear_pointer(&guest->thread_waits, g_hash_table_unref);
    g_free(guest);
}

static void qemu_read_console(Guest *leased, GString *text)
{
    QemuGuest *guest = (QemuGuest *)leased;
    struct stat status;

    if (fstat(guest->console, &status) != 0 || status.st_size <= guest->console_offset)
        return;
    const off_t start = MAX(guest->console_offset, status.st_size - CONSOLE_READ_LIMIT);
    const size_t known = text->len, wanted = (size_t)(status.st_size - start);

    g_string_set_size(text, known + wanted);
    const ssize_t got = pread(guest->console, text->str + known, wanted, start);

    g_string_truncate(text, known + (size_t)MAX(got, 0));
    guest->console_offset = status.st_size;
    if (status.st_size > CONSOLE_READ_LIMIT) /* the console is a file in memory */
        fallocate(guest->console, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, status.st_size);
}

static char *qemu_monitor(Guest *leased, unsigned cpu, const char *command, GError **error)
{
    QemuGuest *guest = (QemuGuest *)leased;
    Json *arguments = json_object_new_object();

    /* QEMU refuses this if the keeper has said it already, which is as good. */
    if (!guest->is_greeted)
        json_object_put(qmp_execute(guest->monitor, "qmp_capabilities", NULL, NULL));
    guest->is_greeted = true;
    json_set_text(arguments, "command-line", command);
    json_set_integer(arguments, "cpu-index", cpu);
    g_autoptr(Json) reply = qmp_execute(guest->monitor, "human-monitor-command", arguments, error);

    return reply ? g_strdup(json_object_get_string(reply)) : NULL;
}

/* Each interval counts the thread that waited longest in it, since any can hold up the others. */
static int64_t qemu_starved_us(Guest *leased)
{
    QemuGuest *guest = (QemuGuest *)leased;
    g_autofree char *directory = g_strdup_printf("/proc/%d/task", guest->qemu);
    g_autoptr(GDir) threads = g_dir_open(directory, 0, NULL);
    g_autoptr(GHashTable) before = guest->thread_waits;
    int64_t longest_ns = 0;

    guest->thread_waits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(directory, tid, "schedstat", NULL);
        g_autofree char *line = NULL;

        if (!g_file_get_contents(path, &line, NULL, NULL) || !strchr(line, ' '))
            continue;
        const int64_t waited_ns = strtoll(strchr(line, ' '), NULL, 10);
        const int64_t *earlier_ns = before ? g_hash_table_lookup(before, tid) : NULL;

        longest_ns = MAX(longest_ns, earlier_ns ? waited_ns - *earlier_ns : 0);
        g_hash_table_insert(guest->thread_waits, g_strdup(tid),
                            g_memdup2(&waited_ns, sizeof waited_ns));
    }
    guest->starved_ns += longest_ns;
    return guest->starved_ns / 1000;
}

Backend *backend_qemu(void)
{
    static Backend backend = {.host = "local",
                              .lease = qemu_lease,
                              .release = qemu_release,
                              .read_console = qemu_read_console,
                              .monitor = qemu_monitor,
                              .starved_us = qemu_starved_us};

    return &backend;
}
