#include "cpu/sort/columns.h"

#include "cpu/runtime/simd.h"
#include "engine.h"

#include <string.h>

enum { GROUP = 8, LAG = 64, READ_AHEAD = 4096 };

// Calls `loop` with the size as a constant where it is a common one.
#define WITH_SIZE(size, loop, ...)         \
  switch (size) {                          \
  case 1: loop(1, __VA_ARGS__); break;     \
  case 2: loop(2, __VA_ARGS__); break;     \
  case 4: loop(4, __VA_ARGS__); break;     \
  case 8: loop(8, __VA_ARGS__); break;     \
  case 16: loop(16, __VA_ARGS__); break;   \
  default: loop(size, __VA_ARGS__); break; \
  }

// Some processors let no load pass a store whose address is still unknown, which would chain each key to the one
// before. So these loops load the numbers of a whole group before they store anything.
IMPEL_INLINE void load_group(size_t *group, const uint16_t *numbers) {
#pragma GCC unroll 8
  for (size_t i = 0; i < GROUP; i++) group[i] = numbers[i];
}

void count_buckets(uint16_t *counts, const uint16_t *buckets, size_t count, upcoming next) {
  size_t done = 0;
  for (size_t group[GROUP]; done + GROUP <= count; done += GROUP) {
    for (size_t byte = done * next.size; byte < (done + GROUP) * next.size; byte += CACHE_LINE) {
      prefetch_ahead(next.keys, READ_AHEAD + byte);
      prefetch_ahead(next.targets, byte);
    }
    load_group(group, buckets + done);
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) counts[group[i]]++;
  }
  for (; done < count; done++) counts[buckets[done]]++;
}

// Stores that miss the first cache wait for each other, but prefetches do not. So each element's place is found and
// prefetched LAG elements before it is stored.
IMPEL_INLINE void scatter(size_t size, char *to, const char *from, size_t count, const uint16_t *buckets,
                          uint16_t *cursors) {
  uint16_t positions[2 * LAG];
  const size_t grouped = count - count % GROUP;
  for (size_t done = 0, group[GROUP]; done < grouped + LAG; done += GROUP) {
    if (done < grouped) {
      uint16_t *found = positions + done % (2 * LAG);
      load_group(group, buckets + done);
#pragma GCC unroll 8
      for (size_t i = 0; i < GROUP; i++) __builtin_prefetch(to + (found[i] = cursors[group[i]]++) * size, 1);
    }
    if (done < LAG) continue;
    load_group(group, positions + (done - LAG) % (2 * LAG));
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) copy_element(to + group[i] * size, from + (done - LAG + i) * size, size);
  }
  for (size_t i = grouped; i < count; i++) copy_element(to + cursors[buckets[i]]++ * size, from + i * size, size);
}

void column_scatter(char *to, column from, size_t count, const uint16_t *buckets, uint16_t *cursors) {
  WITH_SIZE(from.size, scatter, to, from.data, count, buckets, cursors);
}

IMPEL_INLINE
void gather(size_t size, char *to, const char *from, size_t count, const uint32_t *origins, uint32_t mask) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) copy_element(to + i * size, from + (origins[i] & mask) * size, size);
}

void column_permute(column in, size_t count, const uint32_t *origins, uint32_t mask, char *spare) {
  memcpy(spare, in.data, count * in.size);
  WITH_SIZE(in.size, gather, in.data, spare, count, origins, mask)
}

IMPEL_INLINE void mirror(size_t size, char *first, size_t count, char *last) {
  for (size_t i = 0; i < count; i++) {
    char held[MAX_SORTED_BYTES];
    copy_element(held, first + i * size, size);
    copy_element(first + i * size, last - i * size, size);
    copy_element(last - i * size, held, size);
  }
}

void column_mirror(column in, size_t count, char *last) { WITH_SIZE(in.size, mirror, in.data, count, last) }
