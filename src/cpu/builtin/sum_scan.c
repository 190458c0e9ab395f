// A group of 32 bytes is scanned by Sklansky's method: in blocks of 2, 4 and 8 elements, the last sum of the lower half
// is added to each of the upper half. Then the sum before the group is added to all. Every SIMD level adds in this
// order, so floats have the same bits; and sums of numbers that are not negative never decrease.
#include "cpu/builtin/sum_scan.h"

#include "cpu/simd.h"

#include <string.h>

enum { GROUP_BYTES = 32 };

typedef struct number_format {
  size_t size;
  bool is_float;
} number_format;

#define FORMAT_OF(T) ((number_format){sizeof(T), (T)0.5 != 0})

// One member is in use. As a union it would be kept in an integer register.
typedef struct number {
  uint64_t integer;
  uint32_t narrow_integer;
  float single;
  double wide;
} number;

IMPEL_INLINE void *member_for(number_format format, number *any) {
  if (format.is_float) return format.size == 4 ? (void *)&any->single : (void *)&any->wide;
  return format.size == 4 ? (void *)&any->narrow_integer : (void *)&any->integer;
}

IMPEL_INLINE number load_number(number_format format, const void *numbers, size_t i) {
  number loaded = {0};
  memcpy(member_for(format, &loaded), (const char *)numbers + i * format.size, format.size);
  return loaded;
}

IMPEL_INLINE void store_number(number_format format, void *numbers, size_t i, number stored) {
  memcpy((char *)numbers + i * format.size, member_for(format, &stored), format.size);
}

// Adding it changes nothing. For floats that is -0.0, since +0.0 + -0.0 is +0.0.
static const number zero = {.single = -0.0F, .wide = -0.0};

IMPEL_INLINE number add_unless(number_format format, bool starts, number before, number own) {
  if (starts) return own;
  if (format.is_float)
    return format.size == 4 ? (number){.single = before.single + own.single} : (number){.wide = before.wide + own.wide};
  return format.size == 4 ? (number){.narrow_integer = before.narrow_integer + own.narrow_integer}
                          : (number){.integer = before.integer + own.integer};
}

IMPEL_INLINE bool starts_run(const impel_tile *tile, bool has_runs, size_t i) {
  return has_runs && ((const char *)tile->in[1])[i];
}

IMPEL_INLINE void scan_one_by_one(number_format format, const impel_tile *tile, bool has_runs, size_t done,
                                  number sum) {
  for (size_t i = done; i < tile->count; i++) {
    sum = add_unless(format, starts_run(tile, has_runs, i), sum, load_number(format, tile->in[0], i));
    store_number(format, tile->out, i, sum);
  }
}

IMPEL_INLINE number scan_group(number_format format, const impel_tile *tile, bool has_runs, size_t first, number sum) {
  const size_t width = GROUP_BYTES / format.size;
  number sums[GROUP_BYTES / 4];
  bool is_closed[GROUP_BYTES / 4]; // a run starts among the elements in the sum
#pragma GCC unroll 8
  for (size_t i = 0; i < width; i++) {
    sums[i] = load_number(format, tile->in[0], first + i);
    is_closed[i] = starts_run(tile, has_runs, first + i);
  }
#pragma GCC unroll 3
  for (size_t level = 0; level < 3; level++) {
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++) {
      if (!(i >> level & 1)) continue;
      const size_t lower = (i >> level << level) - 1;
      sums[i] = add_unless(format, is_closed[i], sums[lower], sums[i]);
      is_closed[i] |= is_closed[lower];
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < width; i++)
    store_number(format, tile->out, first + i, add_unless(format, is_closed[i], sum, sums[i]));
  return add_unless(format, is_closed[width - 1], sum, sums[width - 1]);
}

IMPEL_INLINE void scan_portable(number_format format, impel_tile *shared, bool has_runs) {
  const impel_tile tile = *shared;
  const size_t width = GROUP_BYTES / format.size;
  number sum = zero;
  size_t done = 0;
  for (; format.is_float && done + width <= tile.count; done += width)
    sum = scan_group(format, &tile, has_runs, done, sum);
  scan_one_by_one(format, &tile, has_runs, done, sum);
}

#define DEFINE_PORTABLE(name, T)                                                            \
  void name##_scan_portable(impel_tile *tile) { scan_portable(FORMAT_OF(T), tile, false); } \
  void name##_scan_runs_portable(impel_tile *tile) { scan_portable(FORMAT_OF(T), tile, true); }
EACH_SCANNED_SUM(DEFINE_PORTABLE)

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2_INLINE IMPEL_TARGET_avx2 IMPEL_INLINE

AVX2_INLINE __m256i add_vectors(number_format format, __m256i a, __m256i b) {
  if (!format.is_float) return format.size == 4 ? _mm256_add_epi32(a, b) : _mm256_add_epi64(a, b);
  return format.size == 4 ? (__m256i)((__m256)a + (__m256)b) : (__m256i)((__m256d)a + (__m256d)b);
}

AVX2_INLINE __m256i add_vectors_unless(number_format format, bool has_runs, __m256i closed, __m256i before,
                                       __m256i own) {
  const __m256i sums = add_vectors(format, before, own);
  return has_runs ? (__m256i)_mm256_blendv_ps((__m256)sums, (__m256)own, (__m256)closed) : sums;
}

// Gives each element in the upper half of a block of `block_bytes` the last one of the lower half; the rest `padding`.
AVX2_INLINE __m256i from_lower_half(number_format format, int block_bytes, __m256i elements, __m256i padding) {
  const __m256 words = (__m256)elements, padding_words = (__m256)padding;
  if (block_bytes == 8) return (__m256i)_mm256_blend_ps(padding_words, _mm256_moveldup_ps(words), 0xAA);
  if (block_bytes == 16)
    return (__m256i)(format.size == 4 ? _mm256_shuffle_ps(padding_words, words, _MM_SHUFFLE(1, 1, 1, 0))
                                      : _mm256_shuffle_ps(padding_words, words, _MM_SHUFFLE(1, 0, 1, 0)));
  const __m256i last = format.size == 4 ? _mm256_shuffle_epi32(elements, _MM_SHUFFLE(3, 3, 3, 3))
                                        : _mm256_shuffle_epi32(elements, _MM_SHUFFLE(3, 2, 3, 2));
  return _mm256_inserti128_si256(padding, _mm256_castsi256_si128(last), 1);
}

AVX2_INLINE __m256i spread_last(number_format format, __m256i elements) {
  return format.size == 4 ? _mm256_permutevar8x32_epi32(elements, _mm256_set1_epi32(7))
                          : _mm256_permute4x64_epi64(elements, _MM_SHUFFLE(3, 3, 3, 3));
}

// All bits of each element at which a run starts.
AVX2_INLINE __m256i load_heads(number_format format, const char *heads) {
  const __m256i none = _mm256_setzero_si256();
  return format.size == 4 ? _mm256_cmpgt_epi32(_mm256_cvtepu8_epi32(_mm_loadu_si64(heads)), none)
                          : _mm256_cmpgt_epi64(_mm256_cvtepu8_epi64(_mm_loadu_si32(heads)), none);
}

AVX2_INLINE __m256i zeroes_of(number_format format) {
  if (!format.is_float) return _mm256_setzero_si256();
  return format.size == 4 ? (__m256i)_mm256_set1_ps(-0.0F) : (__m256i)_mm256_set1_pd(-0.0);
}

AVX2_INLINE void scan_avx2(number_format format, impel_tile *shared, bool has_runs) {
  const impel_tile tile = *shared;
  const size_t width = GROUP_BYTES / format.size;
  const __m256i none = _mm256_setzero_si256();
  const __m256i zeroes = zeroes_of(format);
  __m256i before = zeroes;
  size_t done = 0;
  for (; done + width <= tile.count; done += width) {
    const void *group = (const char *)tile.in[0] + done * format.size;
    prefetch_ahead(group, TILE_BYTES / 2);
    __m256i sums = _mm256_loadu_si256(group);
    __m256i closed = has_runs ? load_heads(format, (const char *)tile.in[1] + done) : none;
#pragma GCC unroll 3
    for (int block_bytes = 8; block_bytes <= GROUP_BYTES; block_bytes *= 2) {
      if (block_bytes == (int)format.size) continue;
      sums = add_vectors_unless(format, has_runs, closed, from_lower_half(format, block_bytes, sums, zeroes), sums);
      closed |= from_lower_half(format, block_bytes, closed, none);
    }
    _mm256_storeu_si256((void *)((char *)tile.out + done * format.size),
                        add_vectors_unless(format, has_runs, closed, before, sums));
    // The same sum as the last one stored, but no shuffle lies on the chain from group to group.
    before = add_vectors_unless(format, has_runs, spread_last(format, closed), before, spread_last(format, sums));
  }
  scan_one_by_one(format, &tile, has_runs, done, load_number(format, &before, 0));
}

#define AVX512_INLINE IMPEL_TARGET_avx512 IMPEL_INLINE

enum { LEVELS = 3, GROUPS_IN_A_BATCH = 8 };

// The lanes that add at each step of a scan of runs, with a byte for each group of a batch.
typedef struct batch_masks {
  uint64_t levels[LEVELS], continues, carries;
} batch_masks;

AVX512_INLINE batch_masks masks_of(size_t width, const char *heads, size_t count) {
  static const uint8_t upper_halves[LEVELS] = {0xaa, 0xcc, 0xf0}, lower_ends[LEVELS] = {0x55, 0x22, 0x08};
  const uint64_t each_group = UINT64_MAX / UINT8_MAX;
  const __m512i flags = _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)count), heads);
  uint64_t closed = _pdep_u64(_mm512_test_epi8_mask(flags, flags), each_group * ((1U << width) - 1));
  batch_masks masks;
#pragma GCC unroll 3
  for (int level = 0; level < LEVELS; level++) {
    masks.levels[level] = each_group * upper_halves[level] & ~closed;
    closed |= (closed & each_group * lower_ends[level]) * ((2U << (1 << level)) - 2); // spreads over the upper half
  }
  masks.continues = ~closed;
  masks.carries = (~closed >> (width - 1) & each_group) * UINT8_MAX;
  return masks;
}

AVX512_INLINE __m256i add_in_lanes(number_format format, const uint64_t *masks, size_t group, __m256i before,
                                   __m256i own) {
  const __mmask8 lanes = ((const uint8_t *)masks)[group];
  if (!format.is_float)
    return format.size == 4 ? _mm256_mask_add_epi32(own, lanes, before, own)
                            : _mm256_mask_add_epi64(own, lanes, before, own);
  return format.size == 4 ? (__m256i)_mm256_mask_add_ps((__m256)own, lanes, (__m256)before, (__m256)own)
                          : (__m256i)_mm256_mask_add_pd((__m256d)own, lanes, (__m256d)before, (__m256d)own);
}

AVX512_INLINE void scan_runs_avx512(number_format format, impel_tile *shared) {
  const impel_tile tile = *shared;
  const size_t width = GROUP_BYTES / format.size, end = tile.count / width * width;
  __m256i before = zeroes_of(format);
  for (size_t done = 0; done < end;) {
    const size_t count = end - done < GROUPS_IN_A_BATCH * width ? end - done : GROUPS_IN_A_BATCH * width;
    const batch_masks masks = masks_of(width, (const char *)tile.in[1] + done, count);
    for (size_t group = 0; group < count / width; group++, done += width) {
      const void *elements = (const char *)tile.in[0] + done * format.size;
      prefetch_ahead(elements, TILE_BYTES / 2);
      __m256i sums = _mm256_loadu_si256(elements);
#pragma GCC unroll 3
      for (int level = 0; level < LEVELS; level++) {
        const int block_bytes = (int)format.size * 2 << level;
        if (block_bytes > GROUP_BYTES) continue;
        sums =
            add_in_lanes(format, &masks.levels[level], group, from_lower_half(format, block_bytes, sums, sums), sums);
      }
      _mm256_storeu_si256((void *)((char *)tile.out + done * format.size),
                          add_in_lanes(format, &masks.continues, group, before, sums));
      before = add_in_lanes(format, &masks.carries, group, before, spread_last(format, sums));
    }
  }
  scan_one_by_one(format, &tile, true, end, load_number(format, &before, 0));
}

#define DEFINE_AVX512(name, T) \
  IMPEL_TARGET_avx512 void name##_scan_runs_avx512(impel_tile *tile) { scan_runs_avx512(FORMAT_OF(T), tile); }
EACH_SCANNED_SUM(DEFINE_AVX512)

#define DEFINE_AVX2(name, T)                                                                          \
  IMPEL_TARGET_avx2 void name##_scan_avx2(impel_tile *tile) { scan_avx2(FORMAT_OF(T), tile, false); } \
  IMPEL_TARGET_avx2 void name##_scan_runs_avx2(impel_tile *tile) { scan_avx2(FORMAT_OF(T), tile, true); }
EACH_SCANNED_SUM(DEFINE_AVX2)
#endif
