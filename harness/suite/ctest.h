/* Turns CTest's list of tests, with their properties, into cases. */
#pragma once

#include "suite/project.h"

bool ctest_import(const Suite *suite, const Build *build, const Json *tests, GPtrArray *cases,
                  GError **error);
