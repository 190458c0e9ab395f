// Adds floats or doubles to an exact sum.
#ifndef IMPEL_CPU_TILES_BUILTIN_EXACT_TERMS_H
#define IMPEL_CPU_TILES_BUILTIN_EXACT_TERMS_H

#include "core/types.h"

#include "core/exact_sum.h"

// `size` is that of a float or of a double. It counts as at most `count` additions.
void exact_add_all(exact_sum *sum, const void *terms, size_t size, size_t count);

#endif
