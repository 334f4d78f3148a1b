/* Runs a job's commands to their end, answering the host meanwhile. */
#pragma once

#include "wire/job.h"

/* No process of the job is left when this returns, unless the guest is marked as not reusable. */
WireExit watch_job(const WireJob *job);
