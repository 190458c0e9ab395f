// Philox4x32-10, from Salmon, Moraes, Dror and Shaw: "Parallel random numbers: as easy as 1, 2, 3" (2011).
// Each 64-bit number here holds two of the paper's words, the first in its low half.
#ifndef IMPEL_DETAIL_PHILOX_H
#define IMPEL_DETAIL_PHILOX_H

#include <impel/detail/declare.h>

// clang-format off
IMPEL_LIBRARY_CODE(impel_philox_code,
  typedef struct impel_philox_block {
    uint64_t low, high;
  } impel_philox_block;

  typedef struct impel_philox_state {
    uint32_t a, b, c, d, key_low, key_high;
  } impel_philox_state;

  IMPEL_INLINE impel_philox_state impel_philox_round(impel_philox_state from) {
    const uint64_t of_a = (uint64_t)from.a * 0xD2511F53U, of_c = (uint64_t)from.c * 0xCD9E8D57U;
    const impel_philox_state to = {(uint32_t)(of_c >> 32) ^ from.b ^ from.key_low, (uint32_t)of_c,
                                   (uint32_t)(of_a >> 32) ^ from.d ^ from.key_high, (uint32_t)of_a,
                                   from.key_low + 0x9E3779B9U, from.key_high + 0xBB67AE85U};
    return to;
  }

  // A loop here would keep the loop over elements from being vectorised.
  IMPEL_INLINE impel_philox_state impel_philox_five_rounds(impel_philox_state from) {
    return impel_philox_round(impel_philox_round(impel_philox_round(impel_philox_round(impel_philox_round(from)))));
  }

  IMPEL_INLINE impel_philox_block impel_philox(uint64_t key, uint64_t counter_low, uint64_t counter_high) {
    const impel_philox_state start = {(uint32_t)counter_low,  (uint32_t)(counter_low >> 32),
                                      (uint32_t)counter_high, (uint32_t)(counter_high >> 32),
                                      (uint32_t)key,          (uint32_t)(key >> 32)};
    const impel_philox_state end = impel_philox_five_rounds(impel_philox_five_rounds(start));
    const impel_philox_block block = {(uint64_t)end.b << 32 | end.a, (uint64_t)end.d << 32 | end.c};
    return block;
  }
);
// clang-format on

#endif
