// A function that asks for a fused product gets the instruction. The linker sends calls of the C library's here.
#include "check.h"

#include <math.h>

static int library_calls;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
float __real_fmaf(float a, float b, float c), __wrap_fmaf(float a, float b, float c);
float __wrap_fmaf(float a, float b, float c) {
  __atomic_fetch_add(&library_calls, 1, __ATOMIC_RELAXED);
  return __real_fmaf(a, b, c);
}
// NOLINTEND(bugprone-reserved-identifier)

IMPEL_MAP(float, rounding_of_square, (float x), { return fmaf(x, x, -(x * x)); });
IMPEL_EFFECT_WITH(round_at, (impel_writable_span items;), (int64_t i), {
  const float x = impel_at(float, env.items, i);
  impel_at(float, env.items, i) = fmaf(x, x, -(x * x));
});

IMPEL_MAP(float, fast_rest, (float x), impel_fast_math, { return x * x - (1 + 0x1p-19F); });

TEST(fast_math_fuses) {
  enum { LENGTH = 1000 };
  float *numbers = HOST(float, LENGTH);
  for (int i = 0; i < LENGTH; i++) numbers[i] = 1 + 0x1p-20F;
  OK(impel_transform(impel_wrap(float, numbers, LENGTH), fast_rest, impel_wrap(float, numbers, LENGTH)));
  for (int i = 0; i < LENGTH; i++) EXPECT(numbers[i] == 0x1p-40F);
}

TEST(fmaf_is_an_instruction_that_rounds_once) {
  enum { LENGTH = 1000 };
  float *in = HOST(float, LENGTH), *out = HOST(float, LENGTH), total;
  for (int i = 0; i < LENGTH; i++) in[i] = 1 + 0x1p-20F;
  const impel_range numbers = impel_wrap(float, in, LENGTH);
  OK(impel_transform(impel_wrap(float, out, LENGTH), rounding_of_square, numbers));
  OK(impel_reduce(&total, impel_map(rounding_of_square, numbers)));
  OK(impel_for_each(impel_bind(round_at, impel_writable_span_of(numbers)), impel_iota(LENGTH)));
  for (int i = 0; i < LENGTH; i++) EXPECT(in[i] == 0x1p-40F && out[i] == 0x1p-40F);
  EXPECT(total == LENGTH * 0x1p-40F);
  EXPECT_EQ(library_calls, 0);
}
