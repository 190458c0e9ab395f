// A block from each end is set aside, which leaves a gap there. Each step reads a block beside the narrower gap, and
// writes its low words into the front gap and its high ones into the back gap.
#include "cpu/sort/vector/split.h"

#include "cpu/runtime/simd.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

enum { BLOCK_VECTORS = 8, MOST_LANES = 16, READ_AHEAD = 4096 /* bytes */ };
_Static_assert(2 * BLOCK_VECTORS * MOST_LANES <= FEWEST_SPLIT, "Two blocks are set aside.");

typedef uint32_t word __attribute__((may_alias, aligned(1)));

// The low words end at `low`, and the high ones begin at `high`.
typedef struct fronts {
  word *low, *high;
} fronts;

// Loads some vectors, and then places their words. It may write a whole vector into each gap for each.
typedef void placer(fronts *at, const word *from, int vectors, split_rule rule);

IMPEL_INLINE size_t split_by(placer *place, ptrdiff_t lanes, word *words, size_t count, split_rule rule) {
  const ptrdiff_t block = BLOCK_VECTORS * lanes;
  uint32_t aside[3 * BLOCK_VECTORS * MOST_LANES];
  fronts at = {words, words + count};
  const word *unread = at.low + block, *unread_end = at.high - block;
  memcpy(aside, at.low, (size_t)block * sizeof(word));
  memcpy(aside + block, unread_end, (size_t)block * sizeof(word));
  while (unread_end - unread >= block) {
    const word *from = unread;
    ptrdiff_t ahead = READ_AHEAD;
    if (unread - at.low <= block) {
      unread += block;
      __asm__ volatile(""); // keeps the branch, or each block's loads would wait for the counts of the one before
    } else {
      from = unread_end -= block;
      ahead = -READ_AHEAD;
    }
    UNROLLED for (ptrdiff_t line = 0; line < block; line += CACHE_LINE / sizeof(word))
        __builtin_prefetch((const void *)((uintptr_t)(from + line) + (uintptr_t)ahead));
    place(&at, from, BLOCK_VECTORS, rule);
  }

  // Now there is one gap. Once it holds whole vectors, the two stores for each either coincide or do not touch.
  memcpy(aside + 2 * block, unread, (size_t)(unread_end - unread) * sizeof(word));
  const uint32_t *next = aside;
  for (ptrdiff_t odd = (at.high - at.low) % lanes; odd > 0; odd--, next++) {
    const bool is_high = (int32_t)(*next ^ rule.flip) > (int32_t)(rule.pivot ^ rule.flip);
    *at.low = at.high[-1] = *next;
    at.low += !is_high;
    at.high -= is_high;
  }
  for (; at.low < at.high; next += lanes) place(&at, next, 1, rule);
  return (size_t)(at.low - words);
}

// For each mask of high lanes, the lanes in their new order, four bits each. The high ones fill in from the back.
#define HIGH_BEFORE(m, lane) __builtin_popcount((m) & ((1 << (lane)) - 1))
#define MOVED(m, lane) \
  ((uint32_t)(lane) << 4 * ((m) >> (lane)&1 ? 7 - HIGH_BEFORE(m, lane) : (lane)-HIGH_BEFORE(m, lane)))
#define ORDER(m) (MOVED(m, 1) | MOVED(m, 2) | MOVED(m, 3) | MOVED(m, 4) | MOVED(m, 5) | MOVED(m, 6) | MOVED(m, 7))
#define ORDER_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDER_16(m) ORDER_4(m), ORDER_4((m) + 4), ORDER_4((m) + 8), ORDER_4((m) + 12)
#define ORDER_64(m) ORDER_16(m), ORDER_16((m) + 16), ORDER_16((m) + 32), ORDER_16((m) + 48)
__extension__ static const uint32_t orders[256] = {ORDER_64(0), ORDER_64(64), ORDER_64(128), ORDER_64(192)};

IMPEL_TARGET_avx2 IMPEL_INLINE void place_avx2(fronts *at, const word *from, int vectors, split_rule rule) {
  enum { LANES = 8 };
  const __m256i flip = _mm256_set1_epi32((int)rule.flip), pivot = _mm256_set1_epi32((int)(rule.pivot ^ rule.flip));
  const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
  __m256i loaded[BLOCK_VECTORS];
  ptrdiff_t moved = 0; // how far the high front has gone, which also places the low one
  UNROLLED for (int v = 0; v < vectors; v++) loaded[v] = _mm256_loadu_si256((const __m256i_u *)from + v);
  UNROLLED for (int v = 0; v < vectors; v++) {
    const unsigned high = (unsigned)_mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(loaded[v] ^ flip, pivot));
    const __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)orders[high]), shifts);
    const __m256i parted = _mm256_permutevar8x32_epi32(loaded[v], order);
    _mm256_storeu_si256((__m256i_u *)(at->low + (moved + (ptrdiff_t)v * LANES)), parted);
    _mm256_storeu_si256((__m256i_u *)(at->high + moved) - 1, parted);
    moved -= __builtin_popcountll(high);
  }
  *at = (fronts){at->low + (moved + (ptrdiff_t)vectors * LANES), at->high + moved};
}

IMPEL_TARGET_avx512 IMPEL_INLINE void place_avx512(fronts *at, const word *from, int vectors, split_rule rule) {
  const __m512i flip = _mm512_set1_epi32((int)rule.flip), pivot = _mm512_set1_epi32((int)(rule.pivot ^ rule.flip));
  __m512i loaded[BLOCK_VECTORS];
  ptrdiff_t moved = 0;
  UNROLLED for (int v = 0; v < vectors; v++) loaded[v] = _mm512_loadu_si512((const __m512i_u *)from + v);
  UNROLLED for (int v = 0; v < vectors; v++) {
    const __mmask16 high = _mm512_cmpgt_epi32_mask(loaded[v] ^ flip, pivot);
    const ptrdiff_t high_count = __builtin_popcountll(high);
    _mm512_storeu_si512(at->low + (moved + (ptrdiff_t)v * MOST_LANES),
                        _mm512_mask_compress_epi32(loaded[v], _knot_mask16(high), loaded[v]));
    moved -= high_count;
    _mm512_mask_storeu_epi32(at->high + moved, (__mmask16)_bzhi_u32(UINT32_MAX, (unsigned)high_count),
                             _mm512_mask_compress_epi32(loaded[v], high, loaded[v]));
  }
  *at = (fronts){at->low + (moved + (ptrdiff_t)vectors * MOST_LANES), at->high + moved};
}

IMPEL_TARGET_avx2 static size_t split_avx2(void *words, size_t count, split_rule rule) {
  return split_by(place_avx2, sizeof(__m256i) / sizeof(word), words, count, rule);
}

IMPEL_TARGET_avx512 static size_t split_avx512(void *words, size_t count, split_rule rule) {
  return split_by(place_avx512, sizeof(__m512i) / sizeof(word), words, count, rule);
}
#endif

splitter *best_splitter(void) {
  static splitter *const levels[IMPEL_SIMD_LEVELS] = {NULL, IMPEL_ON_X86(split_avx2, split_avx512)};
  return levels[simd_level()];
}
