/* What a bundle records of an outcome, and whether a replay matched it. */
#pragma once

#include "base/json.h"

/* `results_directory` holds the result's files. */
Json *record_make(const Json *result, const char *results_directory);

/* An array of phrases, empty if they match. Output and stacks count only if `is_exact`. */
Json *record_compare(const Json *recorded, const Json *replayed, bool is_exact);

/* Such as "7.2.22"; or "unknown". */
char *record_qemu_version(const char *program);
