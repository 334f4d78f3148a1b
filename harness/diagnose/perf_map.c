#include "diagnose/perf_map.h"

#include <string.h>

struct PerfMap {
    char *text; /* the names point into it */
    GArray *symbols;
    GHashTable *found; /* by address */
};

static bool parse_number(char **cursor, uint64_t *value)
{
    const char *start = *cursor + strspn(*cursor, " \t");

    *value = g_ascii_strtoull(start, cursor, 16);
    return g_ascii_isxdigit(*start) && g_ascii_isspace(**cursor);
}

PerfMap *perf_map_parse(const char *text)
{
    PerfMap *map = g_new(PerfMap, 1);

    *map = (PerfMap){g_strdup(text), g_array_new(FALSE, FALSE, sizeof(Symbol)),
                     module_table_new(NULL)};
    for (char *rest = map->text, *line; (line = strsep(&rest, "\n"));) {
        Symbol symbol;

        if (parse_number(&line, &symbol.start) && parse_number(&line, &symbol.size) &&
            *(symbol.name = g_strstrip(line)))
            g_array_append_val(map->symbols, symbol);
    }
    return map;
}

void perf_map_free(PerfMap *map)
{
    g_free(map->text);
    g_array_unref(map->symbols);
    g_hash_table_unref(map->found);
    g_free(map);
}

Symbol perf_map_find(PerfMap *map, uint64_t address)
{
    void *found = NULL;

    if (!g_hash_table_lookup_extended(map->found, &address, NULL, &found)) {
        for (guint i = map->symbols->len; !found && i-- > 0;) {
            Symbol *symbol = &g_array_index(map->symbols, Symbol, i);

            if (address >= symbol->start && address - symbol->start < symbol->size)
                found = symbol;
        }
        module_table_add(map->found, address, found);
    }
    return found ? *(const Symbol *)found : (Symbol){0};
}
