// The host's side of <impel/atomic.h>. The GPU's prelude has the templates impel_device_add and so on.
#ifndef IMPEL_DETAIL_ATOMIC_UPDATES_H
#define IMPEL_DETAIL_ATOMIC_UPDATES_H

#include <impel/detail/number_order.h>

typedef enum impel_update { IMPEL_UPDATE_ADD, IMPEL_UPDATE_MIN, IMPEL_UPDATE_MAX, IMPEL_UPDATE_EXCHANGE } impel_update;

typedef union impel_atomic_word {
  uint32_t narrow;
  uint64_t wide;
  float as_float;
  double as_double;
} impel_atomic_word;

IMPEL_INLINE bool impel_kind_is_wide(impel_kind kind) {
  return kind == IMPEL_KIND_INT64 || kind == IMPEL_KIND_UINT64 || kind == IMPEL_KIND_DOUBLE;
}

// Without optimisation, GCC warns about the branches for the other width.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

// For the updates that the processor has no instruction for. A minimum or maximum that stays is never written.
IMPEL_INLINE impel_atomic_word impel_update_by_retrying(impel_update update, impel_kind kind, void *target,
                                                        impel_atomic_word value) {
  impel_atomic_word before = value, after = value;
  if (impel_kind_is_wide(kind))
    before.wide = __atomic_load_n((uint64_t *)target, __ATOMIC_RELAXED);
  else
    before.narrow = __atomic_load_n((uint32_t *)target, __ATOMIC_RELAXED);
  for (;;) {
    if (update == IMPEL_UPDATE_MIN && !impel_number_is_less(kind, &value, &before)) return before;
    if (update == IMPEL_UPDATE_MAX && !impel_number_is_less(kind, &before, &value)) return before;
    if (update == IMPEL_UPDATE_ADD && kind == IMPEL_KIND_FLOAT) after.as_float = before.as_float + value.as_float;
    if (update == IMPEL_UPDATE_ADD && kind == IMPEL_KIND_DOUBLE) after.as_double = before.as_double + value.as_double;
    if (impel_kind_is_wide(kind) ? __atomic_compare_exchange_n((uint64_t *)target, &before.wide, after.wide, true,
                                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED)
                                 : __atomic_compare_exchange_n((uint32_t *)target, &before.narrow, after.narrow, true,
                                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return before;
  }
}

// Replaces `*number`, which is of this kind, by what `*target` held before.
IMPEL_INLINE void impel_update_atomically(impel_update update, impel_kind kind, void *target, void *number) {
  const bool is_wide = impel_kind_is_wide(kind);
  const size_t size = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
  impel_atomic_word word = {0};
  __builtin_memcpy(&word, number, size);
  if (update == IMPEL_UPDATE_EXCHANGE && is_wide)
    word.wide = __atomic_exchange_n((uint64_t *)target, word.wide, __ATOMIC_RELAXED);
  else if (update == IMPEL_UPDATE_EXCHANGE)
    word.narrow = __atomic_exchange_n((uint32_t *)target, word.narrow, __ATOMIC_RELAXED);
  else if (update != IMPEL_UPDATE_ADD || kind >= IMPEL_KIND_FLOAT)
    word = impel_update_by_retrying(update, kind, target, word);
  else if (is_wide)
    word.wide = __atomic_fetch_add((uint64_t *)target, word.wide, __ATOMIC_RELAXED);
  else
    word.narrow = __atomic_fetch_add((uint32_t *)target, word.narrow, __ATOMIC_RELAXED);
  __builtin_memcpy(number, &word, size);
}

#pragma GCC diagnostic pop

#define IMPEL_TYPED_UPDATE(name, T)                                                \
  IMPEL_INLINE T impel_update_##name(impel_update update, void *target, T value) { \
    impel_update_atomically(update, IMPEL_KIND_OF(T), target, &value);             \
    return value;                                                                  \
  }
IMPEL_TYPED_UPDATE(int32, int32_t)
IMPEL_TYPED_UPDATE(uint32, uint32_t)
IMPEL_TYPED_UPDATE(int64, int64_t)
IMPEL_TYPED_UPDATE(uint64, uint64_t)
IMPEL_TYPED_UPDATE(float, float)
IMPEL_TYPED_UPDATE(double, double)

// clang-format off
#define IMPEL_UPDATER(pointer) \
  _Generic((pointer), \
    int *: impel_update_int32, unsigned *: impel_update_uint32, \
    long *: impel_update_int64, unsigned long *: impel_update_uint64, \
    long long *: impel_update_int64, unsigned long long *: impel_update_uint64, \
    float *: impel_update_float, double *: impel_update_double, default: 0)
// clang-format on

#define IMPEL_CHECK_ATOMIC(pointer)                           \
  IMPEL_REQUIRE(!IMPEL_HAS_TYPE(IMPEL_UPDATER(pointer), int), \
                "An atomic needs the address of a writable 32- or 64-bit number: &impel_at(T, writable_span, i).")

#define IMPEL_ATOMIC(UPDATE, update, pointer, value)                                                              \
  IMPEL_NATIVE_ELSE((IMPEL_CHECK_ATOMIC(pointer), IMPEL_UPDATER(pointer)(IMPEL_UPDATE_##UPDATE, pointer, value)), \
                    (__typeof__(*(pointer)))impel_device_##update(pointer, value))

#define IMPEL_ATOMIC_BITS(native, device, pointer, value)                                                              \
  IMPEL_NATIVE_ELSE((IMPEL_CHECK_ATOMIC(pointer), native(pointer, (__typeof__(*(pointer)))(value), __ATOMIC_RELAXED)), \
                    (__typeof__(*(pointer)))device(pointer, value))

// Only ever named, in the branch that the translator picks.
double impel_device_add(const void *pointer, ...), impel_device_min(const void *pointer, ...);
double impel_device_max(const void *pointer, ...), impel_device_exchange(const void *pointer, ...);
double impel_device_and(const void *pointer, ...), impel_device_or(const void *pointer, ...);
double impel_device_xor(const void *pointer, ...);
bool impel_device_compare_exchange(const void *pointer, ...);

#endif
