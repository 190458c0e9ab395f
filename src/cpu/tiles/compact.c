#include "cpu/tiles/compact.h"

#include "cpu/runtime/simd.h"
#include "cpu/tiles/elements.h"

#include <string.h>

// What is left to do. Elements are stored whether flagged or not, and `to` only moves on past those that are.
typedef struct packing {
  char *to;
  const char *from;
  const unsigned char *flags, *end;
  bool inverted;
} packing;

IMPEL_INLINE char *pack_one_by_one(packing rest, size_t size) {
#pragma GCC unroll 4
  for (; rest.flags < rest.end; rest.flags++, rest.from += size) {
    copy_element(rest.to, rest.from, size);
    rest.to += size * ((*rest.flags != 0) ^ rest.inverted);
  }
  return rest.to;
}

// Moving a large element costs more than a missed branch.
static char *pack_large(packing rest, size_t size) {
  for (; rest.flags < rest.end; rest.flags++, rest.from += size) {
    if ((*rest.flags != 0) == rest.inverted) continue;
    memmove(rest.to, rest.from, size);
    rest.to += size;
  }
  return rest.to;
}

static char *pack_portable(const packing *all, size_t size) {
  enum { LARGE_BYTES = 128 };
  switch (size) {
  case 1: return pack_one_by_one(*all, 1);
  case 2: return pack_one_by_one(*all, 2);
  case 4: return pack_one_by_one(*all, 4);
  case 8: return pack_one_by_one(*all, 8);
  case 16: return pack_one_by_one(*all, 16);
  default: return size < LARGE_BYTES ? pack_one_by_one(*all, size) : pack_large(*all, size);
  }
}

#ifdef __x86_64__
#include <immintrin.h>

enum { GROUP = 32 }; // flags that become one mask

// For each mask of 8 bits, the positions of those that are set, a byte each.
#define PLACED(mask, bit) ((uint64_t)((mask) >> (bit)&1) * (bit) << 8 * __builtin_popcount((mask) & ((1 << (bit)) - 1)))
#define SET_BITS(m) \
  (PLACED(m, 1) | PLACED(m, 2) | PLACED(m, 3) | PLACED(m, 4) | PLACED(m, 5) | PLACED(m, 6) | PLACED(m, 7))
#define SET_BITS_4(m) SET_BITS(m), SET_BITS((m) + 1), SET_BITS((m) + 2), SET_BITS((m) + 3)
#define SET_BITS_16(m) SET_BITS_4(m), SET_BITS_4((m) + 4), SET_BITS_4((m) + 8), SET_BITS_4((m) + 12)
#define SET_BITS_64(m) SET_BITS_16(m), SET_BITS_16((m) + 16), SET_BITS_16((m) + 32), SET_BITS_16((m) + 48)
__extension__ static const uint64_t set_bits[256] = {SET_BITS_64(0), SET_BITS_64(64), SET_BITS_64(128),
                                                     SET_BITS_64(192)};

IMPEL_TARGET_avx2 IMPEL_INLINE uint32_t load_mask(const packing *rest) {
  const __m256i flags = _mm256_loadu_si256((const void *)rest->flags);
  const uint32_t zeroes = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(flags, _mm256_setzero_si256()));
  return rest->inverted ? zeroes : ~zeroes;
}

// For each mask of 4 bits, the pairs of lanes that hold the elements whose bits are set.
#define LANE_PAIR(m, k) ((SET_BITS(m) >> 8 * (k)&3) * UINT64_C(0x200000002) + UINT64_C(0x100000000))
#define LANE_PAIRS(m) \
  { LANE_PAIR(m, 0), LANE_PAIR(m, 1), LANE_PAIR(m, 2), LANE_PAIR(m, 3) }
#define LANE_PAIRS_4(m) LANE_PAIRS(m), LANE_PAIRS((m) + 1), LANE_PAIRS((m) + 2), LANE_PAIRS((m) + 3)
__extension__ static const _Alignas(32) uint64_t lane_pairs[16][4] = {LANE_PAIRS_4(0), LANE_PAIRS_4(4), LANE_PAIRS_4(8),
                                                                      LANE_PAIRS_4(12)};

// Turns each position p into 2p and 2p + 1, for elements of two bytes.
IMPEL_TARGET_avx2 IMPEL_INLINE __m128i paired(__m128i positions) {
  const __m128i doubled = _mm_add_epi8(positions, positions);
  return _mm_unpacklo_epi8(doubled, _mm_add_epi8(doubled, _mm_set1_epi8(1)));
}

IMPEL_TARGET_avx2 IMPEL_INLINE void shuffle_avx2(void *to, const void *from, uint32_t mask, size_t size) {
  const __m128i positions = _mm_loadu_si64(&set_bits[mask]);
  if (size == 1)
    _mm_storeu_si64(to, _mm_shuffle_epi8(_mm_loadu_si64(from), positions));
  else if (size == 2)
    _mm_storeu_si128(to, _mm_shuffle_epi8(_mm_loadu_si128(from), paired(positions)));
  else
    _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32(_mm256_loadu_si256(from),
                                                        size == 4 ? _mm256_cvtepu8_epi32(positions)
                                                                  : _mm256_load_si256((const void *)lane_pairs[mask])));
}

// Packs `count` elements, a multiple of 8, whose flags are the bits of `masks`.
IMPEL_TARGET_avx2 IMPEL_INLINE void pack_by_mask_avx2(packing *rest, uint32_t masks, size_t count, size_t size) {
  const size_t width = size == 8 ? 4 : 8;
#pragma GCC unroll 8
  for (size_t done = 0; done < count; done += width, masks >>= width, rest->from += width * size) {
    const uint32_t mask = masks & ((1U << width) - 1);
    if (count == GROUP && done * size % CACHE_LINE == 0) prefetch_ahead(rest->from, TILE_BYTES);
    shuffle_avx2(rest->to, rest->from, mask, size);
    rest->to += size * (size_t)__builtin_popcount(mask);
  }
  rest->flags += count;
}

// Packs what is less than a group.
IMPEL_TARGET_avx2 IMPEL_INLINE char *pack_tail_avx2(packing rest, size_t size) {
  while (rest.end - rest.flags >= 8) {
    const int zeroes = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si64(rest.flags), _mm_setzero_si128()));
    pack_by_mask_avx2(&rest, (uint32_t)(rest.inverted ? zeroes : ~zeroes), 8, size);
  }
  return pack_one_by_one(rest, size);
}

IMPEL_TARGET_avx2 IMPEL_INLINE char *pack_groups_avx2(packing rest, size_t size) {
  while (rest.end - rest.flags >= GROUP) pack_by_mask_avx2(&rest, load_mask(&rest), GROUP, size);
  return pack_tail_avx2(rest, size);
}

// Wide elements move only if they are flagged, at one missed branch for each group.
IMPEL_TARGET_avx2 IMPEL_INLINE char *pack_flagged_avx2(packing rest, size_t size) {
  for (; rest.end - rest.flags >= GROUP; rest.flags += GROUP, rest.from += GROUP * size)
    for (uint32_t mask = load_mask(&rest); mask != 0; mask &= mask - 1, rest.to += size) {
      const char *element = rest.from + (size_t)__builtin_ctz(mask) * size;
      prefetch_ahead(element, TILE_BYTES);
      copy_element(rest.to, element, size);
    }
  return pack_portable(&rest, size);
}

IMPEL_TARGET_avx2 static char *pack_avx2(const packing *all, size_t size) {
  switch (size) {
  case 1: return pack_groups_avx2(*all, 1);
  case 2: return pack_groups_avx2(*all, 2);
  case 4: return pack_groups_avx2(*all, 4);
  case 8: return pack_groups_avx2(*all, 8);
  case 16: return pack_flagged_avx2(*all, 16);
  case 32: return pack_flagged_avx2(*all, 32);
  default: return pack_flagged_avx2(*all, size);
  }
}

// Compressing into a register and storing all of it is many times faster, on some processors, than a compressing store.
IMPEL_TARGET_avx512 IMPEL_INLINE char *pack_groups_avx512(packing rest, size_t size) {
  const size_t width = sizeof(__m512i) / size;
  for (; rest.end - rest.flags >= GROUP; rest.flags += GROUP) {
    uint32_t masks = load_mask(&rest);
#pragma GCC unroll 4
    for (size_t done = 0; done < GROUP; done += width, masks >>= width, rest.from += sizeof(__m512i)) {
      const uint32_t mask = masks & ((1U << width) - 1);
      prefetch_ahead(rest.from, TILE_BYTES);
      const __m512i elements = _mm512_loadu_si512(rest.from);
      _mm512_storeu_si512(rest.to, size == 4 ? _mm512_mask_compress_epi32(elements, (__mmask16)mask, elements)
                                             : _mm512_mask_compress_epi64(elements, (__mmask8)mask, elements));
      rest.to += size * (size_t)__builtin_popcount(mask);
    }
  }
  return pack_tail_avx2(rest, size);
}

IMPEL_TARGET_avx512 static char *pack_avx512(const packing *all, size_t size) {
  switch (size) {
  case 4: return pack_groups_avx512(*all, 4);
  case 8: return pack_groups_avx512(*all, 8);
  default: return pack_avx2(all, size);
  }
}
#endif

size_t compact(void *to, const void *from, const unsigned char *flags, bool inverted, size_t size, size_t count) {
  static char *(*const packers[IMPEL_SIMD_LEVELS])(const packing *, size_t) = {pack_portable,
                                                                               IMPEL_ON_X86(pack_avx2, pack_avx512)};
  const char *end = packers[simd_level()](&(packing){to, from, flags, flags + count, inverted}, size);
  const size_t bytes = (size_t)(end - (char *)to);
  return size & (size - 1) ? bytes / size : bytes >> __builtin_ctzll(size); // a division would show in a short call
}
