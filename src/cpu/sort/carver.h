// Cuts one block of memory into arrays. A first run without a block measures how large it must be.
#ifndef IMPEL_CPU_SORT_CARVER_H
#define IMPEL_CPU_SORT_CARVER_H

#include "cpu/runtime/team.h"

typedef struct carver {
  char *block;
  size_t used;
} carver;

static inline void *carve(carver *from, int64_t count, size_t size) {
  char *array = from->block ? from->block + from->used : NULL;
  from->used += whole_lines((size_t)count * size);
  return array;
}

#endif
