#include "tests/fuzz/fuzz.h"

#include "base/files.h"
#include "target/registry.h"

#include <string.h>

const Fuzzed *const fuzzed_all[] = {
    &fuzzed_tap,      &fuzzed_job,      &fuzzed_messages, &fuzzed_tarball,
    &fuzzed_manifest, &fuzzed_perf_map, &fuzzed_stacks,   NULL};

void fuzz_init(void)
{
    /* Both drivers are in a folder of build/, which is not where archrig looks from. */
    g_autofree char *program = files_resolve("/proc/self/exe");
    g_autofree char *targets = g_canonicalize_filename("../../../targets", program);
    g_autoptr(GError) error = NULL;

    g_setenv("ARCHRIG_TARGETS", targets, TRUE);
    registry_load(&error);
    g_assert_no_error(error);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

GPtrArray *fuzz_seeds(const Fuzzed *fuzzed)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    fuzzed->seed(seeds);
    return seeds;
}

void fuzz_add_text(GPtrArray *seeds, const char *text)
{
    g_ptr_array_add(seeds, g_bytes_new(text, strlen(text)));
}

void fuzz_add_written(GPtrArray *seeds, WireWriter *writer)
{
    g_ptr_array_add(seeds, g_bytes_new(writer->data, writer->length));
    wire_writer_clear(writer);
}

const Target *fuzz_target(uint32_t number)
{
    return registry_all()->pdata[number % registry_all()->len];
}

void fuzz_put_word(GByteArray *memory, unsigned size, bool is_big_endian, uint64_t value)
{
    for (unsigned i = 0; i < size; i++)
        g_byte_array_append(
            memory, &(uint8_t){(uint8_t)(value >> 8 * (is_big_endian ? size - 1 - i : i))}, 1);
}
