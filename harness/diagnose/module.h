/* One ELF file, at the addresses that it was linked for: symbols, lines and unwind tables. */
#pragma once

#include "base/error.h"

#include <elfutils/libdwfl.h>
#include <stdint.h>

typedef struct {
    const char *name; /* NULL if there is none */
    uint64_t start, size;
} Symbol;

/* One function at an address; inlining gives several. */
typedef struct {
    const char *function, *path; /* each may be NULL */
    unsigned line;
} SourcePlace;

typedef struct {
    char *path;           /* on the host, or NULL if it came from the guest */
    const GString *image; /* the bytes in that case */
    uint64_t low, high;   /* of its segments */
    bool is_static_program, has_symbol_table;

    Dwfl *session;
    Dwfl_Module *handle;
    const uint8_t *bytes;
    size_t size;
    GStringChunk *strings;
    GHashTable *symbols, *places, *unwind_rows; /* by address */
    GArray *known_functions;                    /* of Dwarf_Die */
} Module;

/* Both return NULL for what is not ELF. Debug files are found by build id and by debug link. */
Module *module_open(const char *path);
Module *module_from_image(const GString *image);
void module_free(Module *module);

/* The function or variable that covers the address. Its name is demangled. */
Symbol module_symbol(Module *module, uint64_t address);

/* Of SourcePlace, innermost first, never empty. The module owns it. */
const GArray *module_places(Module *module, uint64_t address);

/* NULL if no unwind table covers the address. The module owns it. */
Dwarf_Frame *module_unwind_row(Module *module, uint64_t address);

/* For the files that implement this header. */
const char *module_demangle(Module *module, const char *name);
GHashTable *module_table_new(GDestroyNotify free_value);
void module_table_add(GHashTable *table, uint64_t address, void *value);
