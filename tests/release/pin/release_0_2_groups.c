// A program written against release 0.2, with the names for grouping. It must keep working, so never edit it.
#include <impel.h>

#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define INTS(...) impel_wrap(int, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}) / sizeof(int))

static bool holds(impel_range range, impel_range wanted) {
  bool same;
  IMPEL_CHECK(impel_equal(&same, range, wanted));
  return same;
}

IMPEL_STRUCT(point, { int x, y; });

int main(void) {
  IMPEL_SCOPED impel_range distinct = {0};
  size_t count;
  IMPEL_CHECK(impel_distinct(&distinct, &count, INTS(7, 2, 7)));
  EXPECT(count == 2 && holds(distinct, INTS(2, 7)));

  const impel_range bins = INTS(0, 0, 0);
  IMPEL_CHECK(impel_histogram(bins, INTS(2, 0, 2, 5), 0, 3, .values = INTS(2, 3, 4, 5), .op = impel_times));
  EXPECT(holds(bins, INTS(3, 1, 8)));

  point total;
  IMPEL_CHECK(impel_reduce(&total, impel_wrap(point, ((point[]){{1, 2}, {30, 40}}), 2)));
  EXPECT(total.x == 31 && total.y == 42);
  return 0;
}
