/* A results directory for one cell, of whose many tries one is kept. */
#pragma once

#include "results/store.h"
#include "suite/matrix.h"

ResultsStore *keep_open(const Cell *cell, const char *directory, GError **error);

/* A place within it where tries write their files, one over the other. */
char *keep_scratch(const ResultsStore *store, unsigned index);

/* Moves the result's files from `scratch` into place, and records it. */
bool keep_result(ResultsStore *store, Json *result, const char *scratch, GError **error);
