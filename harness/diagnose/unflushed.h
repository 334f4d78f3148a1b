/* What a job's processes had printed to stdout and not yet flushed, read from their memory. */
#pragma once

#include "diagnose/scene.h"

/* Only of processes whose stdout is the job's. */
GString *unflushed_text(const Scene *scene);

/* Its length, which a peek's little memory is enough for. */
uint64_t unflushed_size(const Scene *scene);
