// The last step of the sample sort, on one rank.
#ifndef IMPEL_MPI_RUNS_H
#define IMPEL_MPI_RUNS_H

#include "mpi/collective.h"

// Sorts scratch that holds a sorted run from each rank, at these offsets. Returns that scratch or another.
impel_range *combine_runs(collective *c, impel_range *runs, const size_t *offsets);

#endif
