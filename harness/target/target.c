#include "target/target.h"

#include "base/config.h"
#include "base/files.h"

#include <string.h>

enum {
    DEFAULT_MEMORY = 256,
    DEFAULT_ORDER = 1000,
    MAX_EXTENSIONS = 8
};

static bool read_byte_order(Config *config, ConfigNode *node, void *field, GError **error)
{
    (void)config;
    return config_either(node, "little", "big", field, error);
}

static bool read_char_sign(Config *config, ConfigNode *node, void *field, GError **error)
{
    (void)config;
    return config_either(node, "unsigned", "signed", field, error);
}

static bool read_word_size(Config *config, ConfigNode *node, void *field, GError **error)
{
    bool is_wide = false;
    const bool is_valid = config_either(node, "32", "64", &is_wide, error);

    (void)config;
    *(unsigned *)field = is_wide ? 64 : 32;
    return is_valid;
}

static bool read_facts(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const ConfigKey keys[] = {
        {"elf_machine", config_count, offsetof(TargetFacts, elf_machine)},
        {"word_size", read_word_size, offsetof(TargetFacts, word_size)},
        {"byte_order", read_byte_order, offsetof(TargetFacts, is_big_endian)},
        {"char", read_char_sign, offsetof(TargetFacts, has_signed_char)},
        {"page_size", config_count, offsetof(TargetFacts, page_size)},
        {"strict_alignment", config_bool, offsetof(TargetFacts, has_strict_alignment)},
        {0},
    };

    return config_read_keys(config, node, keys, field, error);
}

static bool read_toolchain(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const ConfigKey keys[] = {
        {"triplet", config_string, offsetof(TargetToolchain, triplet)},
        {"flags", config_words, offsetof(TargetToolchain, flags)},
        {"packages", config_names, offsetof(TargetToolchain, packages)},
        {"libraries", config_strings, offsetof(TargetToolchain, libraries)},
        {"guest_libraries", config_string, offsetof(TargetToolchain, guest_libraries)},
        {"loader", config_string, offsetof(TargetToolchain, loader)},
        {"cpu_family", config_string, offsetof(TargetToolchain, cpu_family)},
        {"rust_target", config_string, offsetof(TargetToolchain, rust_target)},
        {0},
    };

    return config_read_keys(config, node, keys, field, error);
}

/* A fragment lies beside the target file or, failing that, among archrig's own. */
static bool read_fragments(Config *config, ConfigNode *node, void *field, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(config->path);

    if (!config_strings(config, node, field, error))
        return false;
    for (GStrv name = *(GStrv *)field; *name; name++) {
        g_autofree char *from_here = files_resolve(directory);
        g_autofree char *beside = g_canonicalize_filename(*name, from_here);

        if (g_file_test(beside, G_FILE_TEST_IS_REGULAR)) {
            g_free(*name);
            *name = g_steal_pointer(&beside);
        }
    }
    return true;
}

static bool read_kernel(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const ConfigKey keys[] = {
        {"name", config_string, offsetof(TargetKernel, name)},
        {"arch", config_string, offsetof(TargetKernel, arch)},
        {"triplet", config_string, offsetof(TargetKernel, triplet)},
        {"elf_machine", config_count, offsetof(TargetKernel, elf_machine)},
        {"compat_machine", config_count, offsetof(TargetKernel, compat_machine)},
        {"image", config_string, offsetof(TargetKernel, image)},
        {"config", read_fragments, offsetof(TargetKernel, config)},
        {"arguments", config_words, offsetof(TargetKernel, arguments)},
        {"single_cpu_arguments", config_words, offsetof(TargetKernel, single_cpu_arguments)},
        {"fast_clock_arguments", config_words, offsetof(TargetKernel, fast_clock_arguments)},
        {0},
    };

    return config_read_keys(config, node, keys, field, error);
}

static bool read_qemu(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const ConfigKey keys[] = {
        {"program", config_string, offsetof(TargetQemu, program)},
        {"package", config_string, offsetof(TargetQemu, package)},
        {"machine", config_string, offsetof(TargetQemu, machine)},
        {"cpu", config_string, offsetof(TargetQemu, cpu)},
        {"bus", config_string, offsetof(TargetQemu, bus)},
        {"transport", config_string, offsetof(TargetQemu, transport)},
        {"arguments", config_words, offsetof(TargetQemu, arguments)},
        {"max_cpus", config_count, offsetof(TargetQemu, max_cpus)},
        {"memory", config_megabytes, offsetof(TargetQemu, memory)},
        {"memory_step", config_megabytes, offsetof(TargetQemu, memory_step)},
        {"max_memory", config_megabytes, offsetof(TargetQemu, max_memory)},
        {0},
    };

    return config_read_keys(config, node, keys, field, error);
}

static const ConfigKey target_keys[] = {
    {"extends", config_skip, 0},
    {"description", config_string, offsetof(Target, description)},
    {"aliases", config_names, offsetof(Target, aliases)},
    {"groups", config_names, offsetof(Target, groups)},
    {"default", config_bool, offsetof(Target, is_default)},
    {"order", config_count, offsetof(Target, order)},
    {"facts", read_facts, offsetof(Target, facts)},
    {"toolchain", read_toolchain, offsetof(Target, toolchain)},
    {"kernel", read_kernel, offsetof(Target, kernel)},
    {"qemu", read_qemu, offsetof(Target, qemu)},
    {0},
};

static void reset_list(GStrv *list)
{
    g_strfreev(*list);
    *list = g_new0(char *, 1);
}

static bool read_file(Target *target, const char *path,
                      char *(*find_file)(const char *name, const char *except), unsigned depth,
                      GError **error)
{
    g_autoptr(Config) config = config_load(path, error);

    if (!config)
        return false;
    const ConfigNode *base = config_find(config, config_root(config), "extends");

    if (base) {
        const char *name = config_text(base, NULL);
        g_autofree char *base_path = name ? find_file(name, path) : NULL;

        if (!base_path || depth == MAX_EXTENSIONS)
            return config_fail(config, base, error, "extends: %s",
                               base_path ? "the targets extend each other" : "no such target file");
        if (!read_file(target, base_path, find_file, depth + 1, error))
            return false;
    }
    /* How a target is selected is never inherited. */
    reset_list(&target->aliases);
    reset_list(&target->groups);
    target->is_default = false;
    target->order = DEFAULT_ORDER;
    return config_read_keys(config, config_root(config), target_keys, target, error);
}

static bool check_complete(const Target *target, GError **error)
{
    const struct {
        const char *key;
        bool is_given;
    } required[] = {
        {"facts: elf_machine", target->facts.elf_machine},
        {"facts: word_size", target->facts.word_size},
        {"facts: page_size", target->facts.page_size},
        {"toolchain: triplet", target->toolchain.triplet},
        {"kernel: name", target->kernel.name && !strchr(target->kernel.name, '/')},
        {"kernel: arch", target->kernel.arch},
        {"kernel: triplet", target->kernel.triplet},
        {"qemu: program", target->qemu.program},
        {"qemu: machine", target->qemu.machine},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!required[i].is_given)
            return fail(error, ERROR_USAGE, "%s: '%s' is missing", target->path, required[i].key);
    return true;
}

Target *target_load(const char *path, char *(*find_file)(const char *name, const char *except),
                    GError **error)
{
    g_autoptr(Target) target = g_new0(Target, 1);

    target->path = g_strdup(path);
    target->name = g_path_get_basename(path);
    *strrchr(target->name, '.') = '\0';
    target->description = g_strdup("");
    target->toolchain.guest_libraries = g_strdup("/lib");
    target->kernel.image = g_strdup("vmlinux");
    target->qemu = (TargetQemu){.package = g_strdup("qemu-system"),
                                .transport = g_strdup("pci"),
                                .max_cpus = 1,
                                .memory = DEFAULT_MEMORY,
                                .memory_step = 64,
                                .max_memory = 8 * DEFAULT_MEMORY};
    reset_list(&target->toolchain.flags);
    reset_list(&target->toolchain.packages);
    reset_list(&target->toolchain.libraries);
    reset_list(&target->kernel.config);
    reset_list(&target->kernel.arguments);
    reset_list(&target->kernel.single_cpu_arguments);
    reset_list(&target->kernel.fast_clock_arguments);
    reset_list(&target->qemu.arguments);
    if (!read_file(target, path, find_file, 0, error) || !check_complete(target, error))
        return NULL;
    if (!target->kernel.elf_machine)
        target->kernel.elf_machine = target->facts.elf_machine;
    return g_steal_pointer(&target);
}

void target_free(Target *target)
{
    const TargetToolchain *toolchain = &target->toolchain;
    const TargetKernel *kernel = &target->kernel;
    const TargetQemu *qemu = &target->qemu;
    char *const strings[] = {target->name,
                             target->description,
                             target->path,
                             toolchain->triplet,
                             toolchain->guest_libraries,
                             toolchain->loader,
                             toolchain->cpu_family,
                             toolchain->rust_target,
                             kernel->name,
                             kernel->arch,
                             kernel->triplet,
                             kernel->image,
                             qemu->program,
                             qemu->package,
                             qemu->machine,
                             qemu->cpu,
                             qemu->bus,
                             qemu->transport};
    char **const lists[] = {target->aliases,
                            target->groups,
                            toolchain->flags,
                            toolchain->packages,
                            toolchain->libraries,
                            kernel->config,
                            kernel->arguments,
                            kernel->single_cpu_arguments,
                            kernel->fast_clock_arguments,
                            qemu->arguments};

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(target);
}

ElfAbi target_abi(const Target *target)
{
    return (ElfAbi){(uint16_t)target->facts.elf_machine, target->facts.word_size,
                    target->facts.is_big_endian};
}

bool target_runs(const Target *target, const ElfAbi *abi)
{
    const ElfAbi own = target_abi(target);

    return elf_abi_equal(&own, abi) ||
           (abi->is_big_endian == own.is_big_endian &&
            (abi->word_size == 64
                 ? abi->machine == target->kernel.elf_machine && own.word_size == 32 &&
                       target->kernel.elf_machine != own.machine
                 : abi->machine == target->kernel.compat_machine));
}
