/* Perf maps: a name that is found covers its address, and is one line's. */
#include "tests/fuzz/fuzz.h"

#include "diagnose/perf_map.h"

#include <string.h>

static bool is_named(PerfMap *map, const char *text, uint64_t address)
{
    const Symbol symbol = perf_map_find(map, address);

    g_assert_true(perf_map_find(map, address).name == symbol.name);
    if (!symbol.name)
        return false;
    g_assert_true(address >= symbol.start && address - symbol.start < symbol.size);
    g_assert_true(*symbol.name && !strchr(symbol.name, '\n') && strstr(text, symbol.name));
    return true;
}

static bool check(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(PerfMap) map = perf_map_parse(text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    bool has_names = false;

    for (GStrv line = lines; *line; line++) {
        char *rest;
        const uint64_t start = g_ascii_strtoull(*line, &rest, 16);

        has_names |= is_named(map, text, start);
        is_named(map, text, start - 1);
        is_named(map, text, start + g_ascii_strtoull(rest, NULL, 16));
    }
    return has_names;
}

static void seed(GPtrArray *seeds)
{
    fuzz_add_text(seeds, "1000 100 old\r\n0x1080\t0x8 new (with spaces)\nnot a line\n"
                         "ffffffffffffff00 1000 wraps");
}

const Fuzzed fuzzed_perf_map = {"perf-map", check, seed};
