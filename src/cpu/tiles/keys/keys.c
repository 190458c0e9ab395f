#include "cpu/tiles/keys/keys.h"

#include "core/key_parts.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/functions.h"

#include <impel/table.h>

// The results are built apart, since the output may be the input.
enum { BATCH = 128, MOST_GATHERED_BYTES = 64 };

typedef struct hashing {
  uint64_t hashes[BATCH];
  const char *keys;
  size_t count, step;
  uint32_t used; // bytes of each hash
} hashing;

IMPEL_INLINE void add_numbers(hashing *state, const char *numbers, uint64_t infinity, uint32_t size) {
  const size_t count = state->count, step = state->step, shift = (size_t)CHAR_BIT * state->used;
  for (size_t i = 0; i < count && infinity == 0; i++)
    state->hashes[i] ^= impel_load_bits(numbers + i * step, size) << shift;
  for (size_t i = 0; i < count && infinity != 0; i++)
    state->hashes[i] ^= impel_canonical_bits(impel_load_bits(numbers + i * step, size), infinity, size) << shift;
}

static void add_part(impel_key_part part, void *context) {
  hashing *state = context;
  for (size_t item = 0; item < part.count; item++, state->used += part.size) {
    if (state->used + part.size > sizeof(uint64_t)) {
      for (size_t i = 0; i < state->count; i++) state->hashes[i] = impel_mix(state->hashes[i]);
      state->used = 0;
    }
    const char *numbers = state->keys + part.offset + item * part.size;
    switch (part.size) {
    case 1: add_numbers(state, numbers, part.infinity, 1); break;
    case 2: add_numbers(state, numbers, part.infinity, 2); break;
    case 4: add_numbers(state, numbers, part.infinity, 4); break;
    default: add_numbers(state, numbers, part.infinity, 8);
    }
  }
}

void hash_keys(uint64_t *out, const impel_type *type, const char *keys, size_t count) {
  for (size_t done = 0; done < count; done += BATCH) {
    hashing state = {.keys = keys + done * type->size, count - done < BATCH ? count - done : BATCH, type->size};
    visit_key_parts(type, add_part, &state);
    memcpy(out + done, state.hashes, state.count * sizeof *out);
  }
}

// An order counts keys as the same if neither goes before the other.
static void test_sameness(struct work *work, const function *test, bool *same, const void *a, const void *b,
                          size_t count) {
  bool is_greater[BATCH];
  apply_function(work, test, same, (const void *[]){a, b}, count);
  if (test->kind != FUNCTION_LESS) return;
  apply_function(work, test, is_greater, (const void *[]){b, a}, count);
  for (size_t i = 0; i < count; i++) same[i] = !same[i] && !is_greater[i];
}

static const void *key_of(const impel_candidate *found, const impel_type *type) {
  return type->class == TYPE_SPAN ? (const void *)&found->key : found->key.memory.data;
}

static int64_t look_up_from(struct work *work, const function *lookup, uint64_t hash, const char *key, uint64_t turn) {
  for (; !has_faulted(work); turn++) {
    impel_candidate found;
    bool same = true;
    apply_function(work, lookup->parts[0], &found, (const void *[]){&hash, &turn}, 1);
    if (found.position >= 0 && !has_faulted(work))
      test_sameness(work, lookup->parts[1], &same, key_of(&found, lookup->parameters[1]), key, 1);
    if (same) return found.position;
  }
  return -1;
}

// Nearly every key is settled by its first candidate. One that has none is compared with itself.
static void look_up_batch(struct work *work, const function *lookup, int64_t *out, const uint64_t *hashes,
                          const char *keys, size_t count) {
  static const uint64_t first_turns[BATCH];
  const impel_type *type = lookup->parameters[1];
  impel_candidate found[BATCH];
  _Alignas(MOST_GATHERED_BYTES) char stored[BATCH * MOST_GATHERED_BYTES];
  bool same[BATCH];
  apply_function(work, lookup->parts[0], found, (const void *[]){hashes, first_turns}, count);
  if (has_faulted(work)) return;
  for (size_t i = 0; i < count; i++)
    memcpy(stored + i * type->size, found[i].position < 0 ? keys + i * type->size : key_of(&found[i], type),
           type->size);
  test_sameness(work, lookup->parts[1], same, stored, keys, count);
  for (size_t i = 0; i < count; i++)
    out[i] = same[i] || found[i].position < 0 ? found[i].position
                                              : look_up_from(work, lookup, hashes[i], keys + i * type->size, 1);
}

void look_up_keys(struct work *work, const function *lookup, int64_t *out, const uint64_t *hashes, const char *keys,
                  size_t count) {
  const size_t size = lookup->parameters[1]->size;
  for (size_t i = 0; size > MOST_GATHERED_BYTES && i < count; i++)
    out[i] = look_up_from(work, lookup, hashes[i], keys + i * size, 0);
  for (size_t done = 0; size <= MOST_GATHERED_BYTES && done < count; done += BATCH)
    look_up_batch(work, lookup, out + done, hashes + done, keys + done * size,
                  count - done < BATCH ? count - done : BATCH);
  if (has_faulted(work)) memset(out, 0, count * sizeof *out);
}
