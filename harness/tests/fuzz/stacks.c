/* The stack walkers that need no tables: on any memory a walk ends, and only goes outward.
 * An input is a processor, a few registers, and bytes that are mapped as both code and stack. */
#include "tests/fuzz/fuzz.h"

#include "diagnose/unwind.h"

#include <string.h>

enum {
    BASE = 0x10000,
    NAMED = 0x40, /* bytes from there that have a symbol */
    SIZE = 0x400,
    MOST = 100000
};

static const Arch *const arches[] = {&arch_i386,  &arch_x86_64,  &arch_ppc,  &arch_ppc64,
                                     &arch_sparc, &arch_sparcv9, &arch_s390x};

static bool is_big_endian(const Arch *arch)
{
    return arch != &arch_i386 && arch != &arch_x86_64;
}

static bool read_memory(const Space *space, uint64_t address, void *bytes, size_t length)
{
    const WireReader *memory = space->source;
    const uint64_t start = address - BASE;

    if (start > memory->left || length > memory->left - start)
        return false;
    memcpy(bytes, memory->next + start, length);
    return true;
}

static bool check(const uint8_t *data, size_t size)
{
    WireReader input = {.next = data, .left = size};
    const Arch *arch = arches[wire_get_u32(&input) % G_N_ELEMENTS(arches)];
    g_autofree char *maps = g_strdup_printf("%x-%x rwxp 0 0:0 0\n", BASE, 2 * BASE);
    g_autofree char *names = g_strdup_printf("%x %x named\n", BASE, NAMED);
    g_autoptr(Space) space = space_new(arch, is_big_endian(arch), maps, names);
    Registers registers = {.pc = wire_get_u64(&input)};
    const uint64_t others = wire_get_u64(&input);

    for (size_t i = 0; i < G_N_ELEMENTS(registers.dwarf); i++)
        registers.dwarf[i] = others;
    registers.dwarf[arch->stack_pointer] = wire_get_u64(&input);
    if (arch->link_register != ARCH_NO_REGISTER)
        registers.dwarf[arch->link_register] = wire_get_u64(&input);
    space->read = read_memory;
    space->source = &input;
    g_autoptr(GArray) stack = unwind(space, &registers, MOST);
    const Activation *frames = (const Activation *)(void *)stack->data;

    g_assert_cmpuint(stack->len, <, MOST);
    g_assert_cmphex(frames[0].pc, ==, registers.pc);
    for (guint i = 1; i < stack->len; i++)
        g_assert_true(frames[i - 1].is_signal_return ||
                      (frames[i].stack_pointer >= frames[i - 1].stack_pointer &&
                       space_is_code(space, frames[i].pc - 1)));
    return stack->len > 1;
}

/* Calls of x86, and then words that each point a little further: frames and returns to
 * any walker. */
static void seed_walk(GPtrArray *seeds, uint32_t index, uint64_t pc)
{
    const Arch *arch = arches[index];
    GByteArray *seed = g_byte_array_new();
    const uint64_t registers[] = {pc, BASE + 4 * NAMED, BASE + 2 * NAMED, BASE + NAMED + 8};

    fuzz_put_word(seed, sizeof index, true, index);
    for (size_t i = 0; i < (arch->link_register == ARCH_NO_REGISTER ? 3 : 4); i++)
        fuzz_put_word(seed, sizeof *registers, true, registers[i]);
    for (unsigned at = 0; at < SIZE; at += arch->word_size)
        fuzz_put_word(seed, arch->word_size, is_big_endian(arch),
                      at < 2 * NAMED && !is_big_endian(arch) ? 0xe8e8e8e8e8e8e8e8
                      : at % 32 == 0                         ? BASE + at + 32
                                                             : BASE + NAMED + 16);
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(seed));
}

static void seed(GPtrArray *seeds)
{
    for (uint32_t index = 0; index < G_N_ELEMENTS(arches); index++) {
        seed_walk(seeds, index, BASE + 8);
        seed_walk(seeds, index, BASE + NAMED + 32);
    }
}

const Fuzzed fuzzed_stacks = {"stacks", check, seed};
