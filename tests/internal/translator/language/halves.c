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
  NOTE(h); NOTE(third); NOTE((half)(h * third + 2049)); NOTE(h < third); NOTE(!h); NOTE(-h); NOTE((int)(h * 30));
  h += 1.001f; pair[i & 1] *= h; h++;
  NOTE(h); NOTE(pair[0]); NOTE(pair[1]); NOTE(i > 0 ? h : 7); NOTE((half)(2049 + 1e-9 * i)); NOTE((half)(i * 30001L));
  NOTE(isnan(h) != 0); NOTE(sqrtf(pair[1] * pair[1])); NOTE(sizeof h);
);
IMPEL_MAP(half, squared, (half x), { return x * x; });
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
}
