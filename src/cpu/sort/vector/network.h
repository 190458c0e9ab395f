// Sorting networks for 32-bit words that fit in a cache.
#ifndef IMPEL_CPU_SORT_VECTOR_NETWORK_H
#define IMPEL_CPU_SORT_VECTOR_NETWORK_H

#include <stddef.h>
#include <stdint.h>

enum { LONGEST_NETWORK = 1 << 16 };

// The words that a network for `count` works on, padding included. It never falls as `count` rises.
size_t network_room(size_t count);

// Up to this count a network beats counting passes at the current SIMD level.
size_t network_limit(void);

// Writes the words to `out` in order, and spoils `words`. Both are aligned to a cache line and have network_room.
void network_sort(uint32_t *out, uint32_t *words, size_t count);

// The networks for one width of vector. All sizes are powers of two.
typedef struct network_set {
  // As network_sort, for at least the square of the lanes.
  void (*sort)(uint32_t *out, uint32_t *words, size_t size);
  // Merges a sorted run with the one behind it, which is no longer, and at least one vector long.
  void (*merge)(uint32_t *words, size_t first_size, size_t second_size);
} network_set;

extern const network_set networks_of_4_lanes, networks_of_8_lanes, networks_of_16_lanes;

#endif
