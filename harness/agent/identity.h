/* Who a job runs as.
 *
 * Files in a share have their host owner, so the job needs that uid to write there. Where it is 0,
 * a user namespace shows it as an ordinary uid, and the job has no capabilities. */
#pragma once

#include "wire/job.h"

/* Once for each room. */
void identity_prepare(const WireJob *job);

/* In the new process, before exec. */
bool identity_assume(const WireJob *job);
