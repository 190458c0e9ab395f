// Faults in a call's arguments and data, which need no guards.
#include "planted.h"

#define BAD_CALL(name, description, status, ...) \
  PLANTED(name, description, IMPEL_ERROR_##status, {__VA_ARGS__}, .needs_no_guards = true)
#define BAD_DATA(name, description, status, ...) \
  PLANTED(name, description, IMPEL_ERROR_##status, {__VA_ARGS__}, .needs_full_checking = true, .needs_no_guards = true)

IMPEL_MAP_WITH(int, item_at, (impel_span items;), (int64_t i), { return impel_at(int, env.items, i); });
IMPEL_MAP_WITH(int, scaled, (const int *factor;), (int x), { return *env.factor * x; });
IMPEL_LESS(not_after, (int a, int b), { return a <= b; });
IMPEL_LESS(before, (int a, int b), { return a < b; });
IMPEL_OP(int, add_square, (int a, int b), { return a + b * b; });

BAD_CALL(span_index, "An index past a span", BOUNDS, "`item_at`", "index 100 of a span of length 100") {
  return impel_transform(ROOM(LENGTH + 1), impel_bind(item_at, impel_span_of(NUMBERS(LENGTH))),
                         impel_iota(LENGTH + is_faulty));
}

BAD_CALL(gather_index, "A gather index out of range", BOUNDS, "index [2] is 4") {
  return impel_gather(ROOM(4), LIST(int, 50, 60, 70, 80), LIST(int, 3, 0, is_faulty ? 4 : 2, 1));
}

BAD_CALL(captured_host_pointer, "A captured pointer to the host's stack", PLACE, "`.factor`", "the stack") {
  const int factor = 3;
  return impel_transform(ROOM(LENGTH), impel_bind(scaled, is_faulty ? &factor : impel_address(LIST(int, factor))),
                         NUMBERS(LENGTH));
}

BAD_CALL(freed_range, "A slice of a freed array", FREED, "freed at ") {
  const impel_range array = counting(DEVICE, LENGTH), part = impel_slice(array, 0, 10);
  int sum;
  if (is_faulty) impel_free(array);
  const impel_status status = impel_reduce(&sum, part);
  if (!is_faulty) impel_free(array);
  return status;
}

BAD_CALL(short_output, "An output that is one element short", BOUNDS, "100", "99") {
  return impel_inclusive_scan(ROOM(LENGTH - is_faulty), NUMBERS(LENGTH));
}

BAD_DATA(unsorted_merge, "A merge of unsorted input", UNSORTED, "position 2") {
  return impel_merge(ROOM(7), LIST(int, 1, 5, 8), is_faulty ? LIST(int, 2, 9, 4, 10) : LIST(int, 2, 4, 9, 10));
}

BAD_DATA(reflexive_order, "A comparator that is true for equal elements", COMPARATOR, "not_after") {
  return impel_sort(NUMBERS(LENGTH), .less = is_faulty ? not_after : before);
}

BAD_DATA(not_associative, "An operator that is not associative", OPERATOR, "add_square") {
  int sum;
  return impel_reduce(&sum, LIST(int, 2, 3, 4, 5), .op = is_faulty ? add_square : impel_plus);
}

BAD_DATA(scatter_twice, "A scatter that writes one place twice", COLLISION, "impel_scatter") {
  return impel_scatter(NUMBERS(4), LIST(int, 50, 60, 70), LIST(int, 3, 0, is_faulty ? 3 : 1));
}

BAD_DATA(never_written, "A sum of an array that was never written", UNWRITTEN, "allocated at ") {
  int sum;
  return impel_reduce(&sum, is_faulty ? ROOM(LENGTH) : NUMBERS(LENGTH));
}
