/* Removes old runs from results/, which happens only on request. */
#pragma once

#include "base/error.h"

/* Keeps the newest `kept`, those still running, and all that archrig did not name itself. */
bool results_prune(unsigned kept, GError **error);
