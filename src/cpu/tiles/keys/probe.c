// The codes and buckets of a batch are worked out in vectors. The buckets are then read in turn, each with one vector
// comparison, while later ones are on their way to the cache.
#include "cpu/tiles/keys/probe.h"

#include "core/table_code.h"
#include "cpu/runtime/simd.h"

enum { BATCH = 512, LEAD = 24, SAMPLE = 16 };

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

// The rows of one key often stand together. If a batch begins like that, each run is probed once.
IMPEL_INLINE void probe_all(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count) {
  for (size_t done = 0, part; done < count; done += part, hashes += part, out += part) {
    part = count - done < BATCH ? count - done : BATCH;
    size_t repeats = 0, runs = 0;
    for (size_t i = 1; i < SAMPLE && part >= SAMPLE; i++) repeats += hashes[i] == hashes[i - 1];
    uint64_t firsts[BATCH];
    uint16_t run_of[BATCH];
    const bool has_runs = repeats >= SAMPLE / 2;
    for (size_t i = 0; has_runs && i < part; i++) {
      runs += i == 0 || hashes[i] != hashes[i - 1];
      firsts[runs - 1] = hashes[i];
      run_of[i] = (uint16_t)(runs - 1);
    }
    probe_either(has_runs ? (int64_t *)firsts : out, buckets, has_runs ? firsts : hashes, has_runs ? runs : part);
    for (size_t i = 0; has_runs && i < part; i++) out[i] = (int64_t)firsts[run_of[i]];
  }
}

#ifdef __x86_64__
IMPEL_TARGET_avx2 static void probe_avx2(int64_t *out, const impel_span *buckets, const uint64_t *hashes,
                                         size_t count) {
  probe_all(out, buckets, hashes, count);
}
#endif

void probe_hashes(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count) {
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2) {
    probe_avx2(out, buckets, hashes, count);
    return;
  }
#endif
  probe_all(out, buckets, hashes, count);
}

IMPEL_END_SHARED_CODE
