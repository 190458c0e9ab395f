#include "cpu/tiles/builtin/builtin.h"
#include "cpu/tiles/builtin/define.h"

#include <limits.h>
#include <string.h>

// Integer operators are exact and commute, so the compiler spreads one plain chain over its vector lanes.
IMPEL_INLINE void impel_exact_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  impel_chain_start(with, 0, tile.in[0], 0);
#pragma GCC unroll 2
  for (size_t i = 1; i < tile.count; i++) impel_chain_extend(with, 0, tile.in[0], i);
  impel_chain_store(with, 0, tile.out, 0);
}

// Scans a word of 1-byte or 2-byte numbers at a time. Each pair gets a field twice as wide, where no sum overflows, and
// one multiplication adds every field to all that follow.
IMPEL_INLINE void impel_narrow_sums_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  const int bits = (int)with.size * CHAR_BIT;
  const uint64_t largest = (UINT64_C(1) << bits) - 1, ones = UINT64_MAX / ((UINT64_C(1) << 2 * bits) - 1);
  const uint64_t halves = ones * largest;
  const size_t bytes = tile.count * with.size;
  uint64_t before = 0;
  size_t done = 0;
  for (uint64_t word; done + sizeof word <= bytes; done += sizeof word) {
    memcpy(&word, (const char *)tile.in[0] + done, sizeof word);
    const uint64_t seconds = word >> bits & halves, own = ((word & halves) + seconds) * ones;
    const uint64_t sums = own + (before & largest) * ones;
    word = ((sums - seconds) & halves) | (sums & halves) << bits;
    memcpy((char *)tile.out + done, &word, sizeof word);
    before += own >> (64 - 2 * bits);
  }
  for (; done < bytes; done += with.size) {
    uint64_t number = 0;
    memcpy(&number, (const char *)tile.in[0] + done, with.size);
    before += number;
    memcpy((char *)tile.out + done, &before, with.size);
  }
}

// These give the same bits on signed numbers. Multiplying by 1u keeps narrow operands from becoming ints.
#define DEFINE_FOR_WIDTH(bits, T, sum_scans)                           \
  DEFINE_OPERATOR(plus_u##bits, T, a + b, exact, sum_scans)            \
  DEFINE_OPERATOR(times_u##bits, T, (1U * a * b), exact, SERIAL)       \
  DEFINE_OPERATOR(bit_and_u##bits, T, (a & b), exact, SERIAL)          \
  DEFINE_OPERATOR(bit_or_u##bits, T, a | b, exact, SERIAL)             \
  DEFINE_OPERATOR(bit_xor_u##bits, T, a ^ b, exact, SERIAL)            \
  DEFINE_OPERATOR(and_u##bits, T, (a != 0) & (b != 0), reduce, SERIAL) \
  DEFINE_OPERATOR(or_u##bits, T, (a | b) != 0, reduce, SERIAL)         \
  DEFINE_MAP(minus_u##bits, T, T, a - b)                               \
  DEFINE_MAP(equal_u##bits, bool, T, a == b)

#define DEFINE_FOR_KIND(KIND, T)                               \
  DEFINE_OPERATOR(min_##KIND, T, b < a ? b : a, exact, SERIAL) \
  DEFINE_OPERATOR(max_##KIND, T, a < b ? b : a, exact, SERIAL) \
  DEFINE_MAP(less_##KIND, bool, T, a < b)

IMPEL_BEGIN_SHARED_CODE

DEFINE_FOR_WIDTH(8, uint8_t, NARROW_SUM)
DEFINE_FOR_WIDTH(16, uint16_t, NARROW_SUM)
DEFINE_FOR_WIDTH(32, uint32_t, SUM)
DEFINE_FOR_WIDTH(64, uint64_t, SUM)
EACH_INTEGER_KIND(DEFINE_FOR_KIND)

typedef char negation_impel_captures;
typedef bool negation_impel_result;
enum { negation_impel_is_fast = false };
IMPEL_INLINE void negation_impel_step(const void *captures, void *out, const void *const *in, size_t i) {
  (void)captures;
  ((uint8_t *)out)[i] = ((const uint8_t *)in[0])[i] == 0;
}
IMPEL_PLAIN_LOOPS(negation)

IMPEL_END_SHARED_CODE

#define INTEGER_ROW(KIND, bits)                                                                                 \
  [IMPEL_KIND_##KIND] = {                                                                                       \
      [FUNCTION_PLUS] = &plus_u##bits##_impel_loops,       [FUNCTION_TIMES] = &times_u##bits##_impel_loops,     \
      [FUNCTION_MIN] = &min_##KIND##_impel_loops,          [FUNCTION_MAX] = &max_##KIND##_impel_loops,          \
      [FUNCTION_BIT_AND] = &bit_and_u##bits##_impel_loops, [FUNCTION_BIT_OR] = &bit_or_u##bits##_impel_loops,   \
      [FUNCTION_BIT_XOR] = &bit_xor_u##bits##_impel_loops, [FUNCTION_LOGICAL_AND] = &and_u##bits##_impel_loops, \
      [FUNCTION_LOGICAL_OR] = &or_u##bits##_impel_loops,   [FUNCTION_MINUS] = &minus_u##bits##_impel_loops,     \
      [FUNCTION_LESS] = &less_##KIND##_impel_loops,        [FUNCTION_EQUAL] = &equal_u##bits##_impel_loops,     \
  }

static const impel_loops *const table[IMPEL_KIND_UINT64 + 1][FUNCTION_NOT + 1] = {
    // On 0 and 1, converted back to 0 and 1, every operator is one on bits.
    [IMPEL_KIND_BOOL] =
        {
            [FUNCTION_PLUS] = &bit_or_u8_impel_loops,
            [FUNCTION_TIMES] = &bit_and_u8_impel_loops,
            [FUNCTION_MIN] = &bit_and_u8_impel_loops,
            [FUNCTION_MAX] = &bit_or_u8_impel_loops,
            [FUNCTION_BIT_AND] = &bit_and_u8_impel_loops,
            [FUNCTION_BIT_OR] = &bit_or_u8_impel_loops,
            [FUNCTION_BIT_XOR] = &bit_xor_u8_impel_loops,
            [FUNCTION_LOGICAL_AND] = &bit_and_u8_impel_loops,
            [FUNCTION_LOGICAL_OR] = &bit_or_u8_impel_loops,
            [FUNCTION_MINUS] = &bit_xor_u8_impel_loops,
            [FUNCTION_LESS] = &less_UINT8_impel_loops,
            [FUNCTION_EQUAL] = &equal_u8_impel_loops,
            [FUNCTION_NOT] = &negation_impel_loops,
        },
    INTEGER_ROW(INT8, 8),
    INTEGER_ROW(UINT8, 8),
    INTEGER_ROW(INT16, 16),
    INTEGER_ROW(UINT16, 16),
    INTEGER_ROW(INT32, 32),
    INTEGER_ROW(UINT32, 32),
    INTEGER_ROW(INT64, 64),
    INTEGER_ROW(UINT64, 64),
};

const impel_loops *integer_loops(function_kind wanted, impel_kind kind) { return table[kind][wanted]; }
