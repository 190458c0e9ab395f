// What the programs of generate.py share.
#ifndef IMPEL_TESTS_TRANSLATOR_GENERATED_COMPARE_H
#define IMPEL_TESTS_TRANSLATOR_GENERATED_COMPARE_H

#include <impel.h>

#include <stdio.h>
#include <string.h>

IMPEL_BEGIN_SHARED();

enum { INPUTS = 8 };

static inline uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
  return hash ^ hash >> 29;
}

static inline uint64_t draw(uint64_t *state) { return *state = mix(*state, 1); }
static inline uint64_t three(uint64_t a, uint64_t b, uint64_t c) { return mix(mix(a, b), c); }

static inline void scramble(void *object, size_t bytes, uint64_t state) {
  for (size_t i = 0; i < bytes; i++) ((unsigned char *)object)[i] = (unsigned char)draw(&state);
}

IMPEL_END_SHARED();

// A group runs each of its functions on INPUTS numbers.
static inline int count_wrong(impel_function group, int first_seed, int count) {
  enum { MOST = 1024 };
  uint64_t native[MOST], found[MOST];
  if (impel_device_count() == 0) {
    puts("There is no device to compare with.");
    return count;
  }
  const size_t length = (size_t)count * INPUTS;
  IMPEL_CHECK(impel_transform(impel_wrap(uint64_t, native, length), group, impel_iota(length)));
  IMPEL_CHECK(impel_transform(impel_wrap(uint64_t, found, length), group, impel_iota(length), .on = impel_best()));
  int wrong = 0;
  for (int k = 0; k < count; k++) {
    if (memcmp(native + k * INPUTS, found + k * INPUTS, INPUTS * sizeof *found) == 0) continue;
    printf("The function of seed %d differs.\n", first_seed + k);
    wrong++;
  }
  fflush(stdout);
  return wrong;
}

#endif
