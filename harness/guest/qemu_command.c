#include "guest/qemu_command.h"

#include "guest/keeper.h"
#include "guest/still_clock.h"
#include "guest/tsc.h"

#include <string.h>

enum {
    FUNCTIONS_PER_SLOT = 8
};

G_GNUC_PRINTF(3, 4)
static void add_option(GStrvBuilder *builder, const char *option, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_strv_builder_add_many(builder, option, value, NULL);
}

static void add_virtio_device(GStrvBuilder *builder, const Machine *machine, const char *kind,
                              const char *properties, size_t index)
{
    const TargetQemu *qemu = &machine->target->qemu;
    g_autoptr(GString) device = g_string_new(NULL);

    /* Without ioeventfd a request is served at once by the thread that makes it. That saves a
     * hand-over, and the counted clock does not repeat exactly otherwise. */
    g_string_printf(device, "virtio-%s-%s,ioeventfd=off,%s", kind, qemu->transport, properties);
    if (qemu->bus) /* it has few slots */
        g_string_append_printf(device, ",bus=%s,addr=%zx.%zx,multifunction=on", qemu->bus,
                               index / FUNCTIONS_PER_SLOT, index % FUNCTIONS_PER_SLOT);
    add_option(builder, "-device", "%s", device->str);
}

static void add_share(GStrvBuilder *builder, const Machine *machine, size_t index)
{
    const Share *share = &machine->shares[index];
    g_autoptr(GString) path = g_string_new(share->path);
    g_autofree char *properties =
        g_strdup_printf("fsdev=share%zu,mount_tag=share%zu", index, index);

    g_string_replace(path, ",", ",,", 0);
    add_option(builder, "-fsdev", "local,id=share%zu,security_model=none,multidevs=remap%s,path=%s",
               index, share->read_only ? ",readonly=on" : "", path->str);
    add_virtio_device(builder, machine, "9p", properties, index + 1);
}

GStrv qemu_command(const Machine *machine, const char *program, const char *sealed_output)
{
    const TargetQemu *qemu = &machine->target->qemu;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *kernel_arguments = tsc_kernel_arguments(machine, true);

    if (machine->is_sealed)
        g_strv_builder_add_many(builder, "/usr/bin/env", still_clock_setting(), NULL);
    g_strv_builder_add_many(
        builder, program, "-machine", qemu->machine, "-nodefaults", "-no-user-config", "-display",
        "none", "-vga", "none", "-nic", "none", "-no-reboot", "-action", "panic=pause", "-sandbox",
        "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny", "-kernel",
        machine->image->kernel, "-initrd", machine->image->initramfs, "-append", kernel_arguments,
        NULL);
    add_option(builder, "-accel", "tcg,tb-size=%u", machine_code_cache(machine));
    if (machine_cpu(machine))
        add_option(builder, "-cpu", "%s", machine_cpu(machine));
    add_option(builder, "-smp", "%u", machine_cpus(machine));
    add_option(builder, "-m", "%u", machine_memory(machine));
    if (machine->counted_clock)
        add_option(builder, "-icount", "%s", machine_counted_clock());
    add_option(builder, "-chardev", "file,id=console,append=on,path=/proc/self/fd/%d",
               KEEPER_CONSOLE);
    add_option(builder, "-serial", "chardev:console");
    add_option(builder, "-chardev", "socket,id=monitor,fd=%d", KEEPER_MONITOR);
    add_option(builder, "-mon", "chardev=monitor,mode=control");
    if (machine->is_sealed) {
        add_option(builder, "-chardev", "file,id=channel,append=on,path=%s", sealed_output);
        add_option(builder, "-rtc", "base=2024-01-01,clock=vm");
        add_option(builder, "-seed", "%" G_GUINT64_FORMAT, machine->seed);
    } else {
        add_option(builder, "-chardev", "socket,id=channel,fd=%d", KEEPER_CHANNEL);
    }
    add_virtio_device(builder, machine, "serial", "max_ports=2", 0);
    add_option(builder, "-device", "virtserialport,chardev=channel,nr=1");
    for (size_t i = 0; i < machine->share_count; i++)
        add_share(builder, machine, i);
    for (GStrv argument = qemu->arguments; *argument; argument++)
        g_strv_builder_add(builder, *argument);
    return g_strv_builder_end(builder);
}
