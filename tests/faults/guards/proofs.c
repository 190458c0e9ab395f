// Checks that are hoisted from loops, or merged in a statement, refuse exactly what a check of each access would.
//
// Each body runs on the host first, with an AT that notes whether an index leaves the array. A GPU must then fail in
// just those cases, and else give the same sum, however the array is reached.
#include "arrays.h"

#include <limits.h>

enum { LENGTH = 24, WAYS = 4, TRIALS = 60 };

// clang-format off
#define COUNTING                                                                        \
  if (way == 0) for (int i = a; i < b; i++) sum += AT(i + c);                           \
  if (way == 1) for (int64_t i = a; i <= b; i += 3) sum += AT(c - i) + AT(i * 2);       \
  if (way == 2) for (int i = b; i > a; i -= 2) sum += AT(i * c);                        \
  if (way == 3) for (unsigned i = (unsigned)a; i < (unsigned)b % 64; ++i) sum += AT(i - 1 + (unsigned)c);

#define NESTED                                                                          \
  if (way == 0)                                                                         \
    for (int i = 0; i < a; i++)                                                         \
      for (int j = i; j >= b; j--) { const int k = i * c + j; sum += AT(k); }           \
  if (way == 1) for (int i = a; i < b; i++) { sum += AT(i); i += c > 0; sum += AT(i); } \
  if (way == 2) sum += AT(a - 1) + AT(a) + AT(a + 2) + AT(a + c) + AT(a - b);           \
  if (way == 3) for (int i = a, k = c; i < b; i++) { if (i % 3 == 0) continue; sum += AT(k); k = i; }

// These have indices that wrap, or that change where the loop does not show it.
#define DEVIOUS                                                                         \
  if (way == 0) for (int i = 0; i < b; i++) sum += AT((uint8_t)(i * 128 + a) - 2 * c);  \
  if (way == 1) for (int i = 0; i < b; i++) sum += AT(((unsigned)i << 30) + (unsigned)a); \
  if (way == 2) { int k = a, *alias = &k; for (int i = 0; i < b; i++) { sum += AT(k); *alias += c; } } \
  if (way == 3) { int i = a; if (c > 0) goto inside; for (i = 0; i < b; i++) { inside: sum += AT(i); } }

#define WHILE                                                                           \
  int i = a;                                                                            \
  if (way == 0) while (i < b) { sum += AT(i + c); i += 2; }                             \
  if (way == 1) do { sum += AT(i + c); i++; } while (i < b);                            \
  if (way == 2) for (int k = 0; k < 3; k++) { i = a + 3 * k; do sum += AT(i * c); while (--i >= b); } \
  if (way == 3) while (i < b) { i++; sum += AT(i + c); }
// clang-format on

#define SIGNATURE (int way, int a, int b, int c)
#define BODY(...) \
  {               \
    int sum = 0;  \
    __VA_ARGS__;  \
    return sum;   \
  }

static int numbers[LENGTH];
static int64_t lowest_index; // the pointers point this far before their element 0
static bool has_left;

static int noted(int64_t index) {
  has_left |= index < lowest_index || index >= lowest_index + LENGTH;
  return has_left ? 0 : numbers[index - lowest_index];
}

#define AT(i) noted(i)
// clang-format off
static int counting_on_host SIGNATURE BODY(COUNTING)
static int nested_on_host SIGNATURE BODY(NESTED)
static int devious_on_host SIGNATURE BODY(DEVIOUS)
static int while_on_host SIGNATURE BODY(WHILE)
// clang-format on
#undef AT

#define DEFINE_ALL(suffix, captures, first)                                          \
  IMPEL_MAP_WITH(int, counting_##suffix, captures, SIGNATURE, BODY(first COUNTING)); \
  IMPEL_MAP_WITH(int, nested_##suffix, captures, SIGNATURE, BODY(first NESTED));     \
  IMPEL_MAP_WITH(int, devious_##suffix, captures, SIGNATURE, BODY(first DEVIOUS))

#define AT(i) env.items[i]
        DEFINE_ALL(captured, (const int *items;), );
IMPEL_MAP_WITH(int, while_captured, (const int *items;), SIGNATURE, BODY(WHILE));
#undef AT

// The write keeps the function from starting over, so that its loops have two copies each.
#define AT(i) *(items + (i))
DEFINE_ALL(stored, (const int **items;), const int *items = *env.items; *env.items = items;);
#undef AT

#define AT(i) impel_at(int, env.items, i)
DEFINE_ALL(in_span, (impel_span items;), );
#undef AT

typedef int host_function SIGNATURE;

static int small_number(int low, int high) { return low + (int)random_below((size_t)(high - low) + 1); }

static void compare(host_function *on_host, impel_function on_device, impel_status refusal) {
  int refused = 0;
  for (int trial = 0; trial < WAYS * TRIALS; trial++) {
    const int way = trial % WAYS, a = small_number(-2, 10), b = small_number(-2, trial % 3 ? 8 : LENGTH + 1);
    const int c = small_number(-2, 3);
    note_case("way %d with %d, %d and %d", way, a, b, c);
    has_left = false;
    int sum = 0;
    const int expected = on_host(way, a, b, c);
    const impel_status status =
        impel_transform(impel_wrap(int, &sum, 1), on_device, impel_constant(way, 1), impel_constant(a, 1),
                        impel_constant(b, 1), impel_constant(c, 1), .on = place);
    EXPECT_EQ(status, has_left ? refusal : IMPEL_OK);
    EXPECT(has_left || sum == expected);
    refused += has_left;
  }
  EXPECT(refused > TRIALS / 4 && refused < (WAYS - 1) * TRIALS);
}

static impel_range fresh_array(int64_t first_index) {
  lowest_index = first_index;
  for (int i = 0; i < LENGTH; i++) numbers[i] = small_number(1, 1000);
  return owned(impel_clone(place, impel_wrap(int, numbers, LENGTH)));
}

#define COMPARE_ALL(suffix, items, refusal)                                 \
  compare(counting_on_host, impel_bind(counting_##suffix, items), refusal); \
  compare(nested_on_host, impel_bind(nested_##suffix, items), refusal);     \
  compare(devious_on_host, impel_bind(devious_##suffix, items), refusal)

TEST(through_a_captured_pointer) {
  const int *items = (int *)impel_address(fresh_array(-3)) + 3;
  COMPARE_ALL(captured, items, IMPEL_ERROR_ACCESS);
  compare(while_on_host, impel_bind(while_captured, items), IMPEL_ERROR_ACCESS);
}

IMPEL_STRUCT(reference, { const int *target; });

TEST(through_a_stored_pointer) {
  const reference stored = {(int *)impel_address(fresh_array(-3)) + 3};
  const int **items = impel_address(owned(impel_clone(place, impel_wrap(reference, &stored, 1))));
  COMPARE_ALL(stored, items, IMPEL_ERROR_ACCESS);
}

TEST(through_a_span) {
  const impel_span items = impel_span_of(fresh_array(0));
  COMPARE_ALL(in_span, items, IMPEL_ERROR_BOUNDS);
}

IMPEL_SHARED(static int second(const int *pair) { return pair[1]; });
IMPEL_SHARED(static int second_of(const int *pair) { return second(pair); });
IMPEL_SHARED(static int third(const int *pair) { return (++pair)[1]; });
IMPEL_MAP(int, short_in_one_call, (int x), {
  const int three[] = {1, 2, 3};
  return x == 0 ? second_of(three) + second(three + 1) : second_of(&three[2]);
});
IMPEL_MAP(int, moved_in_helper, (int x), {
  const int two[] = {x, 2};
  return third(two);
});

TEST(a_helper_goes_unchecked_only_if_every_call_is_in_bounds) {
  int x = 0;
  const impel_range one = impel_wrap(int, &x, 1);
  OK(impel_transform(one, short_in_one_call, one, .on = place));
  EXPECT_EQ(x, 5);
  REFUSED(impel_transform(one, short_in_one_call, one, .on = place), ACCESS, "`three`");
  REFUSED(impel_transform(one, moved_in_helper, one, .on = place), ACCESS, "`two`");
}
