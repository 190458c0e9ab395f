// Moving elements between ranks. They go in pieces, so MPI's 32-bit counts are no limit, and what is not plain host
// memory passes through a buffer of one piece, so MPI need not know CUDA.
#ifndef IMPEL_MPI_TRANSPORT_H
#define IMPEL_MPI_TRANSPORT_H

#include "mpi/collective.h"

// It holds any one element.
enum { PIECE_BYTES = 4 << 20 };

// These four take contiguous host ranges, whose lengths both ends know.
void send_to(collective *c, int rank, impel_range elements);
void receive_from(collective *c, int rank, impel_range elements);
void broadcast(collective *c, impel_range elements); // the root's
void add_up(collective *c, impel_range counts);      // of uint64_t

// Any range, cut into one part for each rank by `ranks + 1` offsets.
typedef struct parts {
  const impel_range *elements;
  const size_t *offsets;
} parts;

// Agrees, and then sends each rank its part of `from`, and receives each rank's part of `to`. Returns whether the
// collective goes on.
bool exchange(collective *c, parts to, parts from);

#endif
