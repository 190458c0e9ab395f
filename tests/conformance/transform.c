#include "kits.h"

#include <math.h>

IMPEL_MAP_WITH(double, blend, (double weight;), (double a, float b, int16_t c, int64_t i),
               { return sqrt(a * env.weight + b) / (c + 0.5) - (double)i; });

TEST(four_inputs_round_as_on_the_host) {
  EACH_LENGTH_DENSELY(n, sizeof(double)) {
    double *a = HOST(double, n), *expected = HOST(double, n);
    float *b = HOST(float, n);
    int16_t *c = HOST(int16_t, n);
    for (size_t i = 0; i < n; i++) {
      a[i] = (double)random_bits() * 1e-19;
      b[i] = (float)random_below(1000) / 7;
      c[i] = (int16_t)random_bits();
      const volatile double product = a[i] * 0.3;
      expected[i] = sqrt(product + b[i]) / (c[i] + 0.5) - (double)i;
    }
    const impel_range first = PUT(double, a, n), out = turn % 2 ? first : ROOM(double, n);
    OK(impel_transform(out, impel_bind(blend, .weight = 0.3), first, PUT(float, b, n), PUT(int16_t, c, n),
                       impel_iota(n)));
    EXPECT_ELEMENTS(out, expected, n);
  }
}

TEST(elements_of_any_size) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *a = random_elements(k, n), *b = random_elements(k, n);
    void *expected = host_bytes(n * k->size);
    for (size_t i = 0; i < n; i++) k->compose_on_host(element(k, expected, i), element(k, a, i), element(k, b, i));
    const impel_range out = placed(k->type, NULL, n + 1);
    OK(impel_transform(out, k->compose, placed(k->type, a, n), placed(k->type, b, n)));
    EXPECT_ELEMENTS(out, expected, n);
    EXPECT_UNTOUCHED(out, n);

    const void *filling = random_elements(k, 1);
    for (size_t i = 0; i < n; i++) put_element(k, expected, i, filling, 0);
    OK(impel_fill(impel_slice(out, 0, n), impel_value_at(k->type, filling)));
    EXPECT_ELEMENTS(out, expected, n);
  }
}

TEST(numbers_convert_as_by_assignment) {
  const impel_range bytes = ROOM(uint8_t, 3), truths = ROOM(bool, 3), wide = ROOM(int, 3);
  OK(impel_copy(bytes, LIST(int, -1, 256, 300)));
  EXPECT_LIST(uint8_t, bytes, 255, 0, 44);
  OK(impel_copy(truths, LIST(double, 0.25, -0.0, NAN)));
  EXPECT_LIST(bool, truths, true, false, true);
  OK(impel_transform(wide, impel_plus, bytes, bytes));
  EXPECT_LIST(int, wide, 510, 0, 88);
  OK(impel_fill(wide, -2.9));
  EXPECT_LIST(int, wide, -2, -2, -2);
}

IMPEL_EFFECT_WITH(mirror, (impel_span in; impel_writable_span out;), (int64_t i),
                  { impel_at(int32_t, env.out, i) = impel_at(int32_t, env.in, env.in.length - 1 - i); });

IMPEL_EFFECT_WITH(note_position, (impel_writable_span out; uint32_t first;), (uint32_t i),
                  { impel_at(uint32_t, env.out, i - env.first) = i; });

TEST(an_effect_gets_positions_converted_to_its_parameter) {
  const size_t n = long_length(sizeof(uint32_t)), first = UINT32_MAX - n / 2;
  uint32_t *expected = HOST(uint32_t, n);
  for (size_t i = 0; i < n; i++) expected[i] = (uint32_t)(first + i);
  const impel_range out = ROOM(uint32_t, n), positions = impel_iota(first + n + 1);
  const impel_function note = impel_bind(note_position, impel_writable_span_of(out), (uint32_t)first);
  REFUSED(impel_for_each(note, impel_slice(positions, first, first + n + 1)), BOUNDS, "`note_position`");
  OK(impel_for_each(note, impel_slice(positions, first, first + n)));
  EXPECT_ELEMENTS(out, expected, n);
}

IMPEL_EFFECT_WITH(add_index, (impel_writable_span sums;), (size_t i),
                  { impel_at(uint32_t, env.sums, i) += (uint32_t)i; });

// A GPU proves several calls safe at once, and that must neither run one twice nor hide a fault.
TEST(an_effect_of_many_indices_runs_once_for_each) {
  const size_t n = long_length(sizeof(uint32_t)) + (1 << 15), first = 5;
  uint32_t *expected = HOST(uint32_t, n);
  const impel_range sums = PUT(uint32_t, expected, n), indices = impel_slice(impel_iota(n), first, n);
  const impel_function add = impel_bind(add_index, impel_writable_span_of(sums));
  OK(impel_for_each(add, indices));
  OK(impel_for_each(add, impel_stride(indices, 2)));
  for (size_t i = first; i < n; i++) expected[i] = (uint32_t)((i - first) % 2 ? i : 2 * i);
  EXPECT_ELEMENTS(sums, expected, n);
  const impel_range short_sums = impel_slice(sums, 0, n - 2000);
  REFUSED(impel_for_each(impel_bind(add_index, impel_writable_span_of(short_sums)), indices), BOUNDS, "`add_index`");
  EXPECT_ELEMENTS(impel_slice(sums, n - 2000, n), expected + n - 2000, 2000);
}

TEST(effects_write_through_spans) {
  EACH_LENGTH(n, sizeof(int32_t)) {
    int32_t *in = HOST(int32_t, n), *expected = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) expected[n - 1 - i] = in[i] = (int32_t)random_bits();
    const impel_range out = ROOM(int32_t, n);
    OK(impel_for_each(impel_bind(mirror, impel_span_of(PUT(int32_t, in, n)), impel_writable_span_of(out)),
                      impel_iota(n)));
    EXPECT_ELEMENTS(out, expected, n);
  }
}

TEST(a_mask_hides_bad_indices) {
  EACH_LENGTH(n, sizeof(int32_t)) {
    int32_t *indices = HOST(int32_t, n), *expected = HOST(int32_t, n);
    uint8_t *mask = HOST(uint8_t, n);
    const impel_range out = PUT(int32_t, expected, n);
    for (size_t i = 0; i < n; i++) {
      mask[i] = (uint8_t)random_below(3);
      indices[i] = mask[i] ? (int32_t)random_below(4) : -5;
      expected[i] = mask[i] ? 50 + 10 * indices[i] : 0;
    }
    OK(impel_copy_where(out, impel_permute(LIST(int32_t, 50, 60, 70, 80), PUT(int32_t, indices, n)),
                        PUT(uint8_t, mask, n)));
    EXPECT_ELEMENTS(out, expected, n);
  }
}

IMPEL_MAP(bool, is_negative, (int32_t x), { return x < 0; });

TEST(replacing_and_differences) {
  EACH_LENGTH(n, sizeof(int32_t)) {
    int32_t *in = HOST(int32_t, n), *replaced = HOST(int32_t, n), *steps = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) {
      in[i] = (int32_t)random_below(9) - 3;
      replaced[i] = in[i] == 2 ? 20 : in[i] < 0 ? 7 : in[i];
      steps[i] = replaced[i] - (i > 0 ? replaced[i - 1] : 0);
    }
    const impel_range data = PUT(int32_t, in, n), out = turn % 2 ? data : ROOM(int32_t, n);
    OK(impel_replace(data, 2, 20));
    OK(impel_replace_if(data, is_negative, 7));
    EXPECT_ELEMENTS(data, replaced, n);
    OK(impel_adjacent_difference(out, data));
    EXPECT_ELEMENTS(out, steps, n);
  }
}

TEST(an_output_may_start_anywhere_in_a_cache_line) {
  enum { N = 8190, LINE = 32 };
  int32_t *expected = HOST(int32_t, N + 2 * LINE);
  for (size_t start = 1; start < LINE; start += 5) {
    for (size_t i = 0; i < N + 2 * LINE; i++) expected[i] = -1;
    const impel_range all = PUT(int32_t, expected, N + 2 * LINE);
    for (size_t i = 0; i < N; i++) expected[start + i] = (int32_t)i;
    OK(impel_copy(impel_slice(all, start, start + N), impel_iota(N)));
    EXPECT_ELEMENTS(all, expected, N + 2 * LINE);
  }
}

IMPEL_MAP_WITH(int, adjusted, (int amount;), (int x), { return x * env.amount; });

TEST(captures_are_arguments_and_not_code) {
  const impel_range in = LIST(int, 1, 2, 3), out = ROOM(int, 3);
  OK(impel_transform(out, impel_bind(adjusted, 5), in));
  EXPECT_LIST(int, out, 5, 10, 15);
  OK(impel_transform(out, impel_bind(adjusted, 11), in));
  EXPECT_LIST(int, out, 11, 22, 33);
}

IMPEL_MAP_WITH(int64_t, next_mark, (impel_span text;), (int64_t i), {
  while (impel_at(char, env.text, i) != '!') i++;
  return i;
});
IMPEL_MAP_WITH(float, misread, (impel_span text;), (int64_t i), { return impel_at(float, env.text, i); });

TEST(a_bad_span_access_ends_the_loop_and_the_call) {
  const size_t n = long_length(8) / 16;
  const impel_range text = ROOM(char, n), out = ROOM(int64_t, n);
  OK(impel_fill(text, '!'));
  OK(impel_set(text, n - 1, '?'));
  char numbers[100];
  snprintf(numbers, sizeof numbers, "index %zu of a span of length %zu", n, n);
  REFUSED(impel_transform(out, impel_bind(next_mark, impel_span_of(text)), impel_iota(n)), BOUNDS, "`next_mark`",
          "transform.c", numbers);
  int64_t total;
  size_t count;
  const impel_range marks = impel_map(impel_bind(next_mark, impel_span_of(text)), impel_iota(n));
  REFUSED(impel_reduce(&total, marks), BOUNDS, numbers);
  REFUSED(impel_inclusive_scan(out, marks), BOUNDS, numbers);
  REFUSED(impel_unique(out, &count, marks), BOUNDS, numbers);
  REFUSED(impel_transform(ROOM(float, 1), impel_bind(misread, impel_span_of(text)), impel_iota(1)), TYPE, "`misread`",
          "float");
  OK(impel_set(text, n - 1, '!'));
  OK(impel_reduce(&total, marks));
  EXPECT_EQ(total, (int64_t)(n * (n - 1) / 2));
  EXPECT_LIST(char, text, '!');
}

IMPEL_EFFECT(do_nothing, (int64_t i), {});

// Only a call that got the queue can object to another place.
TEST(the_queued_run_queues_every_kind_of_call) {
  SKIP_IF(!queue_under_test || place.kind == IMPEL_PLACE_HOST, "it needs a queue on a device");
  const impel_range numbers = LIST(int, 1);
  REFUSED(impel_fill(numbers, 1, .on = impel_host()), PLACE, "the queue runs on");
  REFUSED(impel_transform(numbers, impel_plus, numbers, numbers, .on = impel_host()), PLACE, "the queue runs on");
  REFUSED(impel_for_each(do_nothing, impel_iota(1), .on = impel_host()), PLACE, "the queue runs on");
}
