// Runs a job whose limit, if it has one, can be read now.
#ifndef IMPEL_EXEC_QUEUED_LIMIT_H
#define IMPEL_EXEC_QUEUED_LIMIT_H

#include "job.h"

bool job_run_within_limit(const backend *engines, struct work *work, const any_job *job);

#endif
