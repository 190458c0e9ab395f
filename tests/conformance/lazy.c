#include "kits.h"

IMPEL_STRUCT(sample, {
  int32_t id;
  float value;
});
IMPEL_MAP(sample, sample_at, (int64_t i), { return (sample){(int32_t)i, (float)(i % 1000) / 2}; });
IMPEL_MAP(bool, has_whole_value, (sample s), { return s.value == (float)(int)s.value; });
IMPEL_MAP_WITH(int64_t, plus, (int64_t amount;), (int64_t x), { return x + env.amount; });

static sample *plain_samples(size_t n) {
  sample *samples = HOST(sample, n);
  for (size_t i = 0; i < n; i++) samples[i] = (sample){(int32_t)i, (float)(i % 1000) / 2};
  return samples;
}

TEST(slices_strides_and_reversals_compose) {
  EACH_LENGTH(n, sizeof(int64_t)) {
    const size_t begin = random_below(n + 1) / 4, step = 1 + random_below(4), length = (n - begin + step - 1) / step;
    int64_t *in = HOST(int64_t, n), *expected = HOST(int64_t, length);
    for (size_t i = 0; i < n; i++) in[i] = (int64_t)random_below(1000);
    for (size_t i = 0; i < length; i++) expected[i] = in[n - 1 - i * step] + 5 + 3 * (int64_t)(n - 1 - i * step);
    const impel_range sums = impel_map(impel_plus, PUT(int64_t, in, n), impel_sequence(5, 3, n)),
                      out = ROOM(int64_t, length);
    OK(impel_copy(out, impel_stride(impel_reversed(impel_slice(sums, begin, n)), step)));
    EXPECT_ELEMENTS(out, expected, length);
  }
}

TEST(columns_are_filtered_as_structs_in_place) {
  EACH_LENGTH(n, sizeof(sample)) {
    const impel_range ids = ROOM(int32_t, n), zipped = impel_zip(sample, ids, ROOM(double, n));
    OK(impel_transform(zipped, sample_at, impel_iota(n)));
    sample *expected = plain_samples(n);
    for (size_t i = 0; 2 * i < n; i++) expected[i] = expected[2 * i];
    size_t count;
    OK(impel_copy_if(zipped, &count, zipped, has_whole_value));
    EXPECT_EQ(count, (n + 1) / 2);
    EXPECT_ELEMENTS(zipped, expected, count);
  }
}

TEST(columns_can_change_places) {
  const impel_range a = LIST(int32_t, 1, 2), b = LIST(int32_t, 3, 4);
  OK(impel_copy(impel_zip(sample, a, b), impel_zip(sample, b, a)));
  EXPECT_LIST(int32_t, a, 3, 4);
  EXPECT_LIST(int32_t, b, 1, 2);
}

TEST(fields_are_read_and_written_alone) {
  EACH_LENGTH(n, sizeof(sample)) {
    sample *expected = plain_samples(n);
    const impel_range samples = PUT(sample, expected, n);
    double running = 0;
    for (size_t i = 0; i < n; i++) expected[i].id = (int32_t)(running += expected[i].value);
    OK(impel_inclusive_scan(impel_field(samples, id), impel_field(samples, value)));
    EXPECT_ELEMENTS(samples, expected, n);
    int64_t total;
    OK(impel_reduce(&total, impel_field(impel_map(sample_at, impel_iota(n)), id), .on = place));
    EXPECT_EQ(total, (int64_t)(n * (n - 1) / 2));
  }
}

TEST(one_field_sorts_by_another) {
  const impel_range samples = LIST(sample, {3, 0.5F}, {1, 1.5F}, {2, 2.5F});
  OK(impel_sort(impel_field(samples, id), .values = impel_field(samples, value)));
  EXPECT_LIST(sample, samples, {1, 1.5F}, {2, 2.5F}, {3, 0.5F});
}

TEST(outputs_can_be_lazy) {
  EACH_LENGTH(n, sizeof(int64_t)) {
    int64_t *expected = HOST(int64_t, n);
    for (size_t i = 0; i < n; i++) expected[n - 1 - i] = 2 * (int64_t)(i + 1) + 100;
    const impel_range out = ROOM(int64_t, n), backwards = impel_permute(out, impel_reversed(impel_iota(n)));
    OK(impel_inclusive_scan(impel_mapped_output(impel_bind(plus, 100), backwards), impel_constant(2, n)));
    EXPECT_ELEMENTS(out, expected, n);
    size_t count;
    OK(impel_unique(impel_discard(int64_t, n), &count, out));
    EXPECT_EQ(count, n);
  }
}

TEST(permutations_nest_and_update_in_place) {
  const impel_range data = LIST(int64_t, 10, 20, 30, 40), order = LIST(uint8_t, 3, 1, 0);
  const impel_range picked = impel_permute(impel_permute(data, order), LIST(int, 2, 0));
  OK(impel_transform(picked, impel_bind(plus, 1), picked));
  EXPECT_LIST(int64_t, data, 11, 20, 30, 41);
  EXPECT_LIST(int64_t, impel_permute(impel_map(impel_bind(plus, 5), data), order), 46, 25, 16);
  EXPECT_LIST(float, impel_cast(float, impel_cast(int8_t, impel_map(impel_times, data, data))), 121, -112, -124, -111);
}

static impel_range pipeline(impel_range source, int depth) {
  for (int i = 1; i <= depth; i++) source = impel_map(impel_bind(plus, i), source);
  return source;
}

TEST(a_function_can_return_a_deep_view) {
  const impel_range data = LIST(int64_t, 1, 2);
  EXPECT_LIST(int64_t, pipeline(data, 15), 121, 122);
  REFUSED(impel_copy(data, pipeline(data, 19)), LIMIT, "20 nodes", "holds 19", "impel_clone");
}

IMPEL_STRUCT(wide_row, { int32_t a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t; });
IMPEL_MAP_WITH(int32_t, last_less_first, (int32_t extra;), (wide_row row), { return row.t - row.a + env.extra; });

TEST(a_zip_holds_twenty_columns) {
  enum { COLUMNS = 20, ROWS = 1000 };
  int32_t *table = HOST(int32_t, (size_t)COLUMNS * ROWS), *expected = HOST(int32_t, ROWS);
  impel_range columns[COLUMNS];
  for (int k = 0; k < COLUMNS; k++) columns[k] = ROOM(int32_t, ROWS);
  for (int i = 0; i < COLUMNS * ROWS; i++) table[i] = (int32_t)random_below(1000);
  for (int i = 0; i < ROWS; i++) expected[i] = table[i * COLUMNS + COLUMNS - 1] - table[(ptrdiff_t)i * COLUMNS] + 7;
  const impel_range rows = impel_zip_typed(impel_type_of(wide_row), columns, COLUMNS);
  OK(impel_copy(rows, PUT(wide_row, (wide_row *)table, ROWS)));
  EXPECT_ELEMENTS(rows, table, ROWS);
  EXPECT_ELEMENTS(impel_map(impel_bind(last_less_first, 7), rows), expected, ROWS);
}
