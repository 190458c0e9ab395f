#include "cpu/engines/parts/few_keys.h"

#include "core/key_code.h"
#include "cpu/runtime/simd.h"

#ifdef __x86_64__
enum { MOST_COMPARED_KEYS = 8, MOST_KEYS = 256, MOST_ATTEMPTS = 256, READ_AHEAD = 4096 };

typedef uint32_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
enum { LANES = sizeof(lanes) / sizeof(uint32_t), AT_ONCE = 4, STEP = AT_ONCE * LANES };

IMPEL_TARGET_avx2 IMPEL_INLINE bool are_all_numbers(lanes all) {
  return (all[0] | all[1] | all[2] | all[3] | all[4] | all[5] | all[6] | all[7]) >> FEW_KEYS_SLOT_BITS == 0;
}

IMPEL_TARGET_avx2 static bool compare_with_each(const uint64_t *known, uint32_t known_count, uint32_t *numbers,
                                                const uint32_t *keys, size_t count) {
  lanes all = {0};
  for (size_t i = 0; i < count; i += STEP) {
    const lanes *some = (const lanes *)(keys + i);
    lanes found[AT_ONCE] = {0}, next = {0};
    prefetch_ahead(some, READ_AHEAD);
    prefetch_ahead(some, READ_AHEAD + CACHE_LINE);
    for (uint32_t number = 0; number < known_count; number++) {
      next += 1;
      UNROLLED for (int k = 0; k < AT_ONCE; k++) found[k] |= (lanes)(some[k] == (uint32_t)known[number]) & next;
    }
    UNROLLED for (int k = 0; k < AT_ONCE; k++) all |= ((lanes *)(numbers + i))[k] = found[k] - 1;
  }
  return are_all_numbers(all);
}

// It is odd, so a product tells its key. The product's high bits pick a slot, which holds its other bits and then the
// key's number plus one.
static uint32_t multiplier_of(const few_keys *index) { return (uint32_t)impel_mix(index->attempts + 1) | 1; }
enum { SLOT_SHIFT = 32 - FEW_KEYS_SLOT_BITS };

// If a new key's slot is taken, all keys start again with another multiplier.
static bool give_slots(few_keys *index, const uint64_t *known, uint32_t known_count) {
  if (index->count == 0 && index->attempts == 0) memset(index->slots, 0, sizeof(uint32_t) << FEW_KEYS_SLOT_BITS);
  while (index->count < known_count && index->attempts < MOST_ATTEMPTS) {
    const uint32_t multiplier = multiplier_of(index), product = (uint32_t)known[index->count] * multiplier;
    if (index->slots[product >> SLOT_SHIFT] == 0) {
      index->slots[product >> SLOT_SHIFT] = product << FEW_KEYS_SLOT_BITS | ++index->count;
      continue;
    }
    while (index->count > 0) index->slots[(uint32_t)known[--index->count] * multiplier >> SLOT_SHIFT] = 0;
    index->attempts++;
  }
  return index->count == known_count;
}

IMPEL_TARGET_avx2 static bool look_in_slots(const few_keys *index, uint32_t *numbers, const uint32_t *keys,
                                            size_t count) {
  const uint32_t *slots = index->slots, multiplier = multiplier_of(index);
  lanes all = {0};
  for (size_t i = 0; i < count; i += LANES)
    *(lanes *)(numbers + i) = *(const lanes *)(keys + i) * multiplier >> SLOT_SHIFT;
  for (size_t i = 0; i < count; i += LANES) {
    const uint32_t *at = numbers + i;
    const lanes held = {slots[at[0]], slots[at[1]], slots[at[2]], slots[at[3]],
                        slots[at[4]], slots[at[5]], slots[at[6]], slots[at[7]]};
    prefetch_ahead(keys + i, READ_AHEAD);
    const lanes found = (held ^ *(const lanes *)(keys + i) * (multiplier << FEW_KEYS_SLOT_BITS));
    all |= found | (found - 1); // an empty slot can leave exactly one more than the largest number
    *(lanes *)(numbers + i) = found - 1;
  }
  return are_all_numbers(all);
}

bool find_among_few(few_keys *index, const uint64_t *known, uint32_t known_count, uint32_t *numbers,
                    const uint32_t *keys, size_t count) {
  if (known_count > MOST_KEYS || count % STEP != 0 || simd_level() < IMPEL_SIMD_AVX2) return false;
  if (known_count <= MOST_COMPARED_KEYS) return compare_with_each(known, known_count, numbers, keys, count);
  return give_slots(index, known, known_count) && look_in_slots(index, numbers, keys, count);
}
#else
bool find_among_few(few_keys *index, const uint64_t *known, uint32_t known_count, uint32_t *numbers,
                    const uint32_t *keys, size_t count) {
  (void)index, (void)known, (void)known_count, (void)numbers, (void)keys, (void)count;
  return false;
}
#endif
