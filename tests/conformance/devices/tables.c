// Lookups, and outputs that size themselves, in calls that stream or span devices.
#include "arrays.h"

IMPEL_STRUCT(wide_key, { int64_t number, twice; });
IMPEL_MAP(wide_key, widened, (int64_t number), { return (wide_key){number, 2 * number}; });
IMPEL_MAP(bool, is_found, (int64_t position), { return position >= 0; });

enum { LENGTH = 300000, STEP = 1000 };

static void expect_multiples(impel_range numbers, impel_place on) {
  const impel_range multiples = impel_sequence(0, STEP, LENGTH / STEP);
  IMPEL_SCOPED impel_table of_numbers = {0}, of_structs = {0};
  OK(impel_table_create(&of_numbers, multiples, .on = place));
  OK(impel_table_create(&of_structs, impel_map(widened, multiples)));
  const impel_range lookups[] = {impel_lookup(of_numbers, numbers),
                                 impel_lookup(of_structs, impel_map(widened, numbers))};
  for (size_t k = 0; k < COUNT_OF(lookups); k++) {
    IMPEL_SCOPED impel_range kept = {0};
    size_t count;
    bool same;
    OK(impel_copy_if(&kept, &count, numbers, is_found, .keys = lookups[k], .on = on));
    EXPECT_EQ(impel_place_of(kept).kind, IMPEL_PLACE_HOST);
    OK(impel_equal(&same, kept, multiples));
    EXPECT(same && count == LENGTH / STEP);
  }
}

TEST(a_filter_by_a_lookup_streams) {
  const impel_range numbers = owned(impel_clone(impel_host(), impel_iota(LENGTH)));
  OK(impel_set_memory_limit(place, LENGTH * sizeof(int64_t) / 2));
  expect_multiples(numbers, place);
  OK(impel_set_memory_limit(place, SIZE_MAX));
}

TEST(a_filter_by_a_lookup_spans_devices) {
  expect_multiples(owned(impel_clone(impel_sharded(), impel_iota(LENGTH))), impel_sharded());
}
