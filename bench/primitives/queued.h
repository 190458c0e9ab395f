// Queued cases time only the host: how long a call takes to return while its queue keeps up.
#ifndef BENCH_QUEUED_H
#define BENCH_QUEUED_H

#include "trial.h"

// Stands in for the operation's `run`, and gives the mean time of a call in a burst. It then waits for the outputs.
impel_status queued_run(trial *stage, double *time_us);

#endif
