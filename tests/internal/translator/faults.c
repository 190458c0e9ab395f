// Bad span accesses and failed asserts inside functions: each is reported, ends the function's loops, and does no harm.
#include "check.h"

#include <assert.h>

enum { LENGTH = 5 };

// Each of these would run for ever on the zeroes that a bad access reads.
// clang-format off
IMPEL_SHARED(static inline int find_nine(impel_span in, int64_t i) { while (impel_at(int, in, i) != 9) i++; return (int)i; });
IMPEL_MAP_WITH(int, searches, (impel_span in;), (int64_t way), {
  int64_t i = 0;
  if (way == 0) return find_nine(env.in, 0);
  if (way == 1) for (;;) if (impel_at(int, env.in, i++) == 9) return 1;
  if (way == 2) do continue; while (impel_at(int, env.in, i++) != 9);
again:
  if (impel_at(int, env.in, i++) != 9) goto again;
  return 3;
});
// clang-format on

IMPEL_MAP(int, searches_locally, (int x), {
  const int own[] = {x, x};
  return find_nine(impel_span_of_array(own, 2), 0);
});

IMPEL_MAP_WITH(float, misreads, (impel_span in;), (int64_t i), { return impel_at(float, env.in, i); });

IMPEL_EFFECT_WITH(marks_part, (impel_writable_span out; int64_t begin, end;), (int64_t i), {
  int64_t next = 0;
  const impel_writable_span parts[] = {impel_subspan(env.out, env.begin, env.end)};
  impel_at(int, parts[next++], i) = 7 + (int)impel_read_only(parts[0]).length;
  assert(next == 1);
});

// Nothing may run after a failed assert, in the helper or in its caller.
IMPEL_SHARED(static inline void require_small(int64_t i) { assert(i < 3); });
enum { ASSERT_LINE = __LINE__ - 1 };
IMPEL_EFFECT_WITH(marks_small, (impel_writable_span out;), (int64_t i), {
  require_small(i);
  impel_at(int, env.out, i) = -1;
});

static bool holds(impel_range range, const int *expected) {
  int found[LENGTH];
  IMPEL_CHECK(impel_copy(impel_wrap(int, found, LENGTH), range));
  return memcmp(found, expected, sizeof found) == 0;
}

static void test_reads(impel_range numbers) {
  impel_range out = impel_alloc(impel_best(), int, 1);
  const impel_span all = impel_span_of(numbers);
  for (int way = 0; way < 4; way++) {
    EXPECT(impel_transform(out, impel_bind(searches, all), impel_sequence(way, 1, 1)) == IMPEL_ERROR_BOUNDS);
    EXPECT(last_error_has("`searches`") && last_error_has("index 5 of a span of length 5"));
  }
  EXPECT(impel_transform(out, impel_bind(searches, .in.length = 0), impel_iota(1)) == IMPEL_ERROR_BOUNDS);
  EXPECT(impel_transform(out, searches_locally, impel_iota(1)) == IMPEL_ERROR_BOUNDS);
  EXPECT(impel_transform(out, impel_bind(misreads, all), impel_iota(1)) == IMPEL_ERROR_TYPE);
  EXPECT(last_error_has("float") && last_error_has("int32_t"));
  impel_free(out);
}

static void test_subspans(impel_range numbers) {
  const impel_writable_span all = impel_writable_span_of(numbers);
  EXPECT(impel_for_each(impel_bind(marks_part, all, 2, 6), impel_iota(1)) == IMPEL_ERROR_BOUNDS);
  EXPECT(last_error_has("from 2 to 6 of a span of length 5"));
  EXPECT(impel_for_each(impel_bind(marks_part, all, 3, 2), impel_iota(1)) == IMPEL_ERROR_BOUNDS);
  EXPECT(impel_for_each(impel_bind(marks_part, all, -1, 2), impel_iota(1)) == IMPEL_ERROR_BOUNDS);
  EXPECT(impel_for_each(impel_bind(marks_part, all, 1, 3), impel_sequence(2, 1, 1)) == IMPEL_ERROR_BOUNDS);
  EXPECT(holds(numbers, (int[]){1, 2, 3, 4, 5}));
  IMPEL_CHECK(impel_for_each(impel_bind(marks_part, impel_subspan(all, 1, 5), 1, 3), impel_iota(2)));
  EXPECT(holds(numbers, (int[]){1, 2, 9, 9, 5}));
  EXPECT(impel_subspan(all, 4, 9).length == 0 && last_error_has("impel_subspan"));
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  impel_range numbers = impel_clone(impel_best(), impel_cast(int, impel_sequence(1, 1, LENGTH)));
  test_reads(numbers);
  test_subspans(numbers);

  char line[32];
  snprintf(line, sizeof line, "line %d", ASSERT_LINE);
  EXPECT(impel_for_each(impel_bind(marks_small, impel_writable_span_of(numbers)), impel_sequence(3, 1, 2)) ==
         IMPEL_ERROR_ASSERTION);
  EXPECT(last_error_has("`marks_small`") && last_error_has(line));
  IMPEL_CHECK(impel_for_each(impel_bind(marks_small, impel_writable_span_of(numbers)), impel_iota(1)));
  EXPECT(holds(numbers, (int[]){-1, 2, 9, 9, 5}));
  impel_free(numbers);
}
