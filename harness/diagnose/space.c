#include "diagnose/space.h"

#include <inttypes.h>
#include <string.h>

static void mapping_clear(void *mapping)
{
    g_free(((Mapping *)mapping)->name);
}

static void add_mapping(Space *space, const char *line)
{
    enum {
        RANGE,
        PERMISSIONS,
        OFFSET,
        DEVICE,
        INODE,
        NAME,
        FIELDS
    };
    g_auto(GStrv) fields = g_strsplit(line, " ", FIELDS);
    const guint count = space->mappings->len;
    char *after_start;

    if (g_strv_length(fields) < NAME || strlen(fields[PERMISSIONS]) < 3)
        return;
    Mapping mapping = {
        .start = g_ascii_strtoull(fields[RANGE], &after_start, 16),
        .offset = g_ascii_strtoull(fields[OFFSET], NULL, 16),
        .is_readable = fields[PERMISSIONS][0] == 'r',
        .is_writable = fields[PERMISSIONS][1] == 'w',
        .is_executable = fields[PERMISSIONS][2] == 'x',
    };

    mapping.end = *after_start ? g_ascii_strtoull(after_start + 1, NULL, 16) : 0;
    if (mapping.end <= mapping.start ||
        (count > 0 && mapping.start < g_array_index(space->mappings, Mapping, count - 1).end))
        return;
    mapping.name = g_strdup(fields[NAME] ? g_strchug(fields[NAME]) : "");
    g_array_append_val(space->mappings, mapping);
}

Space *space_new(const Arch *arch, bool is_big_endian, const char *maps, const char *perf_map)
{
    Space *space = g_new(Space, 1);
    g_auto(GStrv) lines = g_strsplit(maps, "\n", 0);

    *space = (Space){.arch = arch,
                     .is_big_endian = is_big_endian,
                     .mappings = g_array_new(FALSE, FALSE, sizeof(Mapping)),
                     .perf_map = perf_map_parse(perf_map)};
    g_array_set_clear_func(space->mappings, mapping_clear);
    for (GStrv line = lines; *line; line++)
        add_mapping(space, *line);
    return space;
}

void space_free(Space *space)
{
    g_array_unref(space->mappings);
    perf_map_free(space->perf_map);
    g_free(space);
}

void space_place_module(Space *space, guint index, Module *module)
{
    const Mapping *first = &g_array_index(space->mappings, Mapping, index);
    const uint64_t bias = first->start - module->low;

    for (guint i = index; i < space->mappings->len; i++) {
        Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        /* The end of its .bss is anonymous, and may have merged with the heap. */
        const bool is_bss = !*mapping->name || strcmp(mapping->name, "[heap]") == 0;

        if (mapping->start - bias >= module->high)
            break;
        if (strcmp(mapping->name, first->name) == 0 || (is_bss && !mapping->is_executable)) {
            mapping->module = module;
            mapping->bias = bias;
        }
    }
}

const Mapping *space_mapping(const Space *space, uint64_t address)
{
    guint low = 0, high = space->mappings->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, middle);

        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

bool space_is_code(const Space *space, uint64_t address)
{
    const Mapping *mapping = space_mapping(space, address);

    return mapping && mapping->is_executable;
}

bool space_read(const Space *space, uint64_t address, void *bytes, size_t length)
{
    return address + length >= address && space->read(space, address, bytes, length);
}

uint64_t space_decode(const Space *space, const void *bytes, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | ((const uint8_t *)bytes)[space->is_big_endian ? i : size - 1 - i];
    return value;
}

bool space_number(const Space *space, uint64_t address, size_t size, uint64_t *value)
{
    uint8_t bytes[sizeof *value];

    if (size > sizeof bytes || !space_read(space, address, bytes, size))
        return false;
    *value = space_decode(space, bytes, size);
    return true;
}

bool space_word(const Space *space, uint64_t address, uint64_t *value)
{
    return space_number(space, address, space->arch->word_size, value);
}

uint32_t space_instruction(const Space *space, uint64_t address)
{
    uint64_t instruction = 0;

    space_number(space, address, sizeof(uint32_t), &instruction);
    return (uint32_t)instruction;
}

Symbol space_function(const Space *space, uint64_t address)
{
    const Mapping *mapping = space_mapping(space, address);
    Symbol symbol = perf_map_find(space->perf_map, address);

    if (!symbol.name && mapping && mapping->module) {
        symbol = module_symbol(mapping->module, address - mapping->bias);
        symbol.start += mapping->bias;
    }
    return symbol;
}

char *space_name_address(const Space *space, uint64_t address)
{
    const Symbol symbol = space_function(space, address);

    if (!symbol.name)
        return g_strdup_printf("0x%" PRIx64, address);
    if (address == symbol.start)
        return g_strdup(symbol.name);
    return g_strdup_printf("%s+0x%" PRIx64, symbol.name, address - symbol.start);
}
