/* Disassembly and source lines, with the samples that fell on each. */
#pragma once

#include "base/json.h"
#include "diagnose/space.h"

typedef struct {
    uint64_t address;
    char *text;
    uint64_t jump_target; /* within the listing, or 0; a call is no jump */
    bool is_indirect_jump;
} Instruction;

/* Of Instruction. Empty if the memory cannot be read or the target's objdump is missing. */
GArray *listing_disassemble(const Space *space, const Target *target, uint64_t start, uint64_t end);

/* The function around the address or, where that is unknown, the code near it. */
GArray *listing_around(const Space *space, const Target *target, uint64_t address);

/* The index of the instruction that holds the address, or -1. */
int listing_find(const GArray *instructions, uint64_t address);

/* Rows of {address, text, samples}. `addresses` is an array of uint64_t, one for each sample. */
Json *listing_instructions_to_json(const GArray *instructions, guint first, guint last,
                                   const GArray *addresses);

/* Rows of {line, text, samples}; none if the file cannot be read. `lines` is of unsigned. */
Json *listing_source_to_json(const char *path, unsigned first, unsigned last, const GArray *lines);
