// Many queries among a few numbers, on either side of the lengths at which the search changes its method.
#include "arrays.h"

#include <math.h>

enum { LONGEST = 140 };

static bool goes_before(long double a, long double b, bool descending) {
  return isnan(a) || isnan(b) ? !isnan(a) : descending ? a > b : a < b;
}

// Few values, so that many are equal, and with all bits in use, so that signs matter.
static impel_range random_numbers(const impel_type *type, size_t length) {
  static const double floats[] = {-INFINITY, -2.5, -0.0, 0.0, 1e-30, 7, INFINITY, NAN};
  double *reals = HOST(double, length);
  uint64_t *integers = HOST(uint64_t, length);
  for (size_t i = 0; i < length; i++) {
    reals[i] = floats[random_below(sizeof floats / sizeof *floats)];
    integers[i] = random_below(20) * 0x9e3779b97f4a7c15U;
  }
  const bool is_float = impel_type_kind(type) >= IMPEL_KIND_FLOAT;
  const impel_range numbers = is_float ? impel_wrap(double, reals, length) : impel_wrap(uint64_t, integers, length);
  return owned(impel_clone(place, impel_cast_typed(type, numbers)));
}

static void check_bounds(const impel_type *type, size_t length, size_t count, bool descending) {
  const impel_range table = random_numbers(type, length), queries = random_numbers(type, count);
  OK(impel_sort(table, .descending = descending));
  const long double *sorted = fetched(impel_cast(long double, table)),
                    *wanted = fetched(impel_cast(long double, queries));
  uint8_t *lower = HOST(uint8_t, count), *upper = HOST(uint8_t, count);
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < length; k++) {
      lower[i] += goes_before(sorted[k], wanted[i], descending);
      upper[i] += !goes_before(wanted[i], sorted[k], descending);
    }
  const impel_range out = ROOM(uint8_t, count);
  OK(impel_lower_bound(out, table, queries, .descending = descending));
  EXPECT_ELEMENTS(out, lower, count);
  OK(impel_upper_bound(out, table, queries, .descending = descending));
  EXPECT_ELEMENTS(out, upper, count);
}

TEST(bounds_among_a_few_numbers) {
  for (impel_kind kind = IMPEL_KIND_INT16; kind <= IMPEL_KIND_DOUBLE; kind++)
    for (size_t length = 0; length < LONGEST; length += 1 + length / 4)
      for (int descending = 0; descending <= 1; descending++, end_case()) {
        note_case("kind %d, %zu elements, descending %d", kind, length, descending);
        check_bounds(impel_type_of_kind(kind), length, 20 + random_below(300), descending);
      }
}
