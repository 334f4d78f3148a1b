#include "guest/machine.h"

#include "base/hash.h"

#include <sys/stat.h>

bool machine_check(const Machine *machine, GError **error)
{
    const Target *target = machine->target;

    if (machine_cpus(machine) > target->qemu.max_cpus)
        return fail(error, ERROR_USAGE, "%s has at most %u CPU%s, not %u", target->name,
                    target->qemu.max_cpus, target->qemu.max_cpus == 1 ? "" : "s", machine->cpus);
    if (machine_memory(machine) > target->qemu.max_memory)
        return fail(error, ERROR_USAGE, "%s has at most %uM of memory, not %uM", target->name,
                    target->qemu.max_memory, machine->memory);
    if (machine->share_count > MACHINE_MAX_SHARES)
        return fail(error, ERROR_USAGE, "at most %d directories can be shared", MACHINE_MAX_SHARES);
    return true;
}

const char *machine_cpu(const Machine *machine)
{
    return machine->cpu ? machine->cpu : machine->target->qemu.cpu;
}

unsigned machine_cpus(const Machine *machine)
{
    return MAX(machine->cpus, 1);
}

unsigned machine_memory(const Machine *machine)
{
    const TargetQemu *qemu = &machine->target->qemu;
    const unsigned wanted = machine->memory ? machine->memory : qemu->memory;

    return (wanted + qemu->memory_step - 1) / qemu->memory_step * qemu->memory_step;
}

/* QEMU keeps the code of programs that have ended until the cache is full, and then empties it. A
 * sealed guest must not come to that, since when it does depends on the host's processor. */
unsigned machine_code_cache(const Machine *machine)
{
    const unsigned boot_and_a_large_program = 64, qemus_default = 1024;

    return machine->is_sealed
               ? qemus_default
               : CLAMP(machine_memory(machine) / 4, boot_and_a_large_program, qemus_default);
}

char *machine_kernel_arguments(const Machine *machine)
{
    if (machine->kernel_arguments)
        return g_strdup(machine->kernel_arguments);
    g_autofree char *targets = g_strjoinv(" ", machine->target->kernel.arguments);
    g_autofree char *alone = g_strjoinv(" ", machine->target->kernel.single_cpu_arguments);
    g_autofree char *fast = g_strjoinv(" ", machine->target->kernel.fast_clock_arguments);

    /* QEMU reuses translated code only at the same address, hence no randomisation by default.
     * Unmounting waits for RCU, which is quick only if expedited. An emulated processor does not
     * speculate, and the defences against that cost ppc64 a sweep of memory in each system call. */
    return g_strdup_printf(
        "%s %s %s quiet oops=panic mitigations=off rcupdate.rcu_expedited=1%s archrig_shares=%zu",
        targets, machine_cpus(machine) == 1 ? alone : "", machine->counted_clock ? "" : fast,
        machine->aslr ? "" : " norandmaps", machine->share_count);
}

const char *machine_counted_clock(void)
{
    return "shift=3,sleep=off"; /* 2^3 is MACHINE_COUNTED_NS */
}

static void add_words(Hasher *hasher, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hasher_add_string(hasher, words[i] ? words[i] : "");
}

char *machine_key(const Machine *machine)
{
    const TargetQemu *qemu = &machine->target->qemu;
    g_autoptr(Hasher) hasher = hasher_new();
    g_autofree char *arguments = machine_kernel_arguments(machine);
    const char *const words[] = {machine->image->kernel,
                                 machine->image->initramfs,
                                 qemu->program,
                                 qemu->machine,
                                 machine_cpu(machine),
                                 qemu->bus,
                                 arguments,
                                 machine->project,
                                 machine->target->name};
    const unsigned numbers[] = {machine_cpus(machine), machine_memory(machine),
                                machine->counted_clock};

    add_words(hasher, words, G_N_ELEMENTS(words));
    add_words(hasher, (const char *const *)qemu->arguments, g_strv_length(qemu->arguments));
    hasher_add(hasher, numbers, sizeof numbers);
    for (size_t i = 0; i < machine->share_count; i++) {
        const Share *share = &machine->shares[i];
        struct stat status = {0};

        /* QEMU holds on to the directory itself, even after another has taken its name. */
        stat(share->path, &status);
        const uint64_t identity[] = {status.st_dev, status.st_ino, share->read_only};

        hasher_add_string(hasher, share->path);
        hasher_add(hasher, identity, sizeof identity);
    }
    return hasher_name(hasher);
}
