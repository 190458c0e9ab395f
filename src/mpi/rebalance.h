#ifndef IMPEL_MPI_REBALANCE_H
#define IMPEL_MPI_REBALANCE_H

#include "mpi/collective.h"

// Where a rank's even share starts in the whole.
size_t start_of_share(const collective *c, int rank);

// This rank's even share of the range whose parts the collective's offsets describe. `part` is this rank's.
impel_range *rebalanced(collective *c, const impel_range *part);

#endif
