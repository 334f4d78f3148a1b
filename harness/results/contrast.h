/* Where a case passes on some targets only, says so, and which facts set the others apart. */
#pragma once

#include "base/json.h"
#include "target/target.h"

/* A target as the plan records it. */
Json *results_describe_target(const Target *target);

/* Gives each such failure a "contrast", and ends its diagnosis's summary with it. */
void results_add_contrasts(Json *results);
