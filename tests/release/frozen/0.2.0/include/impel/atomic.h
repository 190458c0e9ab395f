// Atomic updates from inside a function, or from host code. `pointer` is the address of a 32- or 64-bit integer, a
// float or a double, such as `&impel_at(int, counts, bin)`. They order no other access; a call's end orders all.
#ifndef IMPEL_ATOMIC_H
#define IMPEL_ATOMIC_H

#include <impel/detail/atomic_updates.h>

/// Adds `value`, and returns the number from before. Integers wrap. The order of the additions varies from run to run,
/// and with it the rounding of floating-point sums.
#define impel_atomic_add(pointer, value) IMPEL_ATOMIC(ADD, add, pointer, value)

/// Keeps the smaller or the larger in the built-in order, where a NaN is the largest. Returns the number from before.
#define impel_atomic_min(pointer, value) IMPEL_ATOMIC(MIN, min, pointer, value)
#define impel_atomic_max(pointer, value) IMPEL_ATOMIC(MAX, max, pointer, value)

/// Combines an integer with `value` bit by bit, and returns the number from before.
#define impel_atomic_and(pointer, value) IMPEL_ATOMIC_BITS(__atomic_fetch_and, impel_device_and, pointer, value)
#define impel_atomic_or(pointer, value) IMPEL_ATOMIC_BITS(__atomic_fetch_or, impel_device_or, pointer, value)
#define impel_atomic_xor(pointer, value) IMPEL_ATOMIC_BITS(__atomic_fetch_xor, impel_device_xor, pointer, value)

/// Stores `value`, and returns the number from before.
#define impel_atomic_exchange(pointer, value) IMPEL_ATOMIC(EXCHANGE, exchange, pointer, value)

/// If `*pointer` has the bits of `*expected`, stores `desired` and returns true. Else it copies `*pointer` to
/// `*expected` and returns false.
#define impel_atomic_compare_exchange(pointer, expected, desired)                                                    \
  IMPEL_NATIVE_ELSE(                                                                                                 \
      (IMPEL_CHECK_ATOMIC(pointer), __atomic_compare_exchange(pointer, expected, &(__typeof__(*(pointer))){desired}, \
                                                              false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)),           \
      impel_device_compare_exchange(pointer, expected, desired))

#endif
