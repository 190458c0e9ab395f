#include "kits.h"

#include <math.h>

static void plain_fold(const kit *k, void *result, const void *in, size_t begin, size_t end, const void *init) {
  put_element(k, result, 0, init ? init : in, init ? 0 : begin++);
  for (size_t i = begin; i < end; i++) k->compose_on_host(result, result, element(k, in, i));
}

TEST(sums_of_integers) {
  EACH_LENGTH_DENSELY(n, sizeof(int32_t)) {
    int32_t *in = HOST(int32_t, n);
    int64_t expected = 0, total = 77;
    for (size_t i = 0; i < n; i++) expected += in[i] = (int32_t)random_bits();
    OK(impel_reduce(&total, PUT(int32_t, in, n)));
    EXPECT_EQ(total, expected);
  }
}

TEST(operands_stay_in_order) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n), *init = n == 0 || turn % 2 ? random_elements(k, 1) : NULL;
    void *expected = host_bytes(k->size);
    plain_fold(k, expected, in, 0, n, init);
    const impel_range result = placed(k->type, NULL, 1);
    OK(impel_reduce(result, placed(k->type, in, n), .op = k->compose, .init = impel_value_at(k->type, init)));
    EXPECT_ELEMENTS(result, expected, 1);
  }
}

IMPEL_STRUCT(affine, { uint32_t m, c; });
IMPEL_OP(affine, then, (affine f, affine g), { return (affine){f.m * g.m, f.c * g.m + g.c}; });
IMPEL_MAP(affine, nth_map, (int64_t i), { return (affine){2 * (i % 5) + 1, i % 7}; });

TEST(affine_maps_compose_left_first) {
  const impel_range maps = LIST(affine, {2, 1}, {3, 4}, {1, 5}, {4, 2});
  OK(impel_inclusive_scan(maps, maps, .op = then));
  EXPECT_LIST(affine, maps, {2, 1}, {6, 7}, {6, 12}, {24, 50});
  affine all;
  OK(impel_reduce(&all, impel_map(nth_map, impel_iota(100003)), .op = then, .on = place));
  EXPECT(all.m == 903141903 && all.c == 1180958176);
}

TEST(built_in_operators) {
  const size_t n = long_length(sizeof(int16_t)) / 8;
  int16_t *in = HOST(int16_t, n), expected[] = {0, 1, INT16_MAX, INT16_MIN, -1, 0, 0, 1, 0};
  const impel_function ops[] = {impel_plus,   impel_times,   impel_min,         impel_max,       impel_bit_and,
                                impel_bit_or, impel_bit_xor, impel_logical_and, impel_logical_or};
  int16_t total;
  for (size_t op = 0; op < sizeof ops / sizeof ops[0]; op++) {
    OK(impel_reduce(&total, ROOM(int16_t, 0), .op = ops[op]));
    EXPECT_EQ(total, expected[op]);
  }
  for (size_t i = 0; i < n; i++) {
    const int16_t x = in[i] = (int16_t)((random_bits() & ~0x100U) | 0x11);
    const int next[] = {expected[0] + x,
                        expected[1] * x,
                        x < expected[2] ? x : expected[2],
                        x > expected[3] ? x : expected[3],
                        expected[4] & x,
                        expected[5] | x,
                        expected[6] ^ x,
                        1,
                        1};
    for (size_t op = 0; op < sizeof ops / sizeof ops[0]; op++) expected[op] = (int16_t)next[op];
  }
  const impel_range source = PUT(int16_t, in, n);
  for (size_t op = 0; op < sizeof ops / sizeof ops[0]; op++) {
    note_case("operator %zu", op);
    OK(impel_reduce(&total, source, .op = ops[op]));
    EXPECT_EQ(total, expected[op]);
  }
}

TEST(the_result_decides_the_type) {
  double quarters;
  float sixty;
  OK(impel_reduce(&quarters, LIST(double, 0.5, 0.75, 1.25, 0.25), .init = impel_value(int, 0)));
  OK(impel_reduce(&sixty, LIST(int32_t, 10, 20, 30)));
  EXPECT(quarters == 2.75 && sixty == 60.0F);
}

TEST(float_sums_keep_their_bits) {
  const size_t n = long_length(sizeof(float));
  float *in = HOST(float, n), first = 0, again;
  double exact = 0;
  for (size_t i = 0; i < n; i++) exact += in[i] = (float)random_below(1 << 24) / (1 << 24);
  for (int threads = 1; threads <= 5; threads++) {
    OK(impel_reduce(&again, PUT(float, in, n), .threads = threads));
    if (threads == 1) first = again;
    EXPECT_EQ(again, first);
  }
  EXPECT(fabs(first / exact - 1) < 1e-5);
}

IMPEL_MAP(double, weighed, (int32_t a, double b, double c, double d), { return a * b + c * d; });

TEST(a_long_map_of_four_inputs_adds_up) {
  const size_t n = 3 * long_length(sizeof(double));
  int32_t *whole = HOST(int32_t, n);
  double *real = HOST(double, n + 2), expected = 0, total;
  for (size_t i = 0; i < n + 2; i++) real[i] = (double)random_below(100);
  for (size_t i = 0; i < n; i++)
    expected += (whole[i] = (int32_t)random_below(9)) * real[i] + real[i + 1] * real[i + 2];
  const impel_range all = PUT(double, real, n + 2);
  OK(impel_reduce(&total, impel_map(weighed, PUT(int32_t, whole, n), impel_slice(all, 0, n), impel_slice(all, 1, n + 1),
                                    impel_slice(all, 2, n + 2))));
  EXPECT_EQ(total, expected);
}

TEST(infinities_are_extremes_too) {
  const impel_range high = LIST(float, INFINITY, INFINITY, INFINITY), low = LIST(float, -INFINITY);
  float smallest, largest;
  size_t first = 77, second = 77;
  OK(impel_reduce(&smallest, high, .op = impel_min));
  OK(impel_reduce(&largest, low, .op = impel_max));
  OK(impel_min_element(&first, high));
  OK(impel_max_element(&second, low));
  EXPECT(smallest == INFINITY && largest == -INFINITY && first == 0 && second == 0);
}

TEST(zeros_are_equal_and_nans_come_last) {
  const size_t n = long_length(sizeof(float)) / 4, zero = random_below(n / 2), nan = zero + 1 + random_below(n / 4);
  float *in = HOST(float, n), smallest, largest;
  for (size_t i = 0; i < n; i++)
    in[i] = i <= nan ? 1.0F + (float)random_below(9) : (const float[]){-0.0F, NAN, 2, INFINITY}[random_below(4)];
  in[zero] = 0;
  in[nan] = -NAN;
  const impel_range source = PUT(float, in, n);
  size_t low, high;
  OK(impel_minmax_element(&low, &high, source));
  OK(impel_reduce(&smallest, source, .op = impel_min));
  OK(impel_reduce(&largest, source, .op = impel_max));
  EXPECT(low == zero && high == nan);
  EXPECT(smallest == 0 && !signbit(smallest) && isnan(largest));
}

TEST(the_first_extreme_is_found) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    void *in = random_elements(k, n);
    size_t low = 0, high = 0, found_low = 77, found_high = 77;
    // The extremes are rare at first, so that they can lie in any tile.
    for (size_t i = 0, plain = random_below(n); i < plain; i++)
      element(k, in, i)[k->key_offset] = (char)(1 + random_below(200));
    for (size_t i = 0; i < n; i++) {
      if (key_at(k, in, i) < key_at(k, in, low)) low = i;
      if (key_at(k, in, i) > key_at(k, in, high)) high = i;
    }
    OK(impel_minmax_element(&found_low, &found_high, placed(k->type, in, n), .less = k->by_key));
    EXPECT_EQ(found_low, low);
    EXPECT_EQ(found_high, high);
  }
}

TEST(by_key) {
  const kit *labels = kit_of_size(4);
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n), *keys = random_runs(labels, n, (size_t[]){8, 1, n / 3 + 1}[turn % 3]);
    void *totals = host_bytes(n * k->size), *firsts = host_bytes(n * labels->size);
    size_t runs = 0, count = 77;
    for (size_t begin = 0, end = 0; begin < n; begin = end, runs++) {
      while (end < n && key_at(labels, keys, end) == key_at(labels, keys, begin)) end++;
      put_element(labels, firsts, runs, keys, begin);
      plain_fold(k, element(k, totals, runs), in, begin, end, NULL);
    }
    const impel_range key_range = placed(labels->type, keys, n), values = placed(k->type, in, n);
    const impel_range out_keys = turn % 2 ? key_range : placed(labels->type, NULL, runs),
                      out_values = turn % 2 ? values : placed(k->type, NULL, runs);
    OK(impel_reduce_by_key(out_keys, out_values, &count, key_range, values, .op = k->compose,
                           .equal = labels->same_key));
    EXPECT_EQ(count, runs);
    EXPECT_ELEMENTS(out_keys, firsts, runs);
    EXPECT_ELEMENTS(out_values, totals, runs);
  }
}

TEST(by_unsorted_key) {
  enum { KEYS = 300 };
  EACH_LENGTH(n, 16) {
    int32_t *keys = HOST(int32_t, n), *values = HOST(int32_t, n), sums[KEYS] = {0}, distinct[KEYS], totals[KEYS];
    for (size_t i = 0; i < n; i++)
      sums[keys[i] = (int32_t)random_below(KEYS)] += values[i] = 1 + (int32_t)random_below(99);
    size_t groups = 0, count = 77;
    for (int key = 0; key < KEYS; key++) {
      distinct[groups] = key;
      totals[groups] = sums[key];
      groups += sums[key] > 0;
    }
    const impel_range out_keys = ROOM(int32_t, groups), out_values = ROOM(int32_t, groups),
                      key_range = PUT(int32_t, keys, n), value_range = PUT(int32_t, values, n);
    OK(impel_reduce_by_unsorted_key(out_keys, out_values, &count, key_range, value_range));
    EXPECT_EQ(count, groups);
    EXPECT_ELEMENTS(out_keys, distinct, groups);
    EXPECT_ELEMENTS(out_values, totals, groups);
    EXPECT_ELEMENTS(key_range, keys, n);
    if (groups > 0)
      REFUSED(
          impel_reduce_by_unsorted_key(out_keys, impel_slice(out_values, 1, groups), &count, key_range, value_range),
          BOUNDS, "needs");
    EXPECT_ELEMENTS(value_range, values, n);
  }
}

TEST(by_segments) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n), *init = random_elements(k, 1);
    size_t count;
    const int64_t *offsets = random_offsets(n, &count);
    void *expected = host_bytes(count * k->size);
    for (size_t s = 0; s < count; s++)
      plain_fold(k, element(k, expected, s), in, (size_t)offsets[s], (size_t)offsets[s + 1], init);
    const impel_range out = placed(k->type, NULL, count);
    OK(impel_reduce(out, placed(k->type, in, n), .segments = PUT(int64_t, offsets, count + 1), .op = k->compose,
                    .init = impel_value_at(k->type, init)));
    EXPECT_ELEMENTS(out, expected, count);
  }
}

// As in a sparse matrix's product, which a GPU reads in a way of its own.
TEST(segments_of_gathered_elements) {
  enum { SOURCES = 1000 };
  EACH_LENGTH(n, sizeof(int32_t)) {
    const impel_range source = owned(impel_clone(place, impel_cast(int32_t, impel_sequence(7, 3, SOURCES))));
    size_t count;
    const int64_t *offsets = random_offsets(n, &count);
    int32_t *indices = HOST(int32_t, n), *expected = HOST(int32_t, count);
    for (size_t i = 0; i < n; i++) indices[i] = (int32_t)random_below(SOURCES);
    for (size_t s = 0; s < count; s++)
      for (int64_t i = offsets[s]; i < offsets[s + 1]; i++) expected[s] += 7 + 3 * indices[i];
    const impel_range out = ROOM(int32_t, count), segments = PUT(int64_t, offsets, count + 1);
    OK(impel_reduce(out, impel_permute(source, PUT(int32_t, indices, n)), .segments = segments));
    EXPECT_ELEMENTS(out, expected, count);
    if (offsets[0] == offsets[count]) continue;
    indices[offsets[count] - 1] = SOURCES;
    REFUSED(impel_reduce(out, impel_permute(source, PUT(int32_t, indices, n)), .segments = segments), BOUNDS, "1000");
  }
}

TEST(segments_of_hundreds_of_tiles) {
  const impel_range out = ROOM(int32_t, 4), ones = impel_constant((int32_t)1, 4000000);
  OK(impel_reduce(out, ones, .segments = LIST(int64_t, 3, 10, 10, 2000000, 2000001)));
  EXPECT_LIST(int32_t, out, 7, 0, 1999990, 1);
}

// A GPU checks them while it already works.
TEST(bad_segments_are_refused_before_any_result) {
  EACH_LENGTH(n, sizeof(int32_t)) {
    size_t count;
    int64_t *offsets = (int64_t *)random_offsets(n, &count);
    if (count == 0) continue;
    const impel_range in = PUT(int32_t, HOST(int32_t, n), n), out = ROOM(int32_t, count);
    OK(impel_fill(out, 7));
    const int64_t strays[] = {-1, (int64_t)n + 1, INT64_MIN, INT64_MAX};
    offsets[random_below(count + 1)] = strays[random_below(COUNT_OF(strays))];
    REFUSED(impel_reduce(out, in, .segments = PUT(int64_t, offsets, count + 1)), BOUNDS, "segment");
    size_t untouched;
    OK(impel_count(&untouched, out, 7));
    EXPECT_EQ(untouched, count);
  }
}

TEST(segments_without_init) {
  const impel_range out = ROOM(int, 4), maps = LIST(affine, {2, 1}, {3, 4}, {1, 5});
  OK(impel_reduce(out, LIST(int, 9, 4, 7, 3, 8, 1), .segments = LIST(int64_t, 1, 3, 3, 4, 5)));
  EXPECT_LIST(int, out, 11, 0, 3, 8);
  OK(impel_reduce(out, ROOM(int, 0), .segments = LIST(int64_t, 0, 0, 0)));
  EXPECT_LIST(int, out, 0, 0, 3, 8);
  const impel_range composed = ROOM(affine, 2);
  REFUSED(impel_reduce(composed, maps, .op = then, .segments = LIST(int64_t, 0, 3, 3)), ARGUMENT, "segment 1 is empty",
          ".init");
  OK(impel_reduce(composed, maps, .op = then, .segments = LIST(int64_t, 0, 2, 3)));
  EXPECT_LIST(affine, composed, {6, 7}, {1, 5});
}

TEST(counts) {
  const kit *k = kit_of_size(3);
  EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n), *wanted = random_elements(k, 1);
    size_t odd = 0, same = 0, count = 77;
    for (size_t i = 0; i < n; i++) {
      odd += key_at(k, in, i) & 1;
      same += key_at(k, in, i) == key_at(k, wanted, 0);
    }
    const impel_range source = placed(k->type, in, n);
    OK(impel_count_if(&count, source, k->has_odd_key));
    EXPECT_EQ(count, odd);
    OK(impel_count(&count, source, impel_value_at(k->type, wanted), .equal = k->same_key));
    EXPECT_EQ(count, same);
  }
}
