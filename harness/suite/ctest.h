/* Turns CTest's list of tests, with their properties, into cases. */
#pragma once

#include "suite/project.h"

bool ctest_import(const Suite *suite, const Build *build, const Json *tests, GPtrArray *cases,
                  GError **error);

/* The value of a property of one test in the list, or NULL. */
Json *ctest_property(const Json *entry, const char *name);

/* Gives each case, as its set-up, the tests that it depends on. `cases` is in the list's order. */
void ctest_add_setups(const Json *tests, const GPtrArray *cases);
