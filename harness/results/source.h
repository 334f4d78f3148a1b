/* Reads one run: a results directory, also of a run that was killed, or a results.json. */
#pragma once

#include "results/document.h"

/* In the form of results.json, before contrasts and any comparison with a baseline. */
Json *source_read(const char *path, Pool *pool, GError **error);
