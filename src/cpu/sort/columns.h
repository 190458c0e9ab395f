// Moves the keys and values of a sort as bytes, with loops of their own for the common sizes.
#ifndef IMPEL_CPU_SORT_COLUMNS_H
#define IMPEL_CPU_SORT_COLUMNS_H

#include <stddef.h>
#include <stdint.h>

typedef struct column {
  char *data;
  size_t size; // at most MAX_SORTED_BYTES
} column;

static inline char *column_at(column in, int64_t position) { return in.data + (size_t)position * in.size; }
static inline column column_from(column in, int64_t position) { return (column){column_at(in, position), in.size}; }

// Memory to prefetch, `size` bytes for each key: what follows the keys, and where they will be written.
typedef struct upcoming {
  const char *keys, *targets;
  size_t size;
} upcoming;

// counts[buckets[i]]++
void count_buckets(uint16_t *counts, const uint16_t *buckets, size_t count, upcoming next);

// to[cursors[buckets[i]]++] = from[i]
void column_scatter(char *to, column from, size_t count, const uint16_t *buckets, uint16_t *cursors);

// Puts element `origins[i] & mask` at position i. `spare` has room for the elements.
void column_permute(column in, size_t count, const uint32_t *origins, uint32_t mask, char *spare);

// Swaps the `count` elements from `in` on with those that lead up to `last`, in reverse.
void column_mirror(column in, size_t count, char *last);

#endif
