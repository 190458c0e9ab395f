// A program written against release 0.2, with the names for tables. It must keep working, so never edit it.
#include <impel.h>

#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define INTS(...) impel_wrap(int, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}) / sizeof(int))

IMPEL_MAP(uint64_t, last_digit, (int key), { return (uint64_t)key % 10; });
IMPEL_EQUAL(same_last_digit, (int a, int b), { return a % 10 == b % 10; });
IMPEL_MAP_WITH(int64_t, find_in_both, (impel_table numbers, digits;), (int key), {
  return 10 * impel_find_in(env.numbers, key) + impel_find_by(env.digits, key, last_digit, same_last_digit);
});

static bool holds(impel_range range, impel_range wanted) {
  bool same;
  IMPEL_CHECK(impel_equal(&same, range, wanted, .on = impel_best()));
  return same;
}

int main(void) {
  IMPEL_SCOPED impel_table numbers = {0};
  impel_table digits = {0};
  IMPEL_CHECK(impel_table_create(&numbers, INTS(7, 8, 7)));
  IMPEL_CHECK(impel_table_append(&numbers, INTS(19)));
  IMPEL_CHECK(impel_table_create(&digits, INTS(9, 8), .hash = last_digit, .equal = same_last_digit));
  EXPECT(numbers.length == 4 && numbers.distinct == 3 && impel_find_in(numbers, 8) == 1);
  EXPECT(holds(impel_lookup(numbers, INTS(19, 6, 7)), INTS(3, -1, 0)));
  EXPECT(holds(impel_map(impel_bind(find_in_both, numbers, digits), INTS(19, 8)), INTS(30, 11)));
  IMPEL_CHECK(impel_table_free(digits));

  IMPEL_SCOPED impel_range firsts = {0}, seconds = {0}, values = {0}, offsets = {0};
  size_t count;
  IMPEL_CHECK(impel_left_join(&firsts, impel_new_output(&seconds), &count, INTS(4, 2), INTS(9, 2, 1, 2)));
  EXPECT(count == 3 && holds(firsts, INTS(0, 1, 1)) && holds(seconds, INTS(-1, 1, 3)));
  IMPEL_CHECK(impel_flatten(&values, &offsets, int, impel_reversed(impel_segments(INTS(1, 2, 3), INTS(0, 1, 3)))));
  EXPECT(holds(values, INTS(2, 3, 1)) && holds(offsets, INTS(0, 2, 3)));

  IMPEL_SCOPED impel_range best = {0}, places = {0};
  IMPEL_CHECK(impel_top_k(&best, INTS(5, 3, 4, 9), .k = 2, .smallest = true, .values = INTS(0, 1, 2, 3),
                          .segments = INTS(0, 3, 4)));
  IMPEL_CHECK(impel_max_element(&places, INTS(5, 3, 4, 9), .segments = INTS(0, 3, 4)));
  EXPECT(holds(best, INTS(1, 2, 3)) && holds(places, INTS(0, 3)));

  int bits = 6;
  EXPECT(impel_atomic_and(&bits, 3) == 6 && impel_atomic_or(&bits, 8) == 2 && impel_atomic_xor(&bits, 3) == 10 &&
         bits == 9);
  return 0;
}
