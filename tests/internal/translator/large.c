// Large structs are passed by reference on a device, yet keep C's meaning: a function changes only its own copy.
#include "check.h"

// clang-format off
IMPEL_STRUCT(record, { int key; unsigned char bytes[9996]; });
IMPEL_STRUCT(huge, { int key; unsigned char bytes[69996]; });
IMPEL_SHARED(
  static inline int last_of(const record *r) { return r->bytes[sizeof r->bytes - 1]; }
  static inline void clear(record *r) { r->key = 0; }
  static inline int key_before_clearing(record copy, record *original) { clear(original); return copy.key; }
);
IMPEL_MAP(record, made, (int64_t i), {
  record r = {.key = (int)i + 1};
  memset(r.bytes, (int)i, sizeof r.bytes);
  return r;
});
IMPEL_MAP(int, reads, (record r), { return r.key + r.bytes[r.key] + last_of(&r) + memcmp(r.bytes, r.bytes + 1, 9); });
IMPEL_MAP(int, assigns, (record r), { return r.bytes[1]++ + (r.key += 2); });
IMPEL_MAP(int, writes_through_pointer, (record r), { unsigned char *alias = r.bytes + 1; return ++*alias; });
IMPEL_MAP(int, lends, (record r), { const int before = key_before_clearing(r, &r); return 10 * before + r.key; });
IMPEL_MAP(int, reads_huge, (huge h), { return h.key + h.bytes[h.key] + memcmp(h.bytes, h.bytes + 1, 9); });
IMPEL_MAP(int, copies_volatile, (record r), {
  volatile record first = r, second;
  first.key++;
  second = first;
  const record copy = second;
  second.key = 0;
  return 10 * copy.key + last_of(&copy);
});
IMPEL_OP(record, larger, (record a, record b), { return a.key < b.key ? b : a; });
// clang-format on

static void check_map(impel_function mapped, impel_range records, const int *expected) {
  int found[3];
  FETCH(int, found, impel_map(mapped, records));
  EXPECT(memcmp(found, expected, sizeof found) == 0);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  impel_range records = impel_clone(impel_best(), impel_map(made, impel_iota(3)));
  check_map(assigns, records, (int[]){3, 5, 7});
  check_map(writes_through_pointer, records, (int[]){1, 2, 3});
  check_map(lends, records, (int[]){10, 20, 30});
  check_map(copies_volatile, records, (int[]){20, 31, 42});
  check_map(reads, records, (int[]){1, 4, 7});
  static const huge huges[3] = {{.key = 50, .bytes[50] = 1}, {.key = 69995, .bytes[69995] = 2}, {.key = 0}};
  check_map(reads_huge, impel_wrap(huge, huges, 3), (int[]){51, 69997, 0});
  static record largest;
  IMPEL_CHECK(impel_reduce(&largest, records, .op = larger));
  EXPECT(largest.key == 3 && last_of(&largest) == 2);
  impel_free(records);
}
