// Every kind of function and declaration of release 0.1, run on the best place. The program holds their text with the
// macros of that release expanded, which later libraries must still translate. It must keep working, so never edit it.
#define BASE 10
#include "release_0_1_shared.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) \
  ((condition) ? (void)0 : (printf("line %d: %s\n%s\n", __LINE__, #condition, impel_last_error()), exit(1)))

struct foreign {
  int id;
  float weights[2];
};
IMPEL_ADOPT(struct foreign, (int, id), (float[2], weights));
IMPEL_STRUCT(inputs, {
  impel_span table, foreigners;
  pair constant;
});

// clang-format off
IMPEL_SHARED(
  typedef unsigned char byte;
  enum { TWO = 2 };
  static const byte primes[] = {2, 3, 5, 7};
  static inline int last_of(impel_span all) { return impel_at(int, all, all.length - 1); }
);
// clang-format on

IMPEL_MAP(int, twice, (int x), { return TWO * x; });
IMPEL_MAP(bool, is_odd, (int x), { return x % 2; });
IMPEL_LESS(greater, (int a, int b), { return a > b; });
IMPEL_LESS_WITH(less_modulo, (int modulus;), (pair a, pair b), { return a.key % env.modulus < b.key % env.modulus; });
IMPEL_EQUAL(same_parity, (int a, int b), { return impel_call(is_odd, a) == impel_call(is_odd, b); });
IMPEL_OP_WITH(int, add_modulo, (int modulus;), (int a, int b), { return (a + b) % env.modulus; });
IMPEL_MAP(int, row_sum, (impel_span row), { return impel_local_reduce(row, add, 0); });
IMPEL_EFFECT(sort_row, (impel_writable_span row), { impel_local_sort_by(row, greater); });

IMPEL_MAP_WITH(int, probe, (inputs in;), (int64_t which), {
  int room[2] = {4, 2};
  const impel_writable_span two = impel_writable_span_of_array(room, 2);
  impel_random stream = impel_random_stream(0, 0);
  switch (which) {
  case 0: return from_the_header(env.in.table);
  case 1: return last_of(impel_subspan(env.in.table, 0, 2)) + primes[3] + env.in.constant.value;
  case 2: return (int)impel_at(struct foreign, env.in.foreigners, 0).weights[1];
  case 3: return impel_call(twice, 3) + impel_call_with(scaled, (.factor = 100), 2);
  case 4: impel_local_transform(two, twice, impel_read_only(two)); return room[0];
  case 5: impel_local_inclusive_scan(two, two, add); return room[1];
  case 6: impel_local_exclusive_scan(two, two, (add_modulo, .modulus = 5), 3); return room[1];
  case 7: impel_local_sort(int, two); return (int)impel_local_lower_bound(int, impel_span_of_array(room, 2), 3);
  case 8: return (int)impel_local_lower_bound_by(impel_read_only(two), 1, greater);
  case 9: return (int)impel_next_integer(&stream, 1, 100) + (int)(100 * impel_uniform_at(0, 0));
  case 10: return impel_next_bits(&stream) == 0xe169c58d6627e8d5 && impel_bits_at(0, 0) == 0xe169c58d6627e8d5;
  case 11: return isnan(NAN) + (int)sqrtf(81) + (INT32_MAX > UINT8_MAX) + (int)offsetof(pair, value);
  case 12: return impel_at(int, env.in.table, 3);
  case 13: return (int)impel_subspan(env.in.table, 2, 4).length;
  case 14: return (int)impel_at(float, env.in.table, 0);
  case 15: return checked_lookup(env.in.table, 3);
  case 16: return checked_lookup(env.in.table, -1);
  default: assert(which < 0); return 0;
  }
});

IMPEL_EFFECT_WITH(update, (impel_writable_span cells; double *total;), (int64_t i), {
  int seen = 0;
  impel_atomic_add(&impel_at(int, env.cells, 0), (int)i);
  impel_atomic_min(&impel_at(int, env.cells, 1), (int)-i);
  impel_atomic_max(&impel_at(int, env.cells, 2), (int)i);
  impel_atomic_exchange(&impel_at(int, env.cells, 3), 7);
  while (!impel_atomic_compare_exchange(&impel_at(int, env.cells, 4), &seen, seen + 1)) continue;
  impel_atomic_add(env.total, 0.5);
});

#define LIST(T, ...) impel_wrap(T, ((T[]){__VA_ARGS__}), sizeof((T[]){__VA_ARGS__}) / sizeof(T))
#define THERE(T, ...) impel_clone(impel_best(), LIST(T, __VA_ARGS__))

static bool starts_with(impel_range range, impel_range wanted) {
  const impel_range here = impel_clone(impel_host(), impel_slice(range, 0, impel_length(wanted)));
  bool same;
  IMPEL_CHECK(impel_equal(&same, here, wanted));
  if (!same) IMPEL_CHECK(impel_print(stdout, here));
  impel_free(here);
  return same;
}

static void probes(void) {
  const impel_range table = THERE(int, 3, 1, 2), foreigners = THERE(struct foreign, {1, {2, 3}});
  const impel_range out = impel_alloc(impel_best(), int, 12);
  const impel_function bound = impel_bind(probe, {impel_span_of(table), impel_span_of(foreigners), {0, 20}});
  IMPEL_CHECK(impel_transform(out, bound, impel_sequence(0, 1, 12)));
  EXPECT(starts_with(out, LIST(int, 34, 28, 3, 206, 8, 6, 2, 1, 2, 177, 1, 15)));

  const impel_status faults[] = {IMPEL_ERROR_BOUNDS, IMPEL_ERROR_BOUNDS,    IMPEL_ERROR_TYPE,
                                 IMPEL_ERROR_BOUNDS, IMPEL_ERROR_ASSERTION, IMPEL_ERROR_ASSERTION};
  for (int k = 0; k < 6; k++) EXPECT(impel_transform(out, bound, impel_sequence(12 + k, 1, 1)) == faults[k]);
  impel_free(table, foreigners, out);
}

static void effects(void) {
  const impel_range cells = THERE(int, 0, 0, 0, 0, 0), total = THERE(double, 0), offsets = THERE(int, 0, 2, 5);
  IMPEL_CHECK(impel_for_each(impel_bind(update, impel_writable_span_of(cells), impel_address(total)), impel_iota(100)));
  EXPECT(starts_with(cells, LIST(int, 4950, -99, 99, 7, 100)) && starts_with(total, LIST(double, 50)));
  IMPEL_CHECK(impel_for_each(sort_row, impel_writable_segments(cells, offsets)));
  EXPECT(starts_with(cells, LIST(int, 4950, -99, 100, 99, 7)));
  EXPECT(starts_with(impel_map(row_sum, impel_segments(cells, offsets)), LIST(int, 4851, 206)));
  impel_free(cells, total, offsets);
}

// The length is past what one thread or one block takes, so that each of a function's loops gets to run.
static void algorithms(int length) {
  const impel_range numbers = impel_clone(impel_best(), impel_cast(int, impel_iota(length)));
  const impel_range out = impel_alloc_like(numbers, length);
  int sum;
  size_t count;
  IMPEL_CHECK(impel_reduce(&sum, numbers, .op = impel_bind(add_modulo, 1009)));
  EXPECT(sum == (int64_t)length * (length - 1) / 2 % 1009);
  IMPEL_CHECK(impel_inclusive_scan(out, numbers, .op = impel_bind(add_modulo, 1009)));
  EXPECT(starts_with(impel_slice(out, length - 1, length), LIST(int, sum)));
  IMPEL_CHECK(impel_count(&count, numbers, 1, .equal = same_parity));
  EXPECT(count == (size_t)length / 2);
  IMPEL_CHECK(impel_copy_if(out, &count, numbers, is_odd));
  EXPECT(count == (size_t)length / 2 && starts_with(out, LIST(int, 1, 3, 5)));

  const impel_range pairs = impel_clone(impel_best(), impel_zip(pair, numbers, numbers));
  IMPEL_CHECK(impel_sort(pairs, .less = impel_bind(less_modulo, 7)));
  EXPECT(starts_with(pairs, LIST(pair, {0, 0}, {7, 7}, {14, 14})));
  impel_free(numbers, out, pairs);
}

// With the argument `device`, the best place must be one.
int main(int argc, char **argv) {
  const bool needs_device = argc > 1 && strcmp(argv[1], "device") == 0;
  EXPECT(needs_device == (impel_best().kind == IMPEL_PLACE_DEVICE));
  probes();
  effects();
  algorithms(needs_device ? 10000 : 500000);
}
