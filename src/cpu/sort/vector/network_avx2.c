#include "cpu/sort/vector/network.h"

#include "cpu/runtime/simd.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8
#define EACH_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x), f(4, x), f(5, x), f(6, x), f(7, x)
#define NETWORKS networks_of_8_lanes
#define TARGET IMPEL_TARGET_avx2

typedef uint32_t lanes __attribute__((vector_size(32), may_alias));

TARGET IMPEL_INLINE void exchange(lanes *a, lanes *b) {
  const __m256i left = (__m256i)*a, right = (__m256i)*b;
  *a = (lanes)_mm256_min_epu32(left, right);
  *b = (lanes)_mm256_max_epu32(left, right);
}

#include "cpu/sort/vector/network_body.h"
#endif
