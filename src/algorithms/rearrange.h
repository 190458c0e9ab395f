#ifndef IMPEL_ALGORITHMS_REARRANGE_H
#define IMPEL_ALGORITHMS_REARRANGE_H

#include "algorithms/parts/steps.h"

// The elements in the random order that `seed` stands for.
view *shuffled(call *c, view *range, uint64_t seed);

#endif
