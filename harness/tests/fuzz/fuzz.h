/* The parsers that we wrote, each as a function of arbitrary bytes that aborts if a property does
 * not hold. libfuzzer.c drives them for `make fuzz`, and unit/test_fuzz.c for `make test`. */
#pragma once

#include "target/target.h"
#include "wire/codec.h"

typedef struct {
    const char *name;

    /* Returns whether the parser took the input for a good one, which it must for every seed. */
    bool (*check)(const uint8_t *data, size_t size);

    /* Adds inputs to start from. */
    void (*seed)(GPtrArray *seeds);
} Fuzzed;

extern const Fuzzed fuzzed_tap, fuzzed_job, fuzzed_messages, fuzzed_tarball, fuzzed_manifest,
    fuzzed_perf_map, fuzzed_stacks;

/* NULL-terminated. */
extern const Fuzzed *const fuzzed_all[];

/* Loads the checkout's target files. Call it first. */
void fuzz_init(void);

/* Of GBytes. */
GPtrArray *fuzz_seeds(const Fuzzed *fuzzed);

void fuzz_add_text(GPtrArray *seeds, const char *text);

/* Clears the writer. */
void fuzz_add_written(GPtrArray *seeds, WireWriter *writer);

/* Any number chooses one. */
const Target *fuzz_target(uint32_t number);

/* Appends a word as a guest of that kind stores it. */
void fuzz_put_word(GByteArray *memory, unsigned size, bool is_big_endian, uint64_t value);
