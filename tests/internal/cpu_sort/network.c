// Networks of every width and of awkward lengths. The widest is also built here from plain vectors, so that its logic
// is tested on processors without AVX-512.
#include "support.h"

#include "cpu/runtime/simd.h"
#include "cpu/sort/vector/network.h"

#include <stdlib.h>
#include <string.h>

#define LANES 16
#define FOUR_LANES(f, first, x) f(first, x), f(first + 1, x), f(first + 2, x), f(first + 3, x)
#define EACH_LANE(f, x) FOUR_LANES(f, 0, x), FOUR_LANES(f, 4, x), FOUR_LANES(f, 8, x), FOUR_LANES(f, 12, x)
#define NETWORKS plain_wide_networks
#define TARGET

typedef uint32_t lanes __attribute__((vector_size(64), may_alias));

__attribute__((noinline)) static void exchange(lanes *a, lanes *b) {
  for (int lane = 0; lane < LANES; lane++) {
    const uint32_t left = (*a)[lane], right = (*b)[lane];
    (*a)[lane] = left < right ? left : right;
    (*b)[lane] = left < right ? right : left;
  }
}

#include "cpu/sort/vector/network_body.h"

static _Alignas(CACHE_LINE) uint32_t words[LONGEST_NETWORK], out[LONGEST_NETWORK], expected[LONGEST_NETWORK];

static int compare_words(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void fill(size_t count) {
  for (size_t i = 0; i < count; i++) words[i] = expected[i] = i % 9 ? (uint32_t)random_bits() : UINT32_MAX;
  qsort(expected, count, sizeof *expected, compare_words);
}

static void test_lengths(void) {
  for (size_t count = 1; count <= LONGEST_NETWORK; count += count < 300 ? 1 : count / 5) {
    note_case("%zu words at level %d", count, simd_level());
    fill(count);
    network_sort(out, words, count);
    EXPECT(memcmp(out, expected, count * sizeof *out) == 0);
  }
}

static void test_wide(size_t first, size_t second) {
  note_case("%zu and %zu words in 16 lanes", first, second);
  fill(first + second);
  NETWORKS.sort(out, words, first);
  qsort(memcpy(out + first, words + first, second * sizeof *out), second, sizeof *out, compare_words);
  NETWORKS.merge(out, first, second);
  EXPECT(memcmp(out, expected, (first + second) * sizeof *out) == 0);
}

int main(void) {
  for (impel_simd level = IMPEL_SIMD_PORTABLE; level <= simd_best_level(); level++) {
    simd_chosen_level = level;
    test_lengths();
  }
  for (size_t first = (size_t)LANES * LANES; first <= LONGEST_NETWORK / 2; first *= 2)
    for (size_t second = LANES; second <= first; second *= 2) test_wide(first, second);
  return EXIT_SUCCESS;
}
