/* The driver for libFuzzer. FUZZ_PARSER chooses the parser, and FUZZ_CORPUS gets its seeds.
 * Without them it lists the parsers. */
#include "tests/fuzz/fuzz.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const Fuzzed *chosen;

static void write_seeds(const char *directory)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds(chosen);

    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", directory, i);
        gsize size;
        const char *seed = g_bytes_get_data(seeds->pdata[i], &size);

        g_assert_true(files_replace(path, seed, (gssize)size, NULL));
    }
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    const char *name = g_getenv("FUZZ_PARSER");

    (void)count, (void)arguments;
    for (const Fuzzed *const *fuzzed = fuzzed_all; *fuzzed; fuzzed++) {
        if (!name)
            puts((*fuzzed)->name);
        else if (g_str_equal(name, (*fuzzed)->name))
            chosen = *fuzzed;
    }
    if (name && !chosen)
        fprintf(stderr, "there is no parser '%s'\n", name);
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    fuzz_init();
    if (g_getenv("FUZZ_CORPUS"))
        write_seeds(g_getenv("FUZZ_CORPUS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->check(data, size);
    return 0;
}
