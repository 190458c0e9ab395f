// Code between IMPEL_BEGIN_SHARED and IMPEL_END_SHARED, and asserts in functions.
#undef NDEBUG
#include "arrays.h"

#define SCALE 3
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define PRIMES \
  { 2, 3, 5 }
#define EMPTY
#include "shared_code.h"

static char phrase_buffer[100];

static const char *at_line(int line) {
  snprintf(phrase_buffer, sizeof phrase_buffer, "shared_code.h:%d", line);
  return phrase_buffer;
}

IMPEL_MAP(int64_t, probed, (int64_t which), { return probe((int)which); });

TEST(the_preprocessor_agrees_with_the_compiler) {
  enum { PROBES = 15 };
  const impel_range results = ROOM(int64_t, PROBES);
  OK(impel_transform(results, probed, impel_iota(PROBES)));
  const int64_t *got = fetched(results);
  for (int which = 0; which < PROBES; which++) {
    note_case("probe %d", which);
    EXPECT_EQ(got[which], probe(which));
  }
  EXPECT_EQ(got[0], 30);
  EXPECT_EQ(got[14], 0);
}

IMPEL_MAP(float, vector_length, (vector v), { return length_of(v); });

TEST(a_struct_of_the_header_has_known_fields) {
  const impel_range lengths = ROOM(float, 2);
  OK(impel_transform(lengths, vector_length, impel_zip(vector, LIST(float, 3, 5), LIST(float, 4, 12))));
  EXPECT_LIST(float, lengths, 5, 13);
}

IMPEL_MAP_WITH(int, looked_up, (impel_span table;), (int i), { return checked_lookup(env.table, i); });

TEST(a_fault_names_its_line_in_the_header) {
  const impel_function lookup = impel_bind(looked_up, impel_span_of(LIST(int, 5, 6, 7)));
  const impel_range out = ROOM(int, 2);
  REFUSED(impel_transform(out, lookup, LIST(int, 0, 3)), BOUNDS, "`looked_up`", at_line(LOOKUP_LINE), "index 3");
  REFUSED(impel_transform(out, lookup, LIST(int, 0, -2)), BOUNDS, at_line(LOOKUP_LINE - 1), "from 0 to 9");
  REFUSED(impel_transform(out, lookup, LIST(int, 0, -1)), ASSERTION, "`looked_up`", at_line(LOOKUP_LINE - 2));
  OK(impel_transform(out, lookup, LIST(int, 2, 0)));
  EXPECT_LIST(int, out, 7, 5);
}

IMPEL_MAP(int, random_offset, (int x), { return needs_the_host(x); });

TEST(a_refusal_names_its_line_in_the_header) {
  const impel_range out = ROOM(int, 1);
  if (place.kind == IMPEL_PLACE_HOST)
    OK(impel_transform(out, random_offset, LIST(int, -2)));
  else
    REFUSED(impel_transform(out, random_offset, LIST(int, -2)), COMPILE, "`needs_the_host`", at_line(UNSHARED_LINE),
            "`rand`");
}

IMPEL_SHARED(static inline int natural(int x) {
  assert(x >= 0);
  return x;
});
IMPEL_LESS(naturally_less, (int a, int b), { return natural(a) < natural(b); });

TEST(a_failed_assert_in_a_sort_loses_no_key) {
  const size_t n = long_length(sizeof(int));
  int *numbers = HOST(int, n);
  for (size_t i = 0; i < n; i++) numbers[i] = (int)random_below(1000);
  numbers[n - n / 3] = -1;
  const impel_range keys = PUT(int, numbers, n);
  REFUSED(impel_sort(keys, .less = naturally_less), ASSERTION, "`naturally_less`");
  EXPECT_ELEMENTS(keys, numbers, n);
  const impel_range few = LIST(int, 3, 1, 2);
  OK(impel_sort(few, .less = naturally_less));
  EXPECT_LIST(int, few, 1, 2, 3);
}
