// Every rank draws the same random numbers, so each knows the whole input, and checks its own part of the result.
#ifndef IMPEL_TESTS_MPI_WORLD_H
#define IMPEL_TESTS_MPI_WORLD_H

#include "kits.h"

#include <impel_mpi.h>

#define WORLD MPI_COMM_WORLD
extern int rank, ranks;

typedef enum layout { EVEN, UNEVEN, ALL_ON_FIRST, ALL_ON_LAST, EVERY_OTHER_EMPTY, LAYOUTS } layout;

// This rank's part of `length` elements.
typedef struct part {
  size_t length, begin, end;
} part;

part part_in(layout shape, size_t length);

// Each layout of none, one, a few and many elements. Each ends the case before it.
bool next_part(part *own, size_t *turn, size_t element_size);
#define EACH_PART(own, element_size)              \
  for (size_t turn = 0, once = 1; once; once = 0) \
    for (part own; next_part(&own, &turn, element_size);)

// This rank's part of some host data, on the place under test.
impel_range placed_part(const impel_type *type, const void *whole, part own);

// Where the ranks' arrays lie, when put together.
part part_of(impel_range array);

#endif
