// Every atomic on every type, with all elements contending for one number.
#include "check.h"

#include <math.h>

IMPEL_SHARED(enum {COUNT = 4000, SUM = 0, LOWEST, HIGHEST, LAST, DISPLACED, RETRIED, TICKETS, PRIVATE, CELLS};);

// clang-format off
#define DEFINE_TEST(name, T) \
  IMPEL_EFFECT_WITH(update_##name, (impel_writable_span cells;), (int64_t i), { \
    T *cells = &impel_at(T, env.cells, 0), value = (T)(i * 7 % COUNT), seen = 0, own = 1; \
    impel_atomic_add(&impel_at(T, env.cells, SUM), value); \
    impel_atomic_min(&cells[LOWEST], value + 5); \
    impel_atomic_max(&cells[HIGHEST], value); \
    impel_atomic_add(&cells[DISPLACED], impel_atomic_exchange(&cells[LAST], value)); \
    while (!impel_atomic_compare_exchange(&cells[RETRIED], &seen, seen + 1)) continue; \
    impel_atomic_add(&cells[PRIVATE], impel_atomic_add(&own, 2) + impel_atomic_max(&cells[CELLS], 0)); \
    impel_atomic_max(&own, 4); \
    impel_atomic_add(&cells[TICKETS], impel_atomic_exchange(&own, 0)); \
  }); \
  static void test_##name(void) { \
    T cells[CELLS + 1] = {[LOWEST] = COUNT, [CELLS] = 1}; \
    const impel_writable_span span = impel_writable_span_of(impel_wrap(T, cells, CELLS + 1)); \
    IMPEL_CHECK(impel_for_each(impel_bind(update_##name, span), impel_iota(COUNT), .on = impel_best())); \
    const T total = COUNT * (COUNT - 1) / 2; \
    EXPECT(cells[SUM] == total && cells[LOWEST] == 5 && cells[HIGHEST] == COUNT - 1); \
    EXPECT(cells[LAST] + cells[DISPLACED] == total && cells[RETRIED] == COUNT); \
    EXPECT(cells[PRIVATE] == 2 * COUNT && cells[TICKETS] == 4 * COUNT); \
  }
// clang-format on

DEFINE_TEST(int, int)
DEFINE_TEST(unsigned, unsigned)
DEFINE_TEST(long, long)
DEFINE_TEST(unsigned_long_long, unsigned long long)
DEFINE_TEST(float, float)
DEFINE_TEST(double, double)

IMPEL_STRUCT(extremes, {
  double lowest, highest, was_nan;
  int64_t most_negative;
  uint32_t past_the_sign, wrapped;
});

IMPEL_EFFECT_WITH(update_extremes, (impel_writable_span all;), (double x), {
  extremes *all = &impel_at(extremes, env.all, 0);
  impel_atomic_min(&all->lowest, x);
  impel_atomic_max(&all->highest, x);
  impel_atomic_min(&all->was_nan, x);
  impel_atomic_min(&all->most_negative, x < 0 ? INT64_MIN : 1);
  impel_atomic_max(&all->past_the_sign, x < 0 ? UINT32_MAX : 1);
  impel_atomic_add(&all->wrapped, -1);
});

static void test_order(void) {
  const double values[] = {2, NAN, -3, INFINITY};
  extremes all = {.was_nan = NAN};
  const impel_writable_span span = impel_writable_span_of(impel_wrap(extremes, &all, 1));
  IMPEL_CHECK(impel_for_each(impel_bind(update_extremes, span), impel_wrap(double, values, 4), .on = impel_best()));
  EXPECT(all.lowest == -3 && isnan(all.highest) && all.was_nan == -3);
  EXPECT(all.most_negative == INT64_MIN && all.past_the_sign == UINT32_MAX && all.wrapped == UINT32_MAX - 3);
}

IMPEL_EFFECT_WITH(add_floats, (impel_writable_span sum;), (float x),
                  { impel_atomic_add(&impel_at(float, env.sum, 0), x); });

static void test_subnormal_sum(void) {
  const float values[] = {0x1p-140F, 0, 0x1p-130F, 0x1p-149F};
  float sum = 0;
  const impel_writable_span span = impel_writable_span_of(impel_wrap(float, &sum, 1));
  IMPEL_CHECK(impel_for_each(impel_bind(add_floats, span), impel_wrap(float, values, 4), .on = impel_best()));
  EXPECT(sum == 0x1p-140F + 0x1p-130F + 0x1p-149F);
}

IMPEL_STRUCT(bit_sets, {
  uint64_t any;
  int64_t all;
  int32_t odd, firsts;
});

IMPEL_EFFECT_WITH(update_bits, (impel_writable_span sets;), (int64_t i), {
  bit_sets *sets = &impel_at(bit_sets, env.sets, 0);
  const uint64_t bit = UINT64_C(1) << i % 50;
  uint32_t own = 6;
  impel_atomic_xor(&own, 3);
  impel_atomic_and(&sets->all, ~(int64_t)bit);
  impel_atomic_xor(&sets->odd, (int32_t)i * 7 + impel_atomic_or(&own, 8));
  if (!(impel_atomic_or(&sets->any, bit) & bit)) impel_atomic_add(&sets->firsts, impel_atomic_and(&own, 0));
});

static void test_bits(void) {
  bit_sets sets = {.all = -1};
  const impel_writable_span span = impel_writable_span_of(impel_wrap(bit_sets, &sets, 1));
  IMPEL_CHECK(impel_for_each(impel_bind(update_bits, span), impel_iota(COUNT), .on = impel_best()));
  int32_t odd = 0;
  for (int32_t i = 0; i < COUNT; i++) odd ^= i * 7 + 5;
  EXPECT(sets.any == (UINT64_C(1) << 50) - 1 && sets.all == ~(int64_t)sets.any && sets.odd == odd &&
         sets.firsts == 50 * 13);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  test_int();
  test_unsigned();
  test_long();
  test_unsigned_long_long();
  test_float();
  test_double();
  test_order();
  test_bits();
  test_subnormal_sum();
}
