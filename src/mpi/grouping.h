// Bringing the keys of each class together, on one rank.
#ifndef IMPEL_MPI_GROUPING_H
#define IMPEL_MPI_GROUPING_H

#include "mpi/splitters.h"

// Returns the keys as scratch, class by class and otherwise in their order. Both ranges are contiguous, on the place of
// the work. `starts` gets the offset of each class, and then the length.
impel_range *group_by_class(collective *c, size_t *starts, const impel_range *keys, const impel_range *classes);

#endif
