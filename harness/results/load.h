/* Reads a results directory, also one whose run was killed, into the form of results.json. */
#pragma once

#include "base/json.h"

Json *results_load(const char *directory, GError **error);

enum {
    EXIT_AS_EXPECTED = 0,
    EXIT_UNEXPECTED = 1,
    EXIT_USAGE = 2,
    EXIT_ERRORS = 3
};

/* A run that is not complete is never a success. */
int results_exit_status(const Json *results);
