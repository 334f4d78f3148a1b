/* The stack walkers that need no tables, and perf maps, on made-up and on garbage memory. */
#include "diagnose/unwind.h"

#include <string.h>

enum {
    SEED = 7,
    CODE = 0x10000,
    STACK = 0x20000,
    SIZE = 0x30000,
    MOST = 100000
};

static uint8_t memory[SIZE];

static bool read_memory(const Space *space, uint64_t address, void *bytes, size_t length)
{
    (void)space;
    if (address < CODE || address > SIZE || length > SIZE - address)
        return false;
    memcpy(bytes, memory + address, length);
    return true;
}

static Space *make_space(const Arch *arch, const char *perf_map)
{
    Space *space =
        space_new(arch, arch != &arch_i386 && arch != &arch_x86_64,
                  "10000-20000 r-xp 0 0:0 0\n20000-30000 rw-p 0 0:0 0 [stack]\n", perf_map);

    space->read = read_memory;
    return space;
}

static void put(const Space *space, uint64_t address, uint64_t value)
{
    const unsigned size = space->arch->word_size;

    for (unsigned i = 0; i < size; i++)
        memory[address + (space->is_big_endian ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

static void test_back_chain_from_a_leaf(void)
{
    g_autoptr(Space) space = make_space(&arch_ppc, "10000 100 leaf\n");
    Registers registers = {.pc = CODE + 8, .dwarf = {[1] = STACK, [65] = CODE + 0x204}};

    memset(memory, 0, sizeof memory);
    put(space, STACK, STACK + 0x40);
    put(space, STACK + 0x44, CODE + 0x304);
    g_autoptr(GArray) stack = unwind(space, &registers, MOST);

    g_assert_cmpuint(stack->len, ==, 3);
    g_assert_cmphex(g_array_index(stack, Activation, 1).pc, ==, CODE + 0x204);
    g_assert_cmphex(g_array_index(stack, Activation, 2).pc, ==, CODE + 0x304);
}

/* Words that are mostly addresses make loops and long chains likely. */
static void test_garbage_ends(const void *arch)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Space) space = make_space(arch, "10000 800 named\n");

    for (unsigned round = 0; round < 100; round++) {
        Registers registers = {.pc = (uint64_t)g_rand_int_range(random, 0, STACK) & ~UINT64_C(3)};

        for (uint64_t at = CODE; round % 10 == 0 && at < SIZE; at += space->arch->word_size)
            put(space, at,
                at < STACK ? g_rand_int(random)
                           : (uint64_t)g_rand_int_range(random, CODE, SIZE) & ~UINT64_C(7));
        for (size_t i = 0; i < G_N_ELEMENTS(registers.dwarf); i++)
            registers.dwarf[i] = (uint64_t)g_rand_int_range(random, CODE, SIZE) & ~UINT64_C(7);
        g_autoptr(GArray) stack = unwind(space, &registers, MOST);

        g_assert_cmpuint(stack->len, >, 0);
        g_assert_cmpuint(stack->len, <, MOST);
    }
}

static void test_perf_map(void)
{
    g_autoptr(PerfMap) map =
        perf_map_parse("1000 100 old\r\nnot a line\n0x2000 0x10 with spaces (x)\n1080 8 new\n"
                       "3000 10\n-1 ffffffffffffffff negative\nffffffffffffff00 1000 wraps");

    g_assert_cmpstr(perf_map_find(map, 0x1000).name, ==, "old");
    g_assert_cmpstr(perf_map_find(map, 0x1087).name, ==, "new");
    g_assert_cmpstr(perf_map_find(map, 0x200f).name, ==, "with spaces (x)");
    g_assert_null(perf_map_find(map, 0x1100).name);
    g_assert_null(perf_map_find(map, 0x3000).name);
    g_assert_null(perf_map_find(map, 0x10).name);
}

int main(int count, char **arguments)
{
    static const Arch *const arches[] = {&arch_i386,  &arch_x86_64, &arch_ppc,
                                         &arch_ppc64, &arch_sparc,  &arch_sparcv9};

    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/unwind/back-chain-from-a-leaf", test_back_chain_from_a_leaf);
    g_test_add_func("/unwind/perf-map", test_perf_map);
    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++) {
        g_autofree char *name =
            g_strdup_printf("/unwind/garbage-ends/%s", arches[i]->objdump_machine);

        g_test_add_data_func(name, arches[i], test_garbage_ends);
    }
    return g_test_run();
}
