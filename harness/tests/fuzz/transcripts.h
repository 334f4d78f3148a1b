/* What an agent might send for a job: seeds for messages.c. */
#pragma once

#include "tests/fuzz/fuzz.h"

/* Each begins with the number of its target. */
void transcripts_add(GPtrArray *seeds);
