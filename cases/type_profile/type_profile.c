/* Generated updates agree with the C model for every sequence of three calls, with the cells on
 * both sides of what each processor's loads can reach. */
#include "call_site.h"

enum {
    CALLS = 3,
    VALUES = 3,
    SEQUENCES = VALUES * VALUES * VALUES * VALUES * VALUES * VALUES, /* two to a call */
    REACH = 1 << 20
};

typedef struct {
    intptr_t offset;
    const char *meaning;
} Limit;

static const Limit limits[] = {
    {1 << 7, "x86's short form"},
    {1 << 12, "SPARC's 13 bits"},
    {1 << 15, "PowerPC's 16 bits"},
    {1 << 19, "IBM Z's 20 bits"},
};

static const Type types[] = {{'a'}, {'b'}};
static const Object objects[] = {{&types[0]}, {&types[1]}};
static const Object *const values[VALUES] = {NULL, &objects[0], &objects[1]};

/* The profile starts in the middle, so that an offset that has lost its top still lands here. */
static Word memory[2 * REACH / WORD_SIZE];
static Word *const profile = memory + REACH / WORD_SIZE;

static bool follows_model(Function site, Word *cells, unsigned sequence)
{
    Word model[SITE_CELLS] = {0};

    memset(cells, 0, sizeof model);
    for (unsigned call = 0; call < CALLS; call++, sequence /= VALUES * VALUES) {
        const Object *first = values[sequence % VALUES];
        const Object *second = values[sequence / VALUES % VALUES];

        if (site((Word)first, (Word)second) != (Word)site_value(RETURN_VALUE, first, second))
            return false;
        for (SiteCell cell = 0; cell < SITE_CELLS; cell++) {
            model[cell] = cell_after(model[cell], site_value(cell, first, second));
            if (cells[cell] == model[cell])
                continue;
            tap_note("the cell at offset %ld holds %#lx, and the model %#lx",
                     (long)(cells + cell - profile) * WORD_SIZE, (long)cells[cell],
                     (long)model[cell]);
            return false;
        }
    }
    return true;
}

static bool works_at(Code *code, intptr_t offset)
{
    const Function site = generate_call_site(code, profile, offset);

    for (unsigned sequence = 0; sequence < SEQUENCES; sequence++)
        if (!follows_model(site, profile + offset / WORD_SIZE, sequence))
            return false;
    return true;
}

int main(void)
{
    Code code = code_new();

    for (const Limit *limit = limits; limit < limits + sizeof limits / sizeof *limits; limit++) {
        const intptr_t size = SITE_CELLS * WORD_SIZE;

        tap_ok(works_at(&code, limit->offset - size), "cells that end at %ld, within %s",
               (long)limit->offset, limit->meaning);
        tap_ok(works_at(&code, limit->offset), "cells that start at %ld, beyond it",
               (long)limit->offset);
    }
    return tap_done();
}
