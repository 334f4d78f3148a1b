/* Functions, files and lines from DWARF, as diagnose/module.h declares them. */
#include "diagnose/module.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_NESTING = 128
};

/* Not by .debug_aranges, which Clang leaves out. */
static Dwarf_Die *find_unit(Module *module, uint64_t *address)
{
    Dwarf_Addr bias = 0;

    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module->handle, unit, &bias));) {
        if (dwarf_haspc(unit, *address - bias) > 0) {
            *address -= bias;
            return unit;
        }
    }
    return NULL;
}

/* Appends the functions under `parent` that cover the address, outermost first. Definitions may
 * sit inside namespaces, classes and other functions that do not cover it. */
static bool find_functions(Dwarf_Die *parent, uint64_t address, unsigned depth, GArray *functions)
{
    Dwarf_Die child;

    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return false;
    do {
        const int tag = dwarf_tag(&child);
        const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

        if (is_function && dwarf_haspc(&child, address) > 0) {
            g_array_append_val(functions, child);
            find_functions(&child, address, depth + 1, functions);
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type &&
            find_functions(&child, address, depth + 1, functions))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

/* Searching a large unit is slow, and most addresses are in a function that was seen before. */
static void functions_at(Module *module, Dwarf_Die *unit, uint64_t address, GArray *functions)
{
    for (guint i = 0; i < module->known_functions->len; i++) {
        Dwarf_Die *known = &g_array_index(module->known_functions, Dwarf_Die, i);

        if (dwarf_haspc(known, address) > 0) {
            g_array_append_val(functions, *known);
            find_functions(known, address, 0, functions);
            return;
        }
    }
    if (find_functions(unit, address, 0, functions))
        g_array_append_vals(module->known_functions, functions->data, 1);
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static unsigned number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return (unsigned)value;
}

static const char *full_path(Module *module, Dwarf_Die *unit, const char *file)
{
    const char *directory = text_attribute(unit, DW_AT_comp_dir);

    if (!file)
        return NULL;
    g_autofree char *path = directory && g_path_is_absolute(directory)
                                ? g_canonicalize_filename(file, directory)
                                : g_strdup(file);

    return g_string_chunk_insert_const(module->strings, path);
}

static const char *function_name(Module *module, Dwarf_Die *function, const char *symbol)
{
    const char *linkage = text_attribute(function, DW_AT_linkage_name);
    const char *name = text_attribute(function, DW_AT_name);

    if (linkage && (g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
        return module_demangle(module, linkage);
    /* For a C++ function with internal linkage, only the symbol has the qualified name. */
    return !name || (symbol && strstr(symbol, "::")) ? symbol : name;
}

static void add_places(Module *module, Dwarf_Die *unit, uint64_t address, const char *symbol,
                       GArray *places)
{
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    Dwarf_Files *files = NULL;
    int line = 0;

    dwarf_lineno(row, &line);
    dwarf_getsrcfiles(unit, &files, NULL);
    functions_at(module, unit, address, functions);
    SourcePlace place = {symbol, full_path(module, unit, dwarf_linesrc(row, NULL, NULL)),
                         (unsigned)line};

    if (functions->len == 0)
        g_array_append_val(places, place);
    for (guint i = functions->len; i-- > 0;) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        const unsigned call_file = number_attribute(function, DW_AT_call_file);

        place.function = function_name(module, function, i == 0 ? symbol : NULL);
        g_array_append_val(places, place);
        place.path = full_path(module, unit, dwarf_filesrc(files, call_file, NULL, NULL));
        place.line = number_attribute(function, DW_AT_call_line);
    }
}

const GArray *module_places(Module *module, uint64_t address)
{
    GArray *places = g_hash_table_lookup(module->places, &address);

    if (places)
        return places;
    const char *symbol = module_symbol(module, address).name;
    uint64_t in_unit = address;
    Dwarf_Die *unit = find_unit(module, &in_unit);

    places = g_array_new(FALSE, FALSE, sizeof(SourcePlace));
    if (unit)
        add_places(module, unit, in_unit, symbol, places);
    else
        g_array_append_vals(places, &(SourcePlace){.function = symbol}, 1);
    module_table_add(module->places, address, places);
    return places;
}
