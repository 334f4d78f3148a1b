/* Profiles as text for a terminal. `rows` limits the length of a table. */
#pragma once

#include "profile/profile.h"

/* A table by function, and one by line. */
void tables_write(const Profile *profile, unsigned rows, GString *out);

/* One table of functions, with a column for each Profile. */
void tables_compare(const GPtrArray *profiles, unsigned rows, GString *out);

/* The disassembly of the named function or, with NULL, of the hottest. False if there is none. */
bool tables_annotate(const Profile *profile, const char *function, GString *out);
