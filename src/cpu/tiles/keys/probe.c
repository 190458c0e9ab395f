// The codes and home buckets of a batch are worked out in vectors. The buckets are then read in turn, while later ones
// are on their way to the cache. With AVX2, eight narrow buckets are compared at once.
#include "cpu/tiles/keys/probe.h"

#include "core/table_code.h"
#include "cpu/runtime/simd.h"
#include "cpu/tiles/compact.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BATCH = 512, LEAD = 24, SAMPLE = 16, MOST_CACHED_BUCKETS = 8192 };

typedef uint32_t narrow_slots __attribute__((vector_size(16), may_alias));
typedef uint64_t wide_slots __attribute__((vector_size(16), may_alias));

__attribute__((noinline)) static int64_t probe_further(const impel_span *buckets, uint64_t code) {
  return impel_position_of_code(*buckets, code);
}

IMPEL_BEGIN_SHARED_CODE

IMPEL_INLINE uint64_t entry_in_narrow(const impel_narrow_bucket *bucket, uint64_t code) {
  const narrow_slots hits = (narrow_slots)(*(const narrow_slots *)bucket->codes == (uint32_t)(code >> 32));
  const wide_slots halves = (wide_slots)(hits & *(const narrow_slots *)bucket->entries);
  const uint64_t pair = halves[0] | halves[1];
  return (uint32_t)(pair | pair >> 32) & -(uint32_t)((uint32_t)code == 0);
}

IMPEL_INLINE uint64_t entry_in_wide(const impel_wide_bucket *bucket, uint64_t code) {
  const wide_slots *codes = (const wide_slots *)bucket->codes, *entries = (const wide_slots *)bucket->entries;
  const wide_slots halves =
      ((wide_slots)(codes[0] == code) & entries[0]) | ((wide_slots)(codes[1] == code) & entries[1]);
  return halves[0] | halves[1];
}

IMPEL_INLINE void probe_batch(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count,
                              bool is_narrow) {
  const size_t size = is_narrow ? sizeof(impel_narrow_bucket) : sizeof(impel_wide_bucket);
  const uint32_t bucket_count = (uint32_t)buckets->length;
  const char *first = buckets->memory.data;
  uint64_t codes[BATCH], offsets[BATCH + LEAD];
  for (size_t i = 0; i < count; i++) {
    codes[i] = impel_code_of(hashes[i]);
    offsets[i] = (uint64_t)impel_home_bucket(codes[i], bucket_count) * size;
  }
  memset(offsets + count, 0, LEAD * sizeof *offsets);
  for (size_t i = 0; i < LEAD; i++) __builtin_prefetch(first + offsets[i]);
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(first + offsets[i + LEAD]);
    const impel_narrow_bucket *narrow = (const void *)(first + offsets[i]);
    const impel_wide_bucket *wide = (const void *)narrow;
    const uint64_t found = (is_narrow ? entry_in_narrow(narrow, codes[i]) : entry_in_wide(wide, codes[i])) >> 1;
    const bool is_settled = found | (~(is_narrow ? narrow->entries[0] : wide->entries[0]) & 1);
    out[i] = __builtin_expect(is_settled, true) ? (int64_t)found - 1 : probe_further(buckets, codes[i]);
  }
}

IMPEL_INLINE void probe_either(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count) {
  if (impel_is_narrow(buckets->memory.element))
    probe_batch(out, buckets, hashes, count, true);
  else
    probe_batch(out, buckets, hashes, count, false);
}

IMPEL_INLINE bool are_all_found(const int32_t *positions, size_t count) {
  int32_t all = 0;
  for (size_t i = 0; i < count; i++) all |= positions[i];
  return all >= 0;
}

static size_t batch_length(size_t done, size_t count) { return count - done < BATCH ? count - done : BATCH; }

#ifdef __x86_64__
enum { LANES = 8, BUCKET_WORDS = sizeof(impel_narrow_bucket) / sizeof(uint64_t) };

static bool suits_lanes(const impel_span *buckets) {
  return impel_is_narrow(buckets->memory.element) && buckets->length <= UINT32_MAX / BUCKET_WORDS;
}

IMPEL_TARGET_avx2 IMPEL_INLINE __m256i load_lanes(const void *from) { return _mm256_loadu_si256(from); }
IMPEL_TARGET_avx2 IMPEL_INLINE void store_lanes(void *to, __m256i lanes) { _mm256_storeu_si256(to, lanes); }

// Buckets are found by their distances in words, which an address can scale.
IMPEL_INLINE const impel_narrow_bucket *bucket_at(const uint64_t *first, uint32_t distance) {
  return (const impel_narrow_bucket *)(first + distance);
}

// As impel_home_bucket, in words.
IMPEL_TARGET_avx2 IMPEL_INLINE __m256i homes_of(__m256i codes, uint32_t bucket_count) {
  const __m256i count = _mm256_set1_epi64x(bucket_count);
  const __m256i even = _mm256_mul_epu32(codes, count), odd = _mm256_mul_epu32(_mm256_srli_epi64(codes, 32), count);
  return _mm256_slli_epi32(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa), __builtin_ctz(BUCKET_WORDS));
}

// For two buckets, the entry that matches each half of `codes`, and the bit which says that a code has passed on.
IMPEL_TARGET_avx2 IMPEL_INLINE __m256i match_two(const uint64_t *first, const uint32_t *homes, __m256i codes) {
  const impel_narrow_bucket *low = bucket_at(first, homes[0]), *high = bucket_at(first, homes[LANES / 2]);
  const __m256i held = _mm256_loadu2_m128i((const void *)high->codes, (const void *)low->codes);
  return _mm256_loadu2_m128i((const void *)high->entries, (const void *)low->entries) &
         (_mm256_cmpeq_epi32(held, codes) | _mm256_setr_epi32(1, 0, 0, 0, 1, 0, 0, 0));
}

IMPEL_TARGET_avx2 IMPEL_INLINE __m256i match_eight(const uint64_t *first, const uint32_t *homes, __m256i codes) {
  const __m256i a = match_two(first, homes, _mm256_shuffle_epi32(codes, 0x00)),
                b = match_two(first, homes + 1, _mm256_shuffle_epi32(codes, 0x55)),
                c = match_two(first, homes + 2, _mm256_shuffle_epi32(codes, 0xaa)),
                d = match_two(first, homes + 3, _mm256_shuffle_epi32(codes, 0xff));
  const __m256i ab = _mm256_unpacklo_epi32(a, b) | _mm256_unpackhi_epi32(a, b),
                cd = _mm256_unpacklo_epi32(c, d) | _mm256_unpackhi_epi32(c, d);
  return _mm256_unpacklo_epi64(ab, cd) | _mm256_unpackhi_epi64(ab, cd);
}

// Follows the listed codes from bucket to bucket, all of them one step at a time.
IMPEL_INLINE void probe_passed_on(int32_t *out, const impel_span *buckets, const uint32_t *codes, uint32_t *homes,
                                  uint16_t *listed, size_t count) {
  const uint32_t end = (uint32_t)buckets->length * BUCKET_WORDS;
  for (size_t left = 0; count > 0; count = left, left = 0)
    for (size_t k = 0; k < count; k++) {
      const size_t i = listed[k];
      homes[i] = homes[i] + BUCKET_WORDS < end ? homes[i] + BUCKET_WORDS : 0;
      const impel_narrow_bucket *next = bucket_at(buckets->memory.data, homes[i]);
      out[i] = (int32_t)(entry_in_narrow(next, (uint64_t)codes[i] << 32) >> 1) - 1;
      listed[left] = (uint16_t)i;
      left += (out[i] < 0) & next->entries[0];
    }
}

// `count` is a multiple of LANES. The few codes that their home buckets do not settle wait until the end, so that no
// missed branch holds up the reading of buckets.
IMPEL_TARGET_avx2 static bool probe_by_lanes(int32_t *out, const impel_span *buckets, const uint32_t *hashes,
                                             size_t count) {
  const uint64_t *first = buckets->memory.data;
  const uint32_t bucket_count = (uint32_t)buckets->length;
  const bool prefetches = bucket_count > MOST_CACHED_BUCKETS;
  uint32_t codes[BATCH], homes[BATCH + LEAD];
  uint8_t unsettled[BATCH / LANES] = {0};
  for (size_t i = 0; i < count; i++) codes[i] = (uint32_t)(impel_code_of(hashes[i]) >> 32);
  for (size_t i = 0; i < count; i += LANES) store_lanes(homes + i, homes_of(load_lanes(codes + i), bucket_count));
  memset(homes + count, 0, LEAD * sizeof *homes);
  for (size_t i = 0; prefetches && i < LEAD; i++) __builtin_prefetch(first + homes[i]);
  __m256i all = _mm256_setzero_si256();
  for (size_t i = 0; i < count; i += LANES) {
    prefetch_ahead(hashes + i, sizeof codes);
    for (size_t k = 0; prefetches && k < LANES; k++) __builtin_prefetch(first + homes[i + LEAD + k]);
    const __m256i entries = match_eight(first, homes + i, load_lanes(codes + i)), one = _mm256_set1_epi32(1);
    unsettled[i / LANES] = (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(entries, one)));
    const __m256i positions = _mm256_sub_epi32(_mm256_srli_epi32(entries, 1), one);
    store_lanes(out + i, positions);
    all |= positions;
  }
  if (_mm256_movemask_ps(_mm256_castsi256_ps(all)) == 0) return true;
  uint16_t listed[BATCH];
  size_t listed_count = 0;
  for (size_t done = 0; done < count; done += 64)
    for (uint64_t left = impel_load_bits(unsettled + done / LANES, sizeof left); left != 0; left &= left - 1) {
      listed[listed_count] = (uint16_t)(done + (size_t)__builtin_ctzll(left));
      __builtin_prefetch(first + homes[listed[listed_count++]] + BUCKET_WORDS);
    }
  probe_passed_on(out, buckets, codes, homes, listed, listed_count);
  return are_all_found(out, count);
}

// Replaces hashes by their positions. There is room behind them for a vector.
IMPEL_TARGET_avx2 static void probe_in_place(uint32_t *items, const impel_span *buckets, size_t count) {
  memset(items + count, 0, LANES * sizeof *items);
  probe_by_lanes((int32_t *)items, buckets, items, (count + LANES - 1) / LANES * LANES);
}

// Writes the positions in whole vectors, with one probe for each run of equal hashes.
IMPEL_TARGET_avx2 static void probe_runs(uint32_t *out, const impel_span *buckets, const uint32_t *hashes,
                                         size_t count) {
  unsigned char heads[BATCH + LANES];
  uint32_t runs[BATCH + LANES];
  heads[0] = 1;
  for (size_t i = 1; i < count; i++) heads[i] = hashes[i] != hashes[i - 1];
  memset(heads + count, 0, LANES);
  probe_in_place(runs, buckets, compact(runs, hashes, heads, false, sizeof *hashes, count));
  for (size_t i = 0, run = 0; i < count; i += LANES) {
    // Each byte counts the heads after the first lane, up to its own.
    const uint64_t steps = (impel_load_bits(heads + i, LANES) & ~UINT64_C(1)) * 0x0101010101010101U;
    const __m256i lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)steps));
    run += heads[i];
    store_lanes(out + i, _mm256_permutevar8x32_epi32(load_lanes(runs + run - 1), lanes));
    run += steps >> 56;
  }
}

// The rows of one key often stand together, and a sample shows whether they do.
IMPEL_TARGET_avx2 static void probe_avx2(int64_t *out, const impel_span *buckets, const uint32_t *hashes,
                                         size_t count) {
  uint32_t items[BATCH + LANES];
  size_t repeats = 0;
  for (size_t i = 0; count > SAMPLE && i < SAMPLE; i++) repeats += hashes[i] == hashes[i + 1];
  if (repeats >= SAMPLE / 2)
    probe_runs(items, buckets, hashes, count);
  else
    probe_in_place(memcpy(items, hashes, count * sizeof *items), buckets, count);
  for (size_t i = 0; i < count; i++) out[i] = (int32_t)items[i];
}

// False if a hash needs more than 32 bits.
IMPEL_TARGET_avx2 static bool shorten(uint32_t *out, const uint64_t *hashes, size_t count) {
  uint64_t all = 0;
  for (size_t i = 0; i < count; i++) all |= hashes[i], out[i] = (uint32_t)hashes[i];
  return all <= UINT32_MAX;
}

IMPEL_TARGET_avx2 static void probe_long_avx2(int64_t *out, const impel_span *buckets, const uint64_t *hashes,
                                              size_t count) {
  uint32_t items[BATCH];
  if (suits_lanes(buckets) && shorten(items, hashes, count))
    probe_avx2(out, buckets, items, count);
  else
    probe_either(out, buckets, hashes, count);
}
#endif

static void probe_portable(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count) {
  probe_either(out, buckets, hashes, count);
}

void probe_hashes(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count) {
  void (*const probe)(int64_t *, const impel_span *, const uint64_t *, size_t) =
      IMPEL_ON_X86(simd_level() >= IMPEL_SIMD_AVX2 ? probe_long_avx2 :) probe_portable;
  if (impel_is_dense(buckets->memory.element)) { // on a simulated device
    for (size_t i = 0; i < count; i++) out[i] = impel_position_of_hash(*buckets, hashes[i]);
    return;
  }
  for (size_t done = 0; done < count; done += BATCH)
    probe(out + done, buckets, hashes + done, batch_length(done, count));
}

void probe_short_hashes(int64_t *out, const impel_span *buckets, const uint32_t *hashes, size_t count) {
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2 && suits_lanes(buckets)) {
    for (size_t done = 0; done < count; done += BATCH)
      probe_avx2(out + done, buckets, hashes + done, batch_length(done, count));
    return;
  }
#endif
  for (size_t i = 0; i < count; i++) out[i] = hashes[i];
  probe_hashes(out, buckets, (const uint64_t *)out, count);
}

bool probe_tags(int32_t *out, const impel_span *buckets, const uint32_t *hashes, size_t count) {
  size_t done = 0;
  bool found_all = true;
#ifdef __x86_64__
  const size_t by_lanes = simd_level() >= IMPEL_SIMD_AVX2 && suits_lanes(buckets) ? count / LANES * LANES : 0;
  for (; done < by_lanes; done += batch_length(done, by_lanes))
    found_all &= probe_by_lanes(out + done, buckets, hashes + done, batch_length(done, by_lanes));
#endif
  for (; done < count; done += BATCH) {
    int64_t items[BATCH];
    const size_t length = batch_length(done, count);
    probe_short_hashes(items, buckets, hashes + done, length);
    for (size_t i = 0; i < length; i++) out[done + i] = (int32_t)items[i];
    found_all &= are_all_found(out + done, length);
  }
  return found_all;
}

IMPEL_END_SHARED_CODE
