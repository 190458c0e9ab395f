// Uses the names for numbers that release 0.2 added. It must keep working, so never edit it.
#include "expect.h"

static void use_exact_sums(void) {
  const double terms[] = {1e100, 1, -1e100};
  const impel_range in = impel_wrap(double, terms, 3);
  const impel_type *partial = impel_partial_type(impel_exact_plus, impel_type_of(double));
  const impel_range parts = impel_alloc_typed(impel_host(), partial, 2, NULL);
  double sum;
  OK(impel_reduce(impel_slice(parts, 0, 1), impel_slice(in, 0, 2), .op = impel_exact_plus));
  OK(impel_reduce(impel_slice(parts, 1, 2), impel_slice(in, 2, 3), .op = impel_exact_plus));
  OK(impel_reduce(&sum, parts, .op = impel_builtin_function(IMPEL_BUILTIN_EXACT_PLUS)));
  EXPECT(sum == 1 && impel_free(parts) == IMPEL_OK);
}

static void use_random_floats(void) {
  float uniform, normal;
  impel_random first = impel_random_stream(1, 2), second = first;
  OK(impel_get(&uniform, impel_random_uniformf(1, 0, 1, 3), 2));
  OK(impel_get(&normal, impel_random_normalf(1, 0, 1, 3), 2));
  EXPECT(uniform == (float)(impel_bits_at(1, 2) >> 40) / 0x1p24F);
  EXPECT(uniform == impel_uniformf_at(1, 2) && uniform == impel_next_uniformf(&first));
  EXPECT(normal == impel_normalf_at(1, 2) && normal == impel_next_normalf(&second));
}

static void use_halves(void) {
  const impel_float16 half = impel_to_float16(1.5F);
  const impel_bfloat16 brain = impel_to_bfloat16(1.5F);
  EXPECT(half.bits == 0x3e00 && brain.bits == 0x3fc0);
  EXPECT(impel_from_float16(half) == 1.5F && impel_from_bfloat16(brain) == 1.5F);
}

static void use_kinds(void) {
  EXPECT(impel_type_of_kind(IMPEL_KIND_INT128) == impel_type_of(__int128_t));
  EXPECT(impel_type_of_kind(IMPEL_KIND_UINT128) == impel_type_of(__uint128_t));
  EXPECT(impel_type_of_kind(IMPEL_KIND_FLOAT16) == impel_type_of(impel_float16));
  EXPECT(impel_type_of_kind(IMPEL_KIND_BFLOAT16) == impel_type_of(impel_bfloat16));
  EXPECT(impel_type_of_kind(IMPEL_KIND_FLOAT_COMPLEX) == impel_type_of(float _Complex));
  EXPECT(impel_type_of_kind(IMPEL_KIND_DOUBLE_COMPLEX) == impel_type_of(double _Complex));
}

int main(void) {
  use_halves();
  use_kinds();
  use_exact_sums();
  use_random_floats();
  return 0;
}
