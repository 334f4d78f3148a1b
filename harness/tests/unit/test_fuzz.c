/* The properties of tests/fuzz/, on its seeds and on changes to them that come from a
 * fixed seed. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum {
    SEED = 9,
    ROUNDS = 500,
    MOST_CHANGES = 4,
    LONGEST_PIECE = 16
};

static guint below(GRand *random, guint end)
{
    return (guint)g_rand_int_range(random, 0, (gint32)end);
}

static void change(GRand *random, GByteArray *input)
{
    const guint at = below(random, input->len), from = below(random, input->len);
    const guint wanted = below(random, LONGEST_PIECE) + 1;
    const guint length = MIN(wanted, input->len - MAX(at, from));

    switch (below(random, 8)) {
    case 0:
        g_byte_array_remove_range(input, at, length);
        break;
    case 1:
    case 2:
        memmove(input->data + at, input->data + from, length);
        break;
    case 3:
        memset(input->data + at, g_rand_boolean(random) ? 0 : 0xff, length);
        break;
    default:
        input->data[at] ^= (guint8)(1U << below(random, 8));
    }
}

static bool check_bytes(const Fuzzed *fuzzed, const void *bytes, size_t size)
{
    /* A block of that very size lets the sanitizer see a read beyond it. */
    g_autofree uint8_t *exact = g_memdup2(bytes, size);

    return fuzzed->check(exact, size);
}

static void test_changed_seeds(const void *fuzzed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GPtrArray) seeds = fuzz_seeds(fuzzed);
    unsigned accepted = 0;

    g_assert(seeds->len > 0);
    for (guint i = 0; i < seeds->len; i++)
        g_assert_true(check_bytes(fuzzed, g_bytes_get_data(seeds->pdata[i], NULL),
                                  g_bytes_get_size(seeds->pdata[i])));
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(GByteArray) input =
            g_bytes_unref_to_array(g_bytes_ref(seeds->pdata[round % seeds->len]));

        for (guint left = below(random, MOST_CHANGES) + 1; left > 0 && input->len > LONGEST_PIECE;
             left--)
            change(random, input);
        accepted += check_bytes(fuzzed, input->data, input->len);
    }
    /* Or the changes would show nothing. */
    g_assert_cmpuint(accepted, >, 0);
    g_assert_cmpuint(accepted, <, ROUNDS);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    fuzz_init();
    for (const Fuzzed *const *fuzzed = fuzzed_all; *fuzzed; fuzzed++) {
        g_autofree char *name = g_strconcat("/fuzz/", (*fuzzed)->name, NULL);

        g_test_add_data_func(name, *fuzzed, test_changed_seeds);
    }
    return g_test_run();
}
