// Where the sample sort cuts each rank's sorted part.
#ifndef IMPEL_MPI_SPLITTERS_H
#define IMPEL_MPI_SPLITTERS_H

#include "mpi/collective.h"

// The `ranks + 1` offsets in `sorted` of the elements for each rank. Null if the collective is over.
const size_t *cut_for_ranks(collective *c, const impel_range *sorted);

#endif
