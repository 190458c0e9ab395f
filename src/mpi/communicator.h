// The library's private duplicate of a communicator. It is made at the first call, and freed with the original.
#ifndef IMPEL_MPI_COMMUNICATOR_H
#define IMPEL_MPI_COMMUNICATOR_H

#include "mpi/collective.h"

// Sets `comm`, `rank` and `ranks`. If that fails, the collective is over.
void join_communicator(collective *c, MPI_Comm original);

#endif
