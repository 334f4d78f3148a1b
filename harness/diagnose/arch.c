#include "diagnose/arch.h"

#include "diagnose/space.h"

#include <string.h>

const Arch *arch_of_kernel(const Target *target)
{
    static const Arch *const all[] = {&arch_i386,  &arch_x86_64,  &arch_ppc,  &arch_ppc64,
                                      &arch_sparc, &arch_sparcv9, &arch_s390x};

    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i]->machine == target->kernel.elf_machine)
            return all[i];
    return NULL;
}

unsigned arch_register_count(const Arch *arch)
{
    unsigned count = 1;

    for (const char *next = arch->register_names; *next; next++)
        count += *next == ' ';
    return count;
}

bool arch_read_registers(const Space *space, const void *set, size_t size, Registers *registers)
{
    const Arch *arch = space->arch;
    const uint8_t *words = set;

    if (size != (size_t)arch_register_count(arch) * arch->word_size)
        return false;
    *registers = (Registers){
        .pc = space_decode(space, words + arch->pc_word * arch->word_size, arch->word_size)};
    for (const DwarfWords *run = arch->dwarf_words; run->count; run++)
        for (unsigned i = 0; i < run->count; i++)
            registers->dwarf[run->dwarf + i] =
                space_decode(space, words + (run->word + i) * arch->word_size, arch->word_size);
    return true;
}

bool arch_monitor_value(const char *text, const char *label, unsigned index, uint64_t *value)
{
    const char *next = strstr(text, label);

    if (!next)
        return false;
    next += strlen(label);
    for (unsigned i = 0; i <= index; i++) {
        char *end;

        *value = g_ascii_strtoull(next, &end, 16);
        if (end == next)
            return false;
        next = end;
    }
    return true;
}
