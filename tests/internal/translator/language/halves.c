// Floats of 16 bits inside functions: the library's structs, and the compiler's own type if it has one.
#include "probes.h"

#include <math.h>

// clang-format off
PROBE(structs,
  const float numbers[] = {0.1f * i, 1e-7f * i, 21840.0f * i, 1 + 0x1p-11f * i, i * 1e38f, NAN};
  for (int k = 0; k < 6; k++) {
    const impel_float16 half = impel_to_float16(numbers[k]);
    const impel_bfloat16 brain = impel_to_bfloat16(numbers[k]);
    NOTE(half.bits); NOTE(impel_from_float16(half)); NOTE(brain.bits); NOTE(impel_from_bfloat16(brain));
  }
);

#ifdef __FLT16_MANT_DIG__
IMPEL_SHARED(__extension__ typedef _Float16 half;);
PROBE(native,
  half h = 0.1 * i, pair[2] = {h, 3};
  const half third = __extension__ 0.333f16;
  NOTE(h); NOTE(third); NOTE((half)(h * third + 2048)); NOTE(h < third); NOTE(!h); NOTE(-h); NOTE((int)(h * 30));
  h += 1.001f; pair[i & 1] *= h; h++;
  NOTE(h); NOTE(pair[0]); NOTE(pair[1]); NOTE(i > 0 ? h : 7); NOTE((half)(2049 + 1e-9 * i)); NOTE((half)(i * 30001L));
  NOTE(isnan(h) != 0); NOTE(sqrtf(pair[1] * pair[1])); NOTE(sizeof h);
  NOTE(h * third * third); NOTE(-(h * third) * h); NOTE(h * third == (half)(h * third)); NOTE(sizeof(h + 1));
  const int odd = 2049 + 2 * i;
  NOTE(h + odd); NOTE((half)odd == odd); NOTE(i > 0 ? h : odd); NOTE(h * third * 1.0f);
  __extension__ __auto_type kept = h * third;
  float total = 1;
  total += h * third; h += third * third;
  NOTE(kept); NOTE(total); NOTE(h);
);
IMPEL_MAP(half, squared, (half x), { return x * x; });
#endif

#ifdef IMPEL_HAS_NATIVE_BFLOAT16
IMPEL_SHARED(__extension__ typedef __bf16 brain;);
PROBE(native_brain,
  brain b = 0.1 * i, pair[2] = {b, 3};
  const brain third = 0.333f;
  NOTE(b); NOTE(third); NOTE((brain)(b * third + 256)); NOTE(b < third); NOTE(!b); NOTE(-b); NOTE((int)(b * 30));
  b += 1.01f; pair[i & 1] *= b; b++;
  NOTE(b); NOTE(pair[0]); NOTE(pair[1]); NOTE(i > 0 ? b : 7); NOTE((brain)(257 + 1e-9 * i)); NOTE((brain)(i * 30001L));
  NOTE(sqrtf(pair[1] * pair[1])); NOTE(sizeof b); NOTE((brain)(i * 1e38)); NOTE((brain)(i * 1e-40f));
  NOTE(b * third * third); NOTE(_Generic(b + b, float: 1, default: 2));
);
IMPEL_MAP(brain, doubled, (brain x), { return x + x; });
#endif
#ifdef __BFLT16_MANT_DIG__
PROBE(brain_literal, const brain third = __extension__ 0.333bf16; NOTE(third); NOTE(third * i););
#endif
// clang-format on

IMPEL_MAP_WITH(float, weight, (impel_span weights;), (int64_t i),
               { return impel_from_bfloat16(impel_at(impel_bfloat16, env.weights, i)); });

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(structs, 0);
  const impel_bfloat16 weights[] = {{0x3fc0}, {0xc040}};
  float found[2];
  FETCH(float, found,
        impel_map(impel_bind(weight, impel_span_of(impel_wrap(impel_bfloat16, weights, 2))), impel_iota(2)));
  EXPECT(found[0] == 1.5F && found[1] == -3);
#ifdef __FLT16_MANT_DIG__
  CHECK_PROBE(native, 0);
  EXPECT(impel_type_of(half) == impel_type_of(impel_float16));
  FETCH(float, found, impel_map(squared, impel_wrap(impel_bfloat16, weights, 2)));
  EXPECT(found[0] == 2.25F && found[1] == 9);
#endif
#ifdef IMPEL_HAS_NATIVE_BFLOAT16
  CHECK_PROBE(native_brain, 0);
  EXPECT(impel_type_of(brain) == impel_type_of(impel_bfloat16));
  FETCH(float, found, impel_map(doubled, impel_wrap(impel_bfloat16, weights, 2)));
  EXPECT(found[0] == 3 && found[1] == -6);
#endif
#ifdef __BFLT16_MANT_DIG__
  CHECK_PROBE(brain_literal, 0);
#endif
}
