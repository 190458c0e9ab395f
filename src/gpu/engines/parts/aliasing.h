// Finds out whether a loop's kernel may take the pointers that its body captures as `restrict`.
#ifndef IMPEL_GPU_ENGINES_PARTS_ALIASING_H
#define IMPEL_GPU_ENGINES_PARTS_ALIASING_H

#include "core/function.h"
#include "gpu/kernels/grids/jobs.h"

typedef struct apart_pointers {
  int count;
  size_t offsets[MOST_APART]; // among the captures
  char *addresses[MOST_APART];
  size_t bytes[MOST_APART]; // of a span, or SIZE_MAX for a raw pointer
} apart_pointers;

// All pointers and spans among the captures. There are none if the body may follow others, or would gain nothing.
// Which they are depends only on its text.
apart_pointers pointers_to_restrict(const function *body);

// Whether no byte can be reached through two of them.
bool lie_apart(const apart_pointers *all);

#endif
