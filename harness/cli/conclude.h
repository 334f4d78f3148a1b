/* How the commands that fill a results directory end. */
#pragma once

#include "results/store.h"

/* Finishes the store and prints its report. With `has_shown_lines`, a pipe has had a line for
 * each result already. */
Json *conclude_report(const ResultsStore *store, unsigned format, bool has_shown_lines,
                      GError **error);

/* For --gdb: checks that gdb is there before anything is run, and afterwards opens it on the
 * first core in the results. */
bool conclude_check_gdb(GError **error);
void conclude_in_gdb(const ResultsStore *store, const Json *results);
