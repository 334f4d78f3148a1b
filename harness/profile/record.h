/* Runs a job on the counted clock, and turns the agent's samples into a profile. */
#pragma once

#include "job/job.h"
#include "profile/profile.h"

/* Changes the job to suit. A job that fails or runs out of time still gives a profile. */
Profile *record_profile(Job *job, Backend *backend, unsigned interval, GError **error);
