/* libvirt knows few of these machines well, so it is told little. What a target says of its
 * processor and machine reaches QEMU as arguments, which come after libvirt's and prevail. */
#include "farm/libvirt/domain_xml.h"

#include "guest/tsc.h"

#include <string.h>

const char *domain_architecture(const Target *target)
{
    const char *dash = strrchr(target->qemu.program, '-');
    const char *name = dash ? dash + 1 : target->qemu.program;

    return strcmp(name, "i386") == 0 ? "i686" : strcmp(name, "arm") == 0 ? "armv7l" : name;
}

char *domain_machine_type(const Target *target)
{
    return g_strndup(target->qemu.machine, strcspn(target->qemu.machine, ","));
}

G_GNUC_PRINTF(2, 3) static void append(GString *xml, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);

    va_end(arguments);
    g_string_append(xml, text);
}

static void append_option(GString *xml, const char *option, const char *value)
{
    if (value)
        append(xml, "<qemu:arg value='%s'/><qemu:arg value='%s'/>", option, value);
}

static void append_arguments(GString *xml, const Machine *machine)
{
    const TargetQemu *qemu = &machine->target->qemu;
    const char *properties = strchr(qemu->machine, ',');

    append(xml, "<qemu:commandline>");
    append_option(xml, "-machine", properties ? properties + 1 : NULL);
    append_option(xml, "-cpu", machine_cpu(machine));
    append_option(xml, "-icount", machine->counted_clock ? machine_counted_clock() : NULL);
    for (GStrv argument = qemu->arguments; *argument; argument++)
        append(xml, "<qemu:arg value='%s'/>", *argument);
    append(xml, "</qemu:commandline>");
}

static void append_devices(GString *xml, const TargetQemu *qemu)
{
    append(xml, "<devices><controller type='usb' model='none'/><memballoon model='none'/>"
                "<serial type='pty'/>"
                "<controller type='virtio-serial' index='0' ports='2'><alias name='ua-agent'/>"
                "</controller>"
                "<channel type='unix'><target type='virtio' name='" DOMAIN_CHANNEL "'/>"
                "<address type='virtio-serial' controller='0' bus='0' port='1'/></channel>"
                "</devices>"
                "<qemu:override><qemu:device alias='ua-agent'><qemu:frontend>"
                "<qemu:property name='ioeventfd' type='bool' value='false'/>");
    if (qemu->bus)
        append(xml,
               "<qemu:property name='bus' type='string' value='%s'/>"
               "<qemu:property name='addr' type='string' value='0.0'/>",
               qemu->bus);
    append(xml, "</qemu:frontend></qemu:device></qemu:override>");
}

DomainXml domain_xml_make(const Machine *machine)
{
    const char *architecture = domain_architecture(machine->target);
    g_autofree char *type = domain_machine_type(machine->target);
    GString *rest = g_string_new(NULL);

    append(rest,
           "<title>archrig: %s</title><metadata>"
           "<archrig:guest xmlns:archrig='urn:archrig:1' target='%s' client='%s'/></metadata>"
           "<memory unit='MiB'>%u</memory><vcpu>%u</vcpu>"
           "<on_reboot>destroy</on_reboot><on_crash>preserve</on_crash>",
           machine->target->name, machine->target->name, g_get_host_name(), machine_memory(machine),
           machine_cpus(machine));
    append(rest, "<features><tcg><tb-cache unit='MiB'>%u</tb-cache></tcg>",
           machine_code_cache(machine));
    if (strcmp(architecture, "i686") == 0 || strcmp(architecture, "x86_64") == 0)
        append(rest, "<acpi/>"); /* QEMU's default, but not libvirt's */
    append(rest, "</features>");
    append_devices(rest, &machine->target->qemu);
    append_arguments(rest, machine);
    return (DomainXml){
        g_markup_printf_escaped("<type arch='%s' machine='%s'>hvm</type>", architecture, type),
        tsc_kernel_arguments(machine, false), g_string_free(rest, FALSE)};
}

void domain_xml_clear(DomainXml *xml)
{
    g_free(xml->os_type);
    g_free(xml->command_line);
    g_free(xml->rest);
}

char *domain_xml_complete(const DomainXml *xml, const char *name, const char *kernel,
                          const char *initramfs)
{
    GString *whole = g_string_new(NULL);

    append(whole,
           "<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>"
           "<name>%s</name><os><kernel>%s</kernel><initrd>%s</initrd><cmdline>%s</cmdline>",
           name, kernel, initramfs, xml->command_line);
    g_string_append_printf(whole, "%s</os>%s</domain>", xml->os_type, xml->rest);
    return g_string_free(whole, FALSE);
}
