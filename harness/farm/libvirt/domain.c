#include "farm/libvirt/domain.h"

#include "base/json.h"
#include "farm/libvirt/domain_xml.h"
#include "farm/libvirt/pump.h"
#include "farm/libvirt/storage.h"

#include <libvirt/libvirt-qemu.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BOOT_PATIENCE = 600, /* with the uploads, and the other slots' boots before it */
    PATIENCE = 30,
    DELAY_INTERVAL_US = 250 * 1000,
    CONSOLE_READ_LIMIT = 256 << 10,
    MAX_CPUS = 256
};

typedef struct {
    Guest guest;
    Remote *remote;
    bool is_abandoned; /* a call may still be using all below */
    int64_t asked_at_us, starved_us;

    DomainXml xml;
    char *kernel, *initramfs;
    virDomain *domain;
    int channel, console;
    char *request, *reply;
    unsigned long long delays_ns[MAX_CPUS], starved_ns;
} Domain;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virDomain, virDomainFree)

static void domain_clear(void *data)
{
    Domain *domain = data;

    domain_xml_clear(&domain->xml);
    g_free(domain->kernel);
    g_free(domain->initramfs);
    g_free(domain->request);
    g_free(domain->reply);
    g_clear_pointer(&domain->domain, virDomainFree);
    close(domain->channel);
    close(domain->console);
    remote_unref(domain->remote);
}

static bool call(Domain *domain, bool (*make)(void *, GError **), unsigned patience, GError **error)
{
    return remote_call(domain->remote, &(Call){make, domain, domain_clear, patience},
                       &domain->is_abandoned, error);
}

static bool exists(virConnect *libvirt, const char *name)
{
    g_autoptr(virDomain) found = virDomainLookupByName(libvirt, name);

    return found != NULL;
}

/* Names are used again, since the host keeps a log file for each. libvirt refuses one that is
 * taken, so no other domain can be replaced. */
static bool create(Domain *domain, const char *kernel, const char *initramfs, GError **error)
{
    virConnect *libvirt = domain->remote->libvirt;

    for (unsigned number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("archrig-%u", number);

        if (exists(libvirt, name))
            continue;
        g_autofree char *xml = domain_xml_complete(&domain->xml, name, kernel, initramfs);

        domain->domain = virDomainCreateXML(libvirt, xml,
                                            VIR_DOMAIN_START_PAUSED | VIR_DOMAIN_START_AUTODESTROY);
        if (domain->domain)
            return true;
        if (!strstr(virGetLastErrorMessage(), "already exists"))
            return remote_fail(error, "start a domain");
    }
}

static bool open_streams(Domain *domain, GError **error)
{
    virConnect *libvirt = domain->remote->libvirt;
    g_autoptr(virStream) channel = virStreamNew(libvirt, VIR_STREAM_NONBLOCK);
    g_autoptr(virStream) console = virStreamNew(libvirt, VIR_STREAM_NONBLOCK);

    if (virDomainOpenChannel(domain->domain, DOMAIN_CHANNEL, channel, 0) != 0)
        return remote_fail(error, "open the agent's channel");
    if ((domain->channel = pump_start(libvirt, channel, true, error)) < 0)
        return false;
    if (virDomainOpenConsole(domain->domain, NULL, console, 0) != 0)
        return remote_fail(error, "open the console");
    return (domain->console = pump_start(libvirt, console, false, error)) >= 0;
}

static bool boot(void *subject, GError **error)
{
    Domain *domain = subject;
    Remote *remote = domain->remote;
    g_autofree char *sample =
        domain_xml_complete(&domain->xml, "archrig", "/dev/null", "/dev/null");
    g_autofree char *kernel = storage_provide(remote, sample, domain->kernel, error);
    g_autofree char *initramfs =
        kernel ? storage_provide(remote, sample, domain->initramfs, error) : NULL;

    if (!initramfs)
        return false;
    remote_begin_slow(remote);
    const bool is_running =
        create(domain, kernel, initramfs, error) && open_streams(domain, error) &&
        (virDomainResume(domain->domain) == 0 || remote_fail(error, "start a domain"));

    remote_end_slow(remote);
    return is_running;
}

static bool destroy(void *subject, GError **error)
{
    const Domain *domain = subject;

    (void)error; /* it has ended by itself, or will with the connection */
    remote_begin_slow(domain->remote);
    virDomainDestroy(domain->domain);
    remote_end_slow(domain->remote);
    return true;
}

/* Nothing lingers, since no domain may outlive its client. */
static void domain_release(Guest *guest, bool reusable)
{
    Domain *domain = (Domain *)guest;

    (void)reusable;
    shutdown(domain->channel, SHUT_RDWR);
    shutdown(domain->console, SHUT_RDWR);
    if (domain->domain)
        call(domain, destroy, PATIENCE, NULL);
    g_atomic_rc_box_release_full(domain, domain_clear);
}

static Guest *domain_lease(Backend *backend, const Machine *machine, bool fresh, GError **error)
{
    (void)fresh;
    if (machine->share_count > 0) {
        fail(error, ERROR_USAGE, "only a local guest can share a directory");
        return NULL;
    }
    Domain *domain = g_atomic_rc_box_new0(Domain);

    *domain = (Domain){.remote = g_atomic_rc_box_acquire((Remote *)backend),
                       .xml = domain_xml_make(machine),
                       .kernel = g_strdup(machine->image->kernel),
                       .initramfs = g_strdup(machine->image->initramfs),
                       .channel = -1,
                       .console = -1};
    if (call(domain, boot, BOOT_PATIENCE, error)) {
        domain->guest.channel = (Channel){.descriptor = domain->channel};
        return &domain->guest;
    }
    if (domain->is_abandoned)
        g_atomic_rc_box_release_full(domain, domain_clear);
    else
        domain_release(&domain->guest, false);
    return NULL;
}

static void domain_read_console(Guest *guest, GString *text)
{
    const Domain *domain = (const Domain *)guest;
    const size_t most = text->len + CONSOLE_READ_LIMIT;
    char piece[4096];

    for (ssize_t got;
         text->len < most && (got = recv(domain->console, piece, sizeof piece, MSG_DONTWAIT)) > 0;)
        g_string_append_len(text, piece, got);
}

static bool ask_monitor(void *subject, GError **error)
{
    Domain *domain = subject;

    return virDomainQemuMonitorCommand(domain->domain, domain->request, &domain->reply, 0) == 0 ||
           remote_fail(error, "reach QEMU's monitor");
}

static char *domain_monitor(Guest *guest, unsigned cpu, const char *command, GError **error)
{
    Domain *domain = (Domain *)guest;
    g_autoptr(Json) request = json_object_new_object();

    if (domain->is_abandoned) {
        fail(error, ERROR_HARNESS, "QEMU does not answer");
        return NULL;
    }
    json_set_text(request, "execute", "human-monitor-command");
    Json *arguments = json_set(request, "arguments", json_object_new_object());

    json_set_text(arguments, "command-line", command);
    json_set_integer(arguments, "cpu-index", cpu);
    g_free(domain->request);
    domain->request = g_strdup(json_line(request));
    g_clear_pointer(&domain->reply, g_free);
    if (!call(domain, ask_monitor, PATIENCE, error))
        return NULL;
    g_autoptr(Json) reply = json_tokener_parse(domain->reply);

    if (!json_get_text(reply, "return"))
        fail(error, ERROR_HARNESS, "QEMU refused '%s'", command);
    return g_strdup(json_get_text(reply, "return"));
}

/* Each interval counts the processor that waited longest in it, since any can hold up
 * the others. */
static bool read_delays(void *subject, GError **error)
{
    Domain *domain = subject;
    virDomain *list[] = {domain->domain, NULL};
    virDomainStatsRecord **records = NULL;
    const int count = virDomainListGetStats(list, VIR_DOMAIN_STATS_VCPU, &records,
                                            VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT);
    unsigned long long longest_ns = 0, delay_ns;

    for (unsigned cpu = 0; count > 0 && cpu < MAX_CPUS; cpu++) {
        g_autofree char *name = g_strdup_printf("vcpu.%u.delay", cpu);

        if (virTypedParamsGetULLong(records[0]->params, records[0]->nparams, name, &delay_ns) != 1)
            break;
        longest_ns = MAX(longest_ns, delay_ns - MIN(domain->delays_ns[cpu], delay_ns));
        domain->delays_ns[cpu] = delay_ns;
    }
    domain->starved_ns += longest_ns;
    virDomainStatsRecordListFree(records);
    return count >= 0 || remote_fail(error, "read a domain's statistics");
}

/* This waits for the host on purpose. While the host or the network stalls, the stopwatch is then
 * not read, and so leaves that time out: a stall is taken for neither a hang nor a
 * wedged kernel. */
static int64_t domain_starved_us(Guest *guest)
{
    Domain *domain = (Domain *)guest;

    if (domain->is_abandoned || g_get_monotonic_time() - domain->asked_at_us < DELAY_INTERVAL_US)
        return domain->starved_us;
    if (call(domain, read_delays, PATIENCE, NULL))
        domain->starved_us = (int64_t)(domain->starved_ns / 1000);
    else if (domain->is_abandoned) /* nothing that it does can be timed any more */
        shutdown(domain->channel, SHUT_RDWR);
    domain->asked_at_us = g_get_monotonic_time();
    return domain->starved_us;
}

const Backend domain_backend = {.lease = domain_lease,
                                .release = domain_release,
                                .read_console = domain_read_console,
                                .monitor = domain_monitor,
                                .starved_us = domain_starved_us};
