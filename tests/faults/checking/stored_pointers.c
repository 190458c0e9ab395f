// Under full checking, a simulated device names a host pointer in its input if a function follows that field.
#include "arrays.h"

#define FULL .check = IMPEL_CHECK_FULL

IMPEL_STRUCT(item, {
  const char *label;
  const int *number;
  impel_span row;
});

IMPEL_MAP(int, number_of, (item one), { return one.number ? *one.number : 0; });
IMPEL_MAP(int, first_in_row, (item one), { return impel_at(int, one.row, 0); });
IMPEL_LESS(by_number, (item a, item b), { return *a.number < *b.number; });
IMPEL_MAP(item, constant_item, (int64_t i), {
  static const int numbers[] = {4, 5};
  return (item){.number = numbers + i};
});

static int on_host = 7;

TEST(a_followed_host_pointer_is_named) {
  const impel_range items = LIST(item, {.number = impel_address(LIST(int, 1))}, {.number = &on_host});
  int sum;
  REFUSED(impel_transform(ROOM(int, 2), number_of, items, FULL), ACCESS, "`number_of`", "element 1 of `items`",
          "is host memory");
  REFUSED(impel_reduce(&sum, impel_map(number_of, impel_reversed(items)), FULL), ACCESS, "element 0");
  REFUSED(impel_sort(items, .less = by_number, FULL), ACCESS, "`by_number`");
  const impel_range rows = LIST(item, {.row = impel_span_of(impel_wrap(int, &on_host, 1))});
  REFUSED(impel_transform(ROOM(int, 1), first_in_row, rows, FULL), ACCESS, "`first_in_row`");
}

TEST(other_pointers_pass) {
  char label[] = "never followed";
  const impel_range pinned = owned(impel_clone(impel_pinned(), impel_wrap(int, &on_host, 1))), out = ROOM(int, 3);
  OK(impel_transform(out, number_of,
                     LIST(item, {.label = label, .number = impel_address(LIST(int, 1))},
                          {.label = label, .number = impel_address(pinned)}, {.label = label}),
                     FULL));
  EXPECT_LIST(int, out, 1, 7, 0);

  const impel_range constants = ROOM(item, 2), sums = ROOM(int, 2);
  OK(impel_transform(constants, constant_item, impel_iota(2)));
  OK(impel_transform(sums, number_of, constants, FULL));
  EXPECT_LIST(int, sums, 4, 5);
}
