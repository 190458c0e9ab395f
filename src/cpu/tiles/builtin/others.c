// The numbers that vector instructions do not serve: floats of 16 bits, integers of 128 bits, and complex numbers.
#include "core/halves.h"
#include "cpu/tiles/builtin/builtin.h"
#include "cpu/tiles/builtin/define.h"

// clang-format off
#define PLAIN_MAP(name, R, T, result) \
  DEFINE_STEP(name, R, T, result) \
  IMPEL_LOOP(name, map, portable) \
  IMPEL_LOOP_TABLE(name, .map = {name##_impel_map_portable})

#define PLAIN_OPERATOR(name, T, result) \
  DEFINE_STEP(name, T, T, result) \
  IMPEL_LOOP(name, map, portable) \
  IMPEL_SCALAR_LOOP(name, reduce) \
  IMPEL_SCALAR_LOOP(name, prepend) \
  SCAN_LOOPS_SERIAL(name) \
  IMPEL_LOOP_TABLE(name, .map = {name##_impel_map_portable}, IMPEL_SCALAR_ENTRY(name, reduce), \
                   IMPEL_SCALAR_ENTRY(name, prepend), SCAN_ENTRIES_SERIAL(name))
// clang-format on

// `get` and `put` convert to and from the type that computes.
#define DEFINE_ARITHMETIC(name, T, get, put)                     \
  PLAIN_OPERATOR(plus_##name, T, put(get(a) + get(b)))           \
  PLAIN_OPERATOR(times_##name, T, put((get(a) * get(b))))        \
  PLAIN_OPERATOR(and_##name, T, put(get(a) != 0 && get(b) != 0)) \
  PLAIN_OPERATOR(or_##name, T, put(get(a) != 0 || get(b) != 0))  \
  PLAIN_MAP(minus_##name, T, T, put(get(a) - get(b)))            \
  PLAIN_MAP(equal_##name, bool, T, get(a) == get(b))

#define DEFINE_ORDER(name, T, get, before)                      \
  PLAIN_OPERATOR(min_##name, T, before(get(b), get(a)) ? b : a) \
  PLAIN_OPERATOR(max_##name, T, before(get(a), get(b)) ? b : a) \
  PLAIN_MAP(less_##name, bool, T, before(get(a), get(b)))

#define DEFINE_HALF(KIND, name)                                                                    \
  IMPEL_INLINE float get_##name(uint16_t bits) { return impel_from_##name((impel_##name){bits}); } \
  IMPEL_INLINE uint16_t put_##name(float number) { return impel_to_##name(number).bits; }          \
  DEFINE_ARITHMETIC(name, uint16_t, get_##name, put_##name)                                        \
  DEFINE_ORDER(name, uint16_t, get_##name, goes_before)                                            \
  PLAIN_MAP(greater_##name, bool, uint16_t, goes_before(-get_##name(a), -get_##name(b)))

// NaNs go last.
IMPEL_INLINE bool goes_before(float a, float b) { return a == a && !(b <= a); }
#define IS_BELOW(a, b) ((a) < (b))

IMPEL_BEGIN_SHARED_CODE

EACH_HALF_KIND(DEFINE_HALF)
DEFINE_ARITHMETIC(float_complex, float _Complex, , )
DEFINE_ARITHMETIC(double_complex, double _Complex, , )
DEFINE_ARITHMETIC(uint128, __uint128_t, , )
DEFINE_ORDER(uint128, __uint128_t, , IS_BELOW)
DEFINE_ORDER(int128, __int128_t, , IS_BELOW)
PLAIN_OPERATOR(bit_and_uint128, __uint128_t, (a & b))
PLAIN_OPERATOR(bit_or_uint128, __uint128_t, a | b)
PLAIN_OPERATOR(bit_xor_uint128, __uint128_t, a ^ b)

IMPEL_END_SHARED_CODE

#define ARITHMETIC(name)                                                                                \
  [FUNCTION_PLUS] = &plus_##name##_impel_loops, [FUNCTION_TIMES] = &times_##name##_impel_loops,         \
  [FUNCTION_LOGICAL_AND] = &and_##name##_impel_loops, [FUNCTION_LOGICAL_OR] = &or_##name##_impel_loops, \
  [FUNCTION_MINUS] = &minus_##name##_impel_loops, [FUNCTION_EQUAL] = &equal_##name##_impel_loops
#define ORDER(name)                                                                       \
  [FUNCTION_MIN] = &min_##name##_impel_loops, [FUNCTION_MAX] = &max_##name##_impel_loops, \
  [FUNCTION_LESS] = &less_##name##_impel_loops
#define BITS                                                                                          \
  [FUNCTION_BIT_AND] = &bit_and_uint128_impel_loops, [FUNCTION_BIT_OR] = &bit_or_uint128_impel_loops, \
  [FUNCTION_BIT_XOR] = &bit_xor_uint128_impel_loops

const impel_loops *other_loops(function_kind wanted, impel_kind kind, bool descending) {
  static const impel_loops *const table[][FUNCTION_NOT + 1] = {
      [IMPEL_KIND_INT128] = {ARITHMETIC(uint128), BITS, ORDER(int128)},
      [IMPEL_KIND_UINT128] = {ARITHMETIC(uint128), BITS, ORDER(uint128)},
      [IMPEL_KIND_FLOAT16] = {ARITHMETIC(float16), ORDER(float16)},
      [IMPEL_KIND_BFLOAT16] = {ARITHMETIC(bfloat16), ORDER(bfloat16)},
      [IMPEL_KIND_FLOAT_COMPLEX] = {ARITHMETIC(float_complex)},
      [IMPEL_KIND_DOUBLE_COMPLEX] = {ARITHMETIC(double_complex)},
  };
  if (descending && kind == IMPEL_KIND_FLOAT16) return &greater_float16_impel_loops;
  return descending && kind == IMPEL_KIND_BFLOAT16 ? &greater_bfloat16_impel_loops : table[kind][wanted];
}
