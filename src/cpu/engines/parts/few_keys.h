// Numbers keys of 32 bits faster than buckets do, while there are at most a few hundred of them.
#ifndef IMPEL_CPU_ENGINES_PARTS_FEW_KEYS_H
#define IMPEL_CPU_ENGINES_PARTS_FEW_KEYS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FEW_KEYS_SLOT_BITS = 13 };

// A perfect hash of the first `count` keys. It starts as all zeroes but for `slots`.
typedef struct few_keys {
  uint32_t count, attempts;
  uint32_t *slots; // 2^FEW_KEYS_SLOT_BITS, which need not be cleared
} few_keys;

// numbers[i] = the position of keys[i] among the `known` ones, which only grow from call to call. False if a key is
// not there, or if this way does not suit.
bool find_among_few(few_keys *index, const uint64_t *known, uint32_t known_count, uint32_t *numbers,
                    const uint32_t *keys, size_t count);

#endif
