// Packs the flagged elements of a tile together, without a branch for each.
#ifndef IMPEL_CPU_TILES_COMPACT_H
#define IMPEL_CPU_TILES_COMPACT_H

#include <stdbool.h>
#include <stddef.h>

// Copies each from[i] whose flag is not 0, or with `inverted` is 0, and counts them. `to` has room for all `count`
// elements, and what lies past the copied ones is overwritten. It may be `from`, or lie before it.
size_t compact(void *to, const void *from, const unsigned char *flags, bool inverted, size_t size, size_t count);

#endif
