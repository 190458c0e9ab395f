#include "cpu/sort/vector/network.h"

#include "cpu/runtime/simd.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 16
#define EACH_LANE(f, x)                                                                                         \
  f(0, x), f(1, x), f(2, x), f(3, x), f(4, x), f(5, x), f(6, x), f(7, x), f(8, x), f(9, x), f(10, x), f(11, x), \
      f(12, x), f(13, x), f(14, x), f(15, x)
#define NETWORKS networks_of_16_lanes
#define TARGET IMPEL_TARGET_avx512

typedef uint32_t lanes __attribute__((vector_size(64), may_alias));

// Intel's processors have one unit for minima and maxima of this width, but two for logic. So the larger word is found
// as the exclusive or of both words and the smaller.
TARGET IMPEL_INLINE void exchange(lanes *a, lanes *b) {
  enum { XOR_OF_THREE = 0x96 };
  const __m512i left = (__m512i)*a, right = (__m512i)*b, smaller = _mm512_min_epu32(left, right);
  *a = (lanes)smaller;
  *b = (lanes)_mm512_ternarylogic_epi32(left, right, smaller, XOR_OF_THREE);
}

#include "cpu/sort/vector/network_body.h"
#endif
