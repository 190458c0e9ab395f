// The keys at which the sample sort cuts, and the classes into which they part all keys.
#ifndef IMPEL_MPI_SPLITTERS_H
#define IMPEL_MPI_SPLITTERS_H

#include "mpi/collective.h"

// One splitter ends each rank's stretch of keys, but the last's.
typedef struct splitters {
  impel_range keys;     // in order, on the host
  impel_range frequent; // those of them that so many keys equal that ranks may have to share these
  const size_t *is_frequent;
} splitters;

// Classes ascend with the keys. Each splitter ends one, and the keys that equal a frequent splitter have their own.
typedef uint16_t key_class;
enum { MAX_SORTING_RANKS = (UINT16_MAX + 1) / 2 };
static inline size_t class_count(const collective *c) { return 2 * (size_t)c->ranks - 1; }

// `keys` is this rank's part, stored. Returns whether the collective goes on.
bool choose_splitters(collective *c, splitters *chosen, const impel_range *keys);

// The class of each key, as scratch on the place of the work.
impel_range *classify(collective *c, const splitters *by, const impel_range *keys);

// Sorts scratch in the caller's order, on the place of the work.
bool sort_here(collective *c, const impel_range *keys);

#endif
