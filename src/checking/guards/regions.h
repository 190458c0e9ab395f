// The memory that a guarded program may touch: the arrays that its device reaches, the allocations that Impel was
// shown, and the spans that its functions captured.
#ifndef IMPEL_CHECKING_GUARDS_REGIONS_H
#define IMPEL_CHECKING_GUARDS_REGIONS_H

#include "gpu/jit/program.h"
#include "gpu/kernels/functions/guard_protocol.h"

// Starts as {0}.
typedef struct region_table {
  guard_region *regions; // in order, and apart
  size_t count, capacity;
  guard_region likely[LIKELY_REGIONS]; // those that captures point into, and then the largest
  bool is_out_of_memory;
} region_table;

bool regions_collect(region_table *table, const program *kernels, int device, failure *why);
void regions_free(region_table *table);

#endif
