/* Runs a bundle again, and compares the outcome with its record. */
#pragma once

#include "replay/bundle.h"
#include "replay/keep.h"

/* Stores one result, with a "replay" object. */
bool replay(const Bundle *bundle, const char *rerun, ResultsStore *store, GError **error);
