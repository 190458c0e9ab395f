// The choice of a network, and the one that runs everywhere.
#include "cpu/sort/vector/network.h"

#include "core/integers.h"
#include "cpu/runtime/simd.h"

#include <string.h>

#define LANES 4
#define EACH_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x)
#define NETWORKS networks_of_4_lanes
#define TARGET

typedef uint32_t lanes __attribute__((vector_size(16), may_alias));

IMPEL_INLINE void exchange(lanes *a, lanes *b) {
  const lanes difference = (*a ^ *b) & (lanes)(*a > *b);
  *a ^= difference;
  *b ^= difference;
}

#include "cpu/sort/vector/network_body.h"

enum {
  SMALLEST_MATRIX = 16,
  LARGEST_MATRIX = 4096, // it should stay in the first cache
  ALWAYS_PADDED = 256,
};

size_t network_limit(void) {
  static const size_t limits[] = {[IMPEL_SIMD_PORTABLE] = ALWAYS_PADDED,
                                  [IMPEL_SIMD_AVX2] = LONGEST_NETWORK,
                                  [IMPEL_SIMD_AVX512] = LONGEST_NETWORK};
  return limits[simd_level()];
}

static const network_set *networks_for(size_t size) {
  (void)size;
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX512 && size >= (size_t)16 * 16) return &networks_of_16_lanes;
  if (simd_level() >= IMPEL_SIMD_AVX2 && size >= (size_t)8 * 8) return &networks_of_8_lanes;
#endif
  return &networks_of_4_lanes;
}

size_t network_room(size_t count) { return (size_t)power_of_two_from(larger((int64_t)count, SMALLEST_MATRIX)); }

static void pad(uint32_t *words, size_t count, size_t size) {
  if (count < size) memset(words + count, 0xff, (size - count) * sizeof *words);
}

// What would be mostly padding is split into a full half and the rest.
void network_sort(uint32_t *out, uint32_t *words, size_t count) {
  const size_t size = network_room(count), half = size / 2;
  if (size <= ALWAYS_PADDED || (size <= LARGEST_MATRIX && count > size - size / 4)) {
    pad(words, count, size);
    networks_for(size)->sort(out, words, size);
    return;
  }
  const size_t rest = count - half, rest_size = network_room(rest);
  network_sort(out, words, half);
  network_sort(out + half, words + half, rest);
  pad(out + half, rest, rest_size);
  networks_for(size)->merge(out, half, rest_size);
}
