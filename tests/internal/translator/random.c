// Philox against its published vectors, the ranges against the host's own draws, and the distributions' shapes.
#include "check.h"

#include <math.h>

enum { SEED = 2011, COUNT = 6000 };

// The known answers of Random123 for philox4x32-10, with each two words joined as <impel/detail/philox.h> does.
IMPEL_STRUCT(question, { uint64_t key, counter_low, counter_high; });
static const question questions[] = {
    {0, 0, 0}, {UINT64_MAX, UINT64_MAX, UINT64_MAX}, {0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e}};
static const impel_philox_block answers[] = {{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c},
                                             {0x41c83b0e408f276d, 0x6d5451fda20bc7c6},
                                             {0x94fdccebd16cfe09, 0x24126ea15001e420}};
IMPEL_MAP(impel_philox_block, answer, (question q), { return impel_philox(q.key, q.counter_low, q.counter_high); });

static void test_known_answers(void) {
  impel_philox_block found[COUNT_OF(questions)];
  FETCH(impel_philox_block, found, impel_map(answer, impel_wrap(question, questions, COUNT_OF(questions))));
  EXPECT(memcmp(found, answers, sizeof answers) == 0);
}

IMPEL_MAP_WITH(uint64_t, nth_draw, (uint64_t seed;), (int64_t n), {
  impel_random stream = impel_random_stream(env.seed, 7);
  while (n-- > 0) impel_next_bits(&stream);
  return impel_next_bits(&stream);
});

static void test_bits(void) {
  static uint64_t bits[COUNT], draws[6];
  FETCH(uint64_t, bits, impel_random_bits(SEED, COUNT));
  for (int i = 0; i < COUNT; i++) EXPECT(bits[i] == impel_philox(SEED, 0, i).low);
  FETCH(uint64_t, draws, impel_map(impel_bind(nth_draw, SEED), impel_iota(COUNT_OF(draws))));
  for (int n = 0; n < 6; n += 2)
    EXPECT(draws[n] == impel_philox(SEED, n / 2, 7).low && draws[n + 1] == impel_philox(SEED, n / 2, 7).high);
}

// Within five standard deviations of a binomial count.
static bool is_near_share(int count, double share) {
  return fabs(count - COUNT * share) < 5 * sqrt(COUNT * share * (1 - share));
}

static void test_integers(void) {
  static int64_t drawn[COUNT];
  int faces[6] = {0}, multiples = 0;
  FETCH(int64_t, drawn, impel_random_integers(SEED, -2, 3, COUNT));
  for (int i = 0; i < COUNT; i++) {
    EXPECT(drawn[i] == impel_integer_at(SEED, i, -2, 3) && drawn[i] >= -2 && drawn[i] <= 3);
    faces[drawn[i] + 2]++;
  }
  for (int face = 0; face < 6; face++) EXPECT(is_near_share(faces[face], 1.0 / 6));

  // Among 3 * 2^62 values, scaling without rejection would give every third value half of all draws.
  FETCH(int64_t, drawn, impel_random_integers(SEED, INT64_MIN, (INT64_C(1) << 62) - 1, COUNT));
  for (int i = 0; i < COUNT; i++) multiples += ((uint64_t)drawn[i] - (uint64_t)INT64_MIN) % 3 == 0;
  EXPECT(is_near_share(multiples, 1.0 / 3));
  EXPECT(impel_integer_at(SEED, 1, INT64_MIN, INT64_MAX) == (int64_t)impel_bits_at(SEED, 1));
  EXPECT(impel_integer_at(SEED, 1, 4, 4) == 4);
}

static void test_reals(void) {
  static double drawn[COUNT];
  int below = 0, near = 0, far = 0;
  FETCH(double, drawn, impel_random_uniform(SEED, -1, 3, COUNT));
  for (int i = 0; i < COUNT; i++) {
    EXPECT(drawn[i] == -1 + 4 * impel_uniform_at(SEED, i) && drawn[i] >= -1 && drawn[i] < 3);
    below += drawn[i] < 0;
  }
  EXPECT(is_near_share(below, 0.25));
  FETCH(double, drawn, impel_random_uniform(SEED, 1, nextafter(1, 2), COUNT));
  for (int i = 0; i < COUNT; i++) EXPECT(drawn[i] == 1);

  FETCH(double, drawn, impel_random_normal(SEED, 10, 2, COUNT));
  for (int i = 0; i < COUNT; i++) {
    EXPECT(fabs(drawn[i] - (10 + 2 * impel_normal_at(SEED, i))) < 1e-12);
    near += fabs(drawn[i] - 10) < 2;
    far += drawn[i] > 14;
  }
  EXPECT(is_near_share(near, 0.682689) && is_near_share(far, 0.02275));
}

static void test_floats(void) {
  static float drawn[COUNT];
  int below = 0, near = 0, far = 0;
  FETCH(float, drawn, impel_random_uniformf(SEED, -1, 3, COUNT));
  for (int i = 0; i < COUNT; i++) {
    EXPECT(drawn[i] == -1 + 4 * impel_uniformf_at(SEED, i) && drawn[i] >= -1 && drawn[i] < 3);
    below += drawn[i] < 0;
  }
  EXPECT(is_near_share(below, 0.25));
  // Here one in 16 would round up to the bound.
  FETCH(float, drawn, impel_random_uniformf(SEED, 0x1p20F, 0x1p20F + 1, COUNT));
  for (int i = 0; i < COUNT; i++) EXPECT(drawn[i] >= 0x1p20F && drawn[i] < 0x1p20F + 1);

  FETCH(float, drawn, impel_random_normalf(SEED, 10, 2, COUNT));
  for (int i = 0; i < COUNT; i++) {
    EXPECT(fabsf(drawn[i] - (10 + 2 * impel_normalf_at(SEED, i))) < 1e-5F);
    near += fabsf(drawn[i] - 10) < 2;
    far += drawn[i] > 14;
  }
  EXPECT(is_near_share(near, 0.682689) && is_near_share(far, 0.02275));
  EXPECT(impel_validate(impel_random_uniformf(SEED, -3e38F, 3e38F, 1)) == IMPEL_ERROR_ARGUMENT);
  EXPECT(impel_validate(impel_random_normalf(SEED, 0, -1, 1)) == IMPEL_ERROR_ARGUMENT);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  test_known_answers();
  test_bits();
  test_integers();
  test_reals();
  test_floats();
  EXPECT(impel_validate(impel_random_integers(SEED, 1, 0, 1)) == IMPEL_ERROR_ARGUMENT);
  EXPECT(impel_validate(impel_random_uniform(SEED, 0, INFINITY, 1)) == IMPEL_ERROR_ARGUMENT);
  EXPECT(impel_validate(impel_random_uniform(SEED, NAN, 1, 1)) == IMPEL_ERROR_ARGUMENT);
  EXPECT(impel_validate(impel_random_normal(SEED, 0, -1, 1)) == IMPEL_ERROR_ARGUMENT);
}
