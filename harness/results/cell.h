/* What the files of results/ ask about a cell: any JSON object with a case and a target. */
#pragma once

#include "base/json.h"

/* Tells the cell from every other. */
char *cell_key(const char *name, const char *target);
char *cell_key_of(const Json *cell);

/* An object with these two alone. */
Json *cell_new(const char *name, const char *target);

/* From 1. It depends on this cell alone, so that no other case's coming or going moves it. */
unsigned cell_shard(const char *name, const char *target, unsigned count);

/* Whether the case itself failed, crashed, hung or ran out of time. */
bool cell_misbehaved(const Json *result);

/* Not as expected, and not through archrig's own trouble. */
bool cell_fails_gate(const Json *result);

bool cell_is_unbuilt(const Json *result);
