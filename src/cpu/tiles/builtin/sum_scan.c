// A group of 32 bytes is scanned by Sklansky's method: in blocks of 2, 4 and 8 elements, the last sum of the lower half
// is added to each of the upper half. Then the sum before the group is added to all. Every SIMD level adds in this
// order, so floats have the same bits; and sums of numbers that are not negative never decrease.
#include "cpu/tiles/builtin/sum_scan.h"

#include "cpu/runtime/simd.h"

#include <limits.h>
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
  if (format.size < 4) return format.size == 1 ? _mm256_add_epi8(a, b) : _mm256_add_epi16(a, b);
  if (!format.is_float) return format.size == 4 ? _mm256_add_epi32(a, b) : _mm256_add_epi64(a, b);
  return format.size == 4 ? (__m256i)((__m256)a + (__m256)b) : (__m256i)((__m256d)a + (__m256d)b);
}

typedef int8_t byte_vector __attribute__((vector_size(GROUP_BYTES)));

static const byte_vector places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                                   0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Fills each half of the vector with its last element.
AVX2_INLINE __m256i spread_in_halves(number_format format, __m256i elements) {
  return _mm256_shuffle_epi8(elements, (__m256i)(places | (int8_t)(GROUP_BYTES / 2 - format.size)));
}

// Gives each element in the upper half of a block of `block_bytes` the last one of the lower half; the rest `padding`.
AVX2_INLINE __m256i from_lower_half(number_format format, int block_bytes, __m256i elements, __m256i padding) {
  const __m256 words = (__m256)elements, padding_words = (__m256)padding;
  if (block_bytes == GROUP_BYTES)
    return _mm256_inserti128_si256(padding, _mm256_castsi256_si128(spread_in_halves(format, elements)), 1);
  if (format.size < 4) { // integers, whose padding is the zero that a negative place gives
    const int8_t half = (int8_t)(block_bytes / 2);
    const byte_vector sources = (places ^ half) | (int8_t)(half - format.size);
    return _mm256_shuffle_epi8(elements, (__m256i)(sources | ((places & half) == 0)));
  }
  if (block_bytes == 8) return (__m256i)_mm256_blend_ps(padding_words, _mm256_moveldup_ps(words), 0xAA);
  return (__m256i)(format.size == 4 ? _mm256_shuffle_ps(padding_words, words, _MM_SHUFFLE(1, 1, 1, 0))
                                    : _mm256_shuffle_ps(padding_words, words, _MM_SHUFFLE(1, 0, 1, 0)));
}

AVX2_INLINE __m256i spread_last(number_format format, __m256i elements) {
  if (format.size == 4) return _mm256_permutevar8x32_epi32(elements, _mm256_set1_epi32(7));
  return _mm256_permute4x64_epi64(format.size < 4 ? spread_in_halves(format, elements) : elements,
                                  _MM_SHUFFLE(3, 3, 3, 3));
}

AVX2_INLINE __m256i zeroes_of(number_format format) {
  if (!format.is_float) return _mm256_setzero_si256();
  return format.size == 4 ? (__m256i)_mm256_set1_ps(-0.0F) : (__m256i)_mm256_set1_pd(-0.0);
}

AVX2_INLINE __m256i load_group(number_format format, const impel_tile *tile, size_t first) {
  const void *group = (const char *)tile->in[0] + first * format.size;
  prefetch_ahead(group, TILE_BYTES / 2);
  return _mm256_loadu_si256(group);
}

AVX2_INLINE void store_group(number_format format, const impel_tile *tile, size_t first, __m256i sums) {
  _mm256_storeu_si256((void *)((char *)tile->out + first * format.size), sums);
}

AVX2_INLINE void scan_avx2(number_format format, impel_tile *shared) {
  const impel_tile tile = *shared;
  const size_t width = GROUP_BYTES / format.size;
  const __m256i zeroes = zeroes_of(format);
  __m256i before = zeroes;
  size_t done = 0;
  for (; done + width <= tile.count; done += width) {
    __m256i sums = load_group(format, &tile, done);
#pragma GCC unroll 5
    for (int block_bytes = 2; block_bytes <= GROUP_BYTES; block_bytes *= 2)
      if (block_bytes > (int)format.size)
        sums = add_vectors(format, from_lower_half(format, block_bytes, sums, zeroes), sums);
    store_group(format, &tile, done, add_vectors(format, before, sums));
    // The same sum as the last one stored, but no shuffle lies on the chain from group to group.
    before = add_vectors(format, before, spread_last(format, sums));
  }
  scan_one_by_one(format, &tile, false, done, load_number(format, &before, 0));
}

enum { LEVELS = 3, GROUPS_IN_A_BATCH = 8, SIDE_BY_SIDE = 4 };

// The steps of a scan of runs: the levels, then adding the sum before to the group, then to the sum for the next group.
enum { STEP_CONTINUE = LEVELS, STEP_CARRY };

// A byte for each group of a batch, with a bit for each element at which a run starts.
AVX2_INLINE uint64_t load_heads(size_t width, const char *heads, size_t count) {
  char padded[GROUPS_IN_A_BATCH * GROUP_BYTES / 4];
  if (count < GROUPS_IN_A_BATCH * width) heads = memcpy(memset(padded, 0, sizeof padded), heads, count);
  uint64_t bits = 0;
#pragma GCC unroll 2
  for (size_t half = 0; half < 2; half++) {
    const void *from = heads + half * GROUPS_IN_A_BATCH / 2 * width;
    const __m256i flags = width == 8 ? _mm256_loadu_si256(from) : _mm256_cvtepu32_epi64(_mm_loadu_si128(from));
    bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(flags, _mm256_setzero_si256())) << 32 * half;
  }
  return ~bits;
}

// Gives each group a word, with a byte of the lanes that add for each step up to STEP_CONTINUE.
AVX2_INLINE void find_masks(uint32_t *masks, uint64_t closed) {
  static const uint8_t upper_halves[LEVELS] = {0xaa, 0xcc, 0xf0}, lower_ends[LEVELS] = {0x55, 0x22, 0x08};
  const uint64_t each_group = UINT64_MAX / UINT8_MAX;
  __m128i levels[LEVELS];
#pragma GCC unroll 3
  for (int level = 0; level < LEVELS; level++) {
    levels[level] = _mm_cvtsi64_si128((int64_t)(each_group * upper_halves[level] & ~closed));
    closed |= (closed & each_group * lower_ends[level]) * ((2U << (1 << level)) - 2); // spreads over the upper half
  }
  const __m128i low = _mm_unpacklo_epi8(levels[0], levels[1]);
  const __m128i high = _mm_unpacklo_epi8(levels[2], _mm_cvtsi64_si128((int64_t)~closed));
  _mm_storeu_si128((__m128i *)masks, _mm_unpacklo_epi16(low, high));
  _mm_storeu_si128((__m128i *)masks + 1, _mm_unpackhi_epi16(low, high));
}

// The bit of a group's word that says whether its first element adds. The carry does if the last element continues.
IMPEL_INLINE int first_bit(number_format format, int step) {
  return step == STEP_CARRY ? STEP_CONTINUE * CHAR_BIT + GROUP_BYTES / (int)format.size - 1 : step * CHAR_BIT;
}

// before + own in the lanes that add at this step, and `own` in the others
typedef __m256i masked_adder(number_format format, const uint32_t *masks, int step, __m256i before, __m256i own);

AVX2_INLINE __m256i add_and_blend(number_format format, const uint32_t *masks, int step, __m256i before, __m256i own) {
  typedef int32_t words __attribute__((vector_size(GROUP_BYTES)));
  const words elements = step == STEP_CARRY ? (words){0} : (words){0, 1, 2, 3, 4, 5, 6, 7} / (int)(format.size / 4);
  const __m256i to_signs = (__m256i)(31 - first_bit(format, step) - elements);
  const __m256 signs = (__m256)_mm256_sllv_epi32(_mm256_set1_epi32((int)*masks), to_signs);
  return (__m256i)_mm256_blendv_ps((__m256)own, (__m256)add_vectors(format, before, own), signs);
}

IMPEL_TARGET_avx512 IMPEL_INLINE __m256i add_under_mask(number_format format, const uint32_t *masks, int step,
                                                        __m256i before, __m256i own) {
  const __mmask8 mask =
      step == STEP_CARRY ? (__mmask8) - (*masks >> first_bit(format, step) & 1) : ((const uint8_t *)masks)[step];
  if (!format.is_float)
    return format.size == 4 ? _mm256_mask_add_epi32(own, mask, before, own)
                            : _mm256_mask_add_epi64(own, mask, before, own);
  return format.size == 4 ? (__m256i)_mm256_mask_add_ps((__m256)own, mask, (__m256)before, (__m256)own)
                          : (__m256i)_mm256_mask_add_pd((__m256d)own, mask, (__m256d)before, (__m256d)own);
}

// A group's steps each wait for the one before, so several groups go through them side by side. Returns
// the sum that the next group starts from.
AVX2_INLINE __m256i scan_groups(number_format format, const impel_tile *tile, masked_adder *add, const uint32_t *masks,
                                size_t first, size_t groups, __m256i before) {
  const size_t width = GROUP_BYTES / format.size;
  __m256i sums[SIDE_BY_SIDE];
#pragma GCC unroll 4
  for (size_t g = 0; g < groups; g++) sums[g] = load_group(format, tile, first + g * width);
#pragma GCC unroll 3
  for (int level = 0; level < LEVELS; level++) {
    const int block_bytes = (int)format.size * 2 << level;
    if (block_bytes > GROUP_BYTES) continue;
#pragma GCC unroll 4
    for (size_t g = 0; g < groups; g++)
      sums[g] = add(format, masks + g, level, from_lower_half(format, block_bytes, sums[g], sums[g]), sums[g]);
  }
#pragma GCC unroll 4
  for (size_t g = 0; g < groups; g++) {
    store_group(format, tile, first + g * width, add(format, masks + g, STEP_CONTINUE, before, sums[g]));
    before = add(format, masks + g, STEP_CARRY, before, spread_last(format, sums[g]));
  }
  return before;
}

AVX2_INLINE void scan_runs_by_masks(number_format format, impel_tile *shared, masked_adder *add) {
  const impel_tile tile = *shared;
  const size_t width = GROUP_BYTES / format.size, all_groups = tile.count / width;
  __m256i before = zeroes_of(format);
  for (size_t done = 0; done < all_groups; done += GROUPS_IN_A_BATCH) {
    const size_t groups = all_groups - done < GROUPS_IN_A_BATCH ? all_groups - done : GROUPS_IN_A_BATCH;
    uint32_t masks[GROUPS_IN_A_BATCH];
    find_masks(masks, load_heads(width, (const char *)tile.in[1] + done * width, groups * width));
    size_t g = 0;
    for (; g + SIDE_BY_SIDE <= groups; g += SIDE_BY_SIDE)
      before = scan_groups(format, &tile, add, masks + g, (done + g) * width, SIDE_BY_SIDE, before);
    for (; g < groups; g++) before = scan_groups(format, &tile, add, masks + g, (done + g) * width, 1, before);
  }
  scan_one_by_one(format, &tile, true, all_groups * width, load_number(format, &before, 0));
}

#define DEFINE_VECTOR_SCANS(name, T)                                                           \
  IMPEL_TARGET_avx2 void name##_scan_avx2(impel_tile *tile) { scan_avx2(FORMAT_OF(T), tile); } \
  IMPEL_TARGET_avx2 void name##_scan_runs_avx2(impel_tile *tile) {                             \
    scan_runs_by_masks(FORMAT_OF(T), tile, add_and_blend);                                     \
  }                                                                                            \
  IMPEL_TARGET_avx512 void name##_scan_runs_avx512(impel_tile *tile) {                         \
    scan_runs_by_masks(FORMAT_OF(T), tile, add_under_mask);                                    \
  }
EACH_SCANNED_SUM(DEFINE_VECTOR_SCANS)

IMPEL_TARGET_avx2 void plus_u8_scan_avx2(impel_tile *tile) { scan_avx2(FORMAT_OF(uint8_t), tile); }
IMPEL_TARGET_avx2 void plus_u16_scan_avx2(impel_tile *tile) { scan_avx2(FORMAT_OF(uint16_t), tile); }
#endif
