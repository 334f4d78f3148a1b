/* The names that a JIT gives its code in /tmp/perf-PID.map: lines of START SIZE NAME, in hex. */
#pragma once

#include "diagnose/module.h"

typedef struct PerfMap PerfMap;

/* Lines of any other shape are passed over. */
PerfMap *perf_map_parse(const char *text);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/* Code is replaced over time, so the last line that covers the address wins. */
Symbol perf_map_find(PerfMap *map, uint64_t address);
