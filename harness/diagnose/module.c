#include "diagnose/module.h"

#include "base/files.h"

#include <fcntl.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SIZELESS_SYMBOL_REACH = 1024
};

GHashTable *module_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_value);
}

void module_table_add(GHashTable *table, uint64_t address, void *value)
{
    g_hash_table_insert(table, g_memdup2(&address, sizeof address), value);
}

static void read_headers(Module *module, Elf *elf)
{
    GElf_Phdr segment;
    bool has_interpreter = false, has_thread_storage = false;

    module->low = UINT64_MAX;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        has_interpreter |= segment.p_type == PT_INTERP;
        has_thread_storage |= segment.p_type == PT_TLS;
        if (segment.p_type == PT_LOAD) {
            module->low = MIN(module->low, segment.p_vaddr - segment.p_offset);
            module->high = MAX(module->high, segment.p_vaddr + segment.p_memsz);
        }
    }
    GElf_Ehdr header = {0};

    /* A static C library brings thread-local storage; a shared library has no entry point. */
    gelf_getehdr(elf, &header);
    module->is_static_program = !has_interpreter && has_thread_storage && header.e_entry != 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr entry;

        module->has_symbol_table |= gelf_getshdr(section, &entry) && entry.sh_type == SHT_SYMTAB;
    }
    module->bytes = (const uint8_t *)elf_rawfile(elf, &module->size);
}

static Module *open_descriptor(const char *path, int descriptor)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    g_auto(Descriptor) file = descriptor;
    Module *module = g_new0(Module, 1);
    Dwarf_Addr bias;

    module->session = dwfl_begin(&callbacks);
    module->strings = g_string_chunk_new(1024);
    module->symbols = module_table_new(g_free);
    module->places = module_table_new((GDestroyNotify)g_array_unref);
    module->unwind_rows = module_table_new(free);
    module->known_functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    if (file >= 0 && module->session)
        module->handle = dwfl_report_elf(module->session, path, path, file, 0, true);
    if (!module->handle) {
        module_free(module);
        return NULL;
    }
    file = -1; /* the session has it */
    dwfl_report_end(module->session, NULL, NULL);
    read_headers(module, dwfl_module_getelf(module->handle, &bias));
    return module;
}

Module *module_open(const char *path)
{
    Module *module = open_descriptor(path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));

    if (module)
        module->path = g_strdup(path);
    return module;
}

Module *module_from_image(const GString *image)
{
    const int file = memfd_create("module", MFD_CLOEXEC);

    files_write_all(file, image->str, image->len);
    Module *module = open_descriptor("/", file);

    if (module)
        module->image = image;
    return module;
}

void module_free(Module *module)
{
    if (!module)
        return;
    g_hash_table_unref(module->symbols);
    g_hash_table_unref(module->places);
    g_hash_table_unref(module->unwind_rows);
    g_array_unref(module->known_functions);
    g_string_chunk_free(module->strings);
    dwfl_end(module->session);
    g_free(module->path);
    g_free(module);
}

const char *module_demangle(Module *module, const char *name)
{
    const bool is_mangled = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
    const char *start = name + (name[0] == '.'); /* ELFv1 marks a function's code so */

    /* Drops versions, and what the optimiser adds to its copies, such as ".constprop.0". */
    g_autofree char *plain = g_strndup(start, strcspn(start, "@"));
    static const char *const suffixes[] = {".constprop", ".isra", ".part", ".cold", ".lto_priv"};

    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (strstr(plain, suffixes[i]))
            *strstr(plain, suffixes[i]) = '\0';
    g_autofree char *readable = is_mangled ? cplus_demangle(plain, DMGL_AUTO) : NULL;

    return g_string_chunk_insert_const(module->strings, readable ? readable : plain);
}

static bool lies_in(const Module *module, uint64_t start, uint64_t address)
{
    GElf_Off offset = 0;

    return dwfl_module_addrinfo(module->handle, address, &offset, &(GElf_Sym){0}, NULL, NULL,
                                NULL) &&
           address - offset == start;
}

/* A symbol with no size ends where the next begins. */
static uint64_t measure_symbol(const Module *module, uint64_t start)
{
    uint64_t inside = 0, outside = SIZELESS_SYMBOL_REACH;

    while (outside - inside > 1) {
        const uint64_t middle = (inside + outside) / 2;

        if (lies_in(module, start, start + middle))
            inside = middle;
        else
            outside = middle;
    }
    return outside;
}

Symbol module_symbol(Module *module, uint64_t address)
{
    const Symbol *known = g_hash_table_lookup(module->symbols, &address);

    if (known)
        return *known;
    GElf_Off offset = 0;
    GElf_Sym entry = {0};
    const char *name =
        dwfl_module_addrinfo(module->handle, address, &offset, &entry, NULL, NULL, NULL);
    const bool is_label =
        entry.st_size == 0 && GELF_ST_TYPE(entry.st_info) != STT_FUNC && (!name || name[0] == '_');
    Symbol symbol = {0};

    /* Assemblers give hand-written functions no size, and linkers their labels such as _end. */
    if (name && *name && !is_label && (entry.st_size || offset < SIZELESS_SYMBOL_REACH)) {
        const uint64_t size = entry.st_size ? entry.st_size
                              : offset      ? module_symbol(module, address - offset).size
                                            : measure_symbol(module, address);

        if (offset < size)
            symbol = (Symbol){module_demangle(module, name), address - offset, size};
    }
    module_table_add(module->symbols, address, g_memdup2(&symbol, sizeof symbol));
    return symbol;
}

Dwarf_Frame *module_unwind_row(Module *module, uint64_t address)
{
    Dwarf_CFI *(*const tables[])(Dwfl_Module *, Dwarf_Addr *) = {dwfl_module_eh_cfi,
                                                                 dwfl_module_dwarf_cfi};
    void *known;

    if (g_hash_table_lookup_extended(module->unwind_rows, &address, NULL, &known))
        return known;
    Dwarf_Frame *row = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(tables) && !row; i++) {
        Dwarf_Addr bias;
        Dwarf_CFI *table = tables[i](module->handle, &bias);

        if (table && dwarf_cfi_addrframe(table, address - bias, &row) != 0)
            row = NULL;
    }
    module_table_add(module->unwind_rows, address, row);
    return row;
}
