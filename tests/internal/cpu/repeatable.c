// Floating results keep their bits at any thread count, SIMD level and alignment. Below the length at which tiles
// become long, they do so whether stored or not.
#include "harness.h"

#include "cpu/tiles/tiles.h"

#include <math.h>

enum { LENGTH = 300007, SHIFTS = 3, RESULTS = 5 };

IMPEL_OP(float, add, (float a, float b), { return a + b; });
IMPEL_MAP(float, multiply_floats, (float a, float b), { return a * b; });
IMPEL_MAP(double, multiply_doubles, (double a, double b), { return a * b; });

static int32_t keys[LENGTH];
static int64_t offsets[LENGTH + 1], run_count;

static void compute_all(char *results, const view *in, const function *op, int threads) {
  const function equal = builtin(FUNCTION_EQUAL, impel_type_of(int32_t));
  const view key_view = stored(impel_type_of(int32_t), keys, LENGTH);
  const view cuts = stored(impel_type_of(int64_t), offsets, run_count + 1);
  const view no_keys = {.kind = VIEW_DISCARD, .type = key_view.type, .length = LENGTH};
  view out[RESULTS];
  for (size_t k = 0; k < RESULTS; k++) out[k] = stored(in->type, results + k * LENGTH * in->type->size, LENGTH);
  int64_t count;
  RUN(scan, threads, .out = &out[0], .in = in, .op = op);
  RUN(scan, threads, .out = &out[1], .in = in, .op = op, .runs = {&key_view, &equal});
  RUN(reduce_runs, threads, &no_keys, &out[2], COUNT(count), {&key_view, &equal}, in, op);
  RUN(reduce_segments, threads, .out = &out[3], .in = in, .offsets = &cuts, .op = op);
  RUN(reduce, threads, .result = SCALAR(in->type, out[4].data), .in = in, .op = op);
}

static void expect_ascending(const char *sums, const impel_type *type) {
  double before = 0, sum;
  for (size_t i = 0; i < LENGTH; i++, before = sum) {
    type_convert_one(&sum, impel_type_of(double), sums + i * type->size, type);
    EXPECT(sum >= before);
  }
}

static void test(function op) {
  const impel_type *type = op.result;
  const size_t bytes = LENGTH * type->size;
  char *numbers = new_array(LENGTH, type->size), *shifted = new_array(LENGTH + SHIFTS, type->size);
  char *first = new_array(RESULTS, bytes), *again = new_array(RESULTS, bytes);
  for (size_t i = 0; i < LENGTH; i++) {
    const double number = random_word() % 2 ? random_word() / 3e9 : 0;
    type_convert_one(numbers + i * type->size, type, &number, impel_type_of(double));
  }
  view in = stored(type, numbers, LENGTH);
  compute_all(first, &in, &op, 1);
  expect_ascending(first, type);

  EACH_SIMD_LEVEL {
    for (size_t shift = 0; shift < SHIFTS; shift++) {
      in = stored(type, memcpy(shifted + shift * type->size, numbers, bytes), LENGTH);
      const view lazy = over(VIEW_CONVERT, type, &in, NULL);
      compute_all(again, shift == 0 ? &lazy : &in, &op, 1 + 3 * (int)shift);
      EXPECT(memcmp(first, again, RESULTS * bytes) == 0);
    }
  }
  free(numbers);
  free(shifted);
  free(first);
  free(again);
}

static void expect_repeatable_sum(const view *in, double expected) {
  const function plus = builtin(FUNCTION_PLUS, in->type);
  double first = 0, again = 0, sum;
  RUN(reduce, 1, .result = SCALAR(in->type, &first), .in = in, .op = &plus);
  type_convert_one(&sum, impel_type_of(double), &first, in->type);
  EXPECT(fabs(sum - expected) < 1e-6 * expected);
  EACH_SIMD_LEVEL {
    RUN(reduce, 5, .result = SCALAR(in->type, &again), .in = in, .op = &plus);
    EXPECT(memcmp(&first, &again, in->type->size) == 0);
  }
}

// The last tile is short, and odd.
static void test_long_tiles(function multiply) {
  const impel_type *type = multiply.result;
  const int64_t count = (FEWEST_LONG_TILES * LONG_TILE_BYTES + 3 * TILE_BYTES) / (int64_t)type->size + 77;
  char *numbers = new_array(count + 1, type->size);
  double sum = 0, dot = 0, before = 0, largest = 0;
  int64_t expected_position = 0, position;
  for (int64_t i = 0; i <= count; i++) {
    const double number = random_word() % (1 << 19) / 1024.0;
    type_convert_one(numbers + (size_t)i * type->size, type, &number, impel_type_of(double));
    if (i < count && number > largest) largest = number, expected_position = i;
    sum += before, dot += before * number, before = number;
  }
  view left = stored(type, numbers, count), right = stored(type, numbers + type->size, count);
  const view products = mapped(&multiply, &left, &right);
  expect_repeatable_sum(&left, sum);
  expect_repeatable_sum(&products, dot);
  const function less = builtin(FUNCTION_LESS, type);
  RUN(extreme, 5, .position = COUNT(position), .in = &left, .less = &less, .largest = true);
  EXPECT(position == expected_position);
  free(numbers);
}

int main(void) {
  for (int64_t i = 0; i < LENGTH; i++) {
    const uint32_t mean_run = i < LENGTH / 4 ? 7 : i < LENGTH / 2 ? 200 : 50000;
    if (i == 0 || random_word() % mean_run == 0) offsets[run_count++] = i;
    keys[i] = (int32_t)run_count;
  }
  offsets[run_count] = LENGTH;
  test(builtin(FUNCTION_PLUS, impel_type_of(float)));
  test(builtin(FUNCTION_PLUS, impel_type_of(double)));
  test(users(add, NULL));
  test_long_tiles(users(multiply_floats, NULL));
  test_long_tiles(users(multiply_doubles, NULL));
  return 0;
}
