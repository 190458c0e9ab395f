// Data that moves: with `.on`, by impel_copy, and in pinned and managed memory.
#include "kits.h"

IMPEL_STRUCT(lookup, {
  int scale;
  impel_span tables[2];
});
IMPEL_EFFECT_WITH(look_up, (lookup from; impel_writable_span out;), (int64_t i, int32_t x),
                  { impel_at(int32_t, env.out, i) += env.from.scale * impel_at(int32_t, env.from.tables[x % 2], x); });
IMPEL_MAP(bool, is_odd, (int32_t x), { return x % 2 != 0; });

TEST(host_data_goes_there_and_back) {
  const size_t n = long_length(16);
  int32_t *in = HOST(int32_t, n), *out = HOST(int32_t, n);
  const int32_t table[] = {5, 6, 7, 8};
  for (size_t i = 0; i < n; i++) {
    in[i] = (int32_t)(i % 3);
    out[i] = 1;
  }
  const lookup from = {
      10, {impel_span_of(impel_wrap(int32_t, table, 4)), impel_span_of(impel_wrap(int32_t, table + 1, 3))}};
  OK(impel_for_each(impel_bind(look_up, from, impel_writable_span_of(impel_wrap(int32_t, out, n))), impel_iota(n),
                    impel_wrap(int32_t, in, n), .on = place));
  for (size_t i = 0; i < n; i++) EXPECT_EQ(out[i], ((const int[]){51, 71, 71})[i % 3]);

  size_t count;
  OK(impel_copy_if(impel_wrap(int32_t, out, n), &count, impel_wrap(int32_t, in, n), is_odd, .on = place));
  EXPECT_EQ(count, (n + 1) / 3);
  for (size_t i = 0; i < n; i++) EXPECT(i < count ? out[i] == 1 : out[i] > 50);
  OK(impel_inclusive_scan(impel_wrap(int32_t, in, n), impel_wrap(int32_t, in, n), .on = place));
  for (size_t i = 0; i < n; i++) EXPECT_EQ(in[i], i / 3 * 3 + (i % 3 == 2 ? 3 : i % 3));
}

TEST(gaps_in_an_output_survive_the_trip) {
  int32_t data[] = {1, 2, 3, 4, 5};
  OK(impel_fill(impel_stride(impel_reversed(impel_wrap(int32_t, data, 5)), 2), 0, .on = place));
  OK(impel_scatter(impel_wrap(int32_t, data, 5), impel_constant(9, 1), LIST(int, 2), .on = place));
  EXPECT(data[0] == 0 && data[1] == 2 && data[2] == 9 && data[3] == 4 && data[4] == 0);
}

TEST(device_data_can_visit_the_host) {
  queue_under_test = NULL;
  const impel_range data = LIST(int32_t, 3, 1, 2);
  OK(impel_sort(data, .on = impel_host(), .threads = 1));
  EXPECT_LIST(int32_t, data, 1, 2, 3);
}

TEST(copies_between_all_places) {
  queue_under_test = NULL;
  const int last = impel_device_count() - 1;
  const impel_place places[] = {impel_host(), impel_pinned(), impel_device(0), impel_managed(0), impel_device(last)};
  const size_t count = last < 0 ? 1 : sizeof places / sizeof places[0];
  for (size_t pair = 0; pair < count * count; pair++, end_case()) {
    const impel_place from = places[pair / count], to = places[pair % count];
    note_case("from %s to %s", impel_place_name(from), impel_place_name(to));
    const size_t n = pair % 2 ? long_length(4) : 1000;
    const int32_t *in = random_elements(kit_of_size(4), n);
    const impel_range source = owned(impel_clone(from, impel_wrap(int32_t, in, n))),
                      target = owned(impel_alloc(to, int32_t, n));
    OK(impel_copy(target, source));
    EXPECT_ELEMENTS(target, in, n);
    const impel_range wide = owned(impel_alloc(to, int64_t, 2));
    OK(impel_copy(wide, impel_stride(impel_slice(source, 0, 4), 3)));
    EXPECT_LIST(int64_t, wide, in[0], in[3]);
    OK(impel_exclusive_scan(source, source));
    EXPECT_LIST(int32_t, source, 0, in[0]);
  }
}

TEST(arrays_grow_and_shrink) {
  impel_range array = impel_alloc(place, int32_t, 0);
  int32_t expected[600];
  for (int i = 0; i < 100; i++) {
    for (int j = 0; j < 3; j++) expected[3 * i + j] = expected[300 + 3 * i + j] = 7 * i + j;
    OK(impel_append(&array, impel_wrap(int32_t, expected + 3 * i, 3)));
  }
  OK(impel_append(&array, array));
  EXPECT_EQ(impel_length(array), 600);
  EXPECT_ELEMENTS(array, expected, 600);
  OK(impel_resize(&array, 100000));
  EXPECT_ELEMENTS(array, expected, 600);
  OK(impel_resize(&array, 2));
  OK(impel_set(array, 1, 8.5));
  double second;
  OK(impel_get(&second, array, 1));
  EXPECT(second == 8 && impel_length(array) == 2 && impel_place_of(array).kind == place.kind);
  OK(impel_resize(&array, 0));
  OK(impel_free(array));
}
