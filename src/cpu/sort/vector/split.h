// Splits 32-bit words in place around a pivot, a vector at a time. Their order on either side is lost.
#ifndef IMPEL_CPU_SORT_VECTOR_SPLIT_H
#define IMPEL_CPU_SORT_VECTOR_SPLIT_H

#include <stddef.h>
#include <stdint.h>

enum { FEWEST_SPLIT = 256 };

// A word is high if it is greater than the pivot, when both are flipped by exclusive or and taken as signed.
typedef struct split_rule {
  uint32_t pivot, flip;
} split_rule;

// Moves the high words behind the others, and counts those others. There are at least FEWEST_SPLIT in all.
typedef size_t splitter(void *words, size_t count, split_rule rule);

// Null if the current SIMD level has none.
splitter *best_splitter(void);

#endif
