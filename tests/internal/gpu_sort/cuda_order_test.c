// Runs each call on the CPU and on a GPU, and compares the bytes. Usage: cuda_order_test GROUP small|large
#include "expect.h"
#include "inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

IMPEL_STRUCT(odd, { uint8_t bytes[3]; });
IMPEL_STRUCT(record, { uint64_t key, payload; });
IMPEL_STRUCT(wide, { uint64_t key, payload[7]; });
IMPEL_STRUCT(large, { uint64_t key, payload[8]; });

IMPEL_LESS(by_key, (record a, record b), { return a.key < b.key; });
IMPEL_LESS(by_large_key, (large a, large b), { return a.key < b.key; });
IMPEL_LESS(by_high_bits, (uint32_t a, uint32_t b), { return a >> 4 < b >> 4; });
IMPEL_LESS(by_chance, (uint32_t a, uint32_t b), { return (a * 2654435761u + b) * 2246822519u >> 31; });

IMPEL_LESS_WITH(by_mood, (uint32_t * calls;), (uint32_t a, uint32_t b),
                { return (a < b) != (impel_atomic_add(env.calls, 1) % 1009 == 0); });

// One tile, a few, and enough for a second pass or round. A real GPU also takes the rest.
static const size_t LENGTHS[] = {700, 9000, 41000, 300007, 2500001};
enum { SMALL_LENGTHS = 3 };

static bool is_large_run;

static size_t length_count(void) { return is_large_run ? COUNT_OF(LENGTHS) : SMALL_LENGTHS; }
static size_t longest_length(void) { return LENGTHS[length_count() - 1]; }

static void note_call(const char *call, const impel_type *type, distribution kind, size_t length) {
  note_case("%s of %zu %s in distribution %d", call, length, impel_type_name(type), kind);
}

// An array on the host and its copy on the GPU.
enum { ON_HOST, ON_GPU, PLACES };
typedef struct twins {
  impel_range at[PLACES];
} twins;

static twins twins_of(impel_range on_host) { return (twins){{on_host, impel_clone(impel_best(), on_host)}}; }

static twins make_twins(const impel_type *type, size_t length, distribution kind) {
  return twins_of(make_elements(type, length, kind));
}

static void free_twins(const twins *done) {
  for (int place = 0; place < PLACES; place++) IMPEL_CHECK(impel_free(done->at[place]));
}

static void expect_alike_and_free(const twins *result, const char *what) {
  const impel_range fetched = impel_clone(impel_host(), result->at[ON_GPU]);
  IMPEL_CHECK(impel_validate(fetched));
  const size_t bytes = impel_length(fetched) * impel_type_size(impel_element_type(fetched));
  if (memcmp(impel_address(fetched), impel_address(result->at[ON_HOST]), bytes) != 0)
    test_failed(__FILE__, __LINE__, "wrong %s", what);
  IMPEL_CHECK(impel_free(fetched));
  free_twins(result);
}

typedef struct sort_case {
  const impel_type *keys, *values;
  impel_function less;
  bool descending;
  size_t longest_segment; // 0 for no segments
} sort_case;

// The first element is left out, so that the others are aligned to no more than their size.
static void check_sort(const sort_case *tried, distribution kind, size_t length) {
  note_call(tried->longest_segment ? "segmented sort" : "sort", tried->keys, kind, length);
  const twins keys = make_twins(tried->keys, length + 1, kind);
  twins values = {0}, offsets = {0};
  if (tried->values) values = make_twins(tried->values, length + 1, UNIFORM);
  if (tried->longest_segment) offsets = twins_of(make_offsets(length, tried->longest_segment));

  for (int place = 0; place < PLACES; place++) {
    const impel_range moved = tried->values ? impel_slice(values.at[place], 1, length + 1) : values.at[place];
    IMPEL_CHECK(impel_sort(impel_slice(keys.at[place], 1, length + 1), .values = moved, .less = tried->less,
                           .descending = tried->descending, .segments = offsets.at[place]));
  }
  expect_alike_and_free(&keys, "keys");
  if (tried->values) expect_alike_and_free(&values, "values");
  if (tried->longest_segment) free_twins(&offsets);
}

// An emulated GPU is slow, so there each distribution meets one length, which differs from case to case.
static void check_sorts(const sort_case *cases, size_t count) {
  for (size_t c = 0; c < count; c++)
    for (distribution kind = UNIFORM; kind < DISTRIBUTION_COUNT; kind++)
      for (size_t k = 0; k < length_count(); k++)
        if (is_large_run || (c + kind) % SMALL_LENGTHS == k) check_sort(&cases[c], kind, LENGTHS[k]);
}

static void test_keys(void) {
  const sort_case cases[] = {{.keys = impel_type_of(uint32_t)}, {.keys = impel_type_of(int64_t), .descending = true},
                             {.keys = impel_type_of(uint8_t)},  {.keys = impel_type_of(float), .descending = true},
                             {.keys = impel_type_of(double)},   {.keys = impel_type_of(int16_t)}};
  check_sorts(cases, COUNT_OF(cases));
}

static void test_pairs(void) {
  const sort_case cases[] = {{.keys = impel_type_of(float), .values = impel_type_of(uint32_t)},
                             {.keys = impel_type_of(int8_t), .values = impel_type_of(odd), .descending = true},
                             {.keys = impel_type_of(uint64_t), .values = impel_type_of(wide)}};
  check_sorts(cases, COUNT_OF(cases));
}

static void test_orders(void) {
  const sort_case cases[] = {{.keys = impel_type_of(record), .less = by_key},
                             {.keys = impel_type_of(uint32_t), .values = impel_type_of(odd), .less = by_high_bits},
                             {.keys = impel_type_of(large), .less = by_large_key, .descending = true}};
  check_sorts(cases, COUNT_OF(cases));
}

static void test_segments(void) {
  const size_t longest_segments[] = {3, 300, longest_length() / 2};
  for (size_t k = 0; k < COUNT_OF(longest_segments); k++) {
    const sort_case cases[] = {
        {.keys = impel_type_of(float), .longest_segment = longest_segments[k]},
        {.keys = impel_type_of(uint16_t), .values = impel_type_of(uint32_t), .longest_segment = longest_segments[k]},
        {.keys = impel_type_of(record), .less = by_key, .longest_segment = longest_segments[k]}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
      check_sort(&cases[c], UNIFORM, LENGTHS[0]);
      check_sort(&cases[c], c % 2 ? SPARSE_BITS : SIGN_BIT_ONLY, longest_length());
    }
  }
  // Too long for the kernel for short segments alone, and too short for any round.
  check_sort(&(sort_case){.keys = impel_type_of(float), .longest_segment = 5000}, UNIFORM, 5000);
}

static twins make_sorted_twins(const sort_case *order, size_t length, distribution kind) {
  const impel_range elements = make_elements(order->keys, length, kind);
  IMPEL_CHECK(impel_sort(elements, .less = order->less));
  return twins_of(elements);
}

enum { MERGE, UNION, INTERSECTION, DIFFERENCE, SYMMETRIC_DIFFERENCE, RULE_COUNT };

static impel_status apply_rule(int rule, impel_range out, size_t *count, impel_range a, impel_range b,
                               impel_function less) {
  switch (rule) {
  case MERGE: return impel_merge(out, a, b, .less = less);
  case UNION: return impel_set_union(out, count, a, b, .less = less);
  case INTERSECTION: return impel_set_intersection(out, count, a, b, .less = less);
  case DIFFERENCE: return impel_set_difference(out, count, a, b, .less = less);
  default: return impel_set_symmetric_difference(out, count, a, b, .less = less);
  }
}

static void check_merge(const sort_case *order, int rule, distribution kind, size_t length) {
  note_call(rule == MERGE ? "merge" : "set operation", order->keys, kind, length);
  const size_t first_length = length / 4 + random_bits() % (length / 2);
  const twins first = make_sorted_twins(order, first_length, kind);
  const twins second = make_sorted_twins(order, length - first_length, kind);
  const twins out = make_twins(order->keys, length, UNIFORM);
  size_t counts[PLACES] = {0};
  for (int place = 0; place < PLACES; place++)
    IMPEL_CHECK(apply_rule(rule, out.at[place], &counts[place], first.at[place], second.at[place], order->less));
  EXPECT(counts[ON_GPU] == counts[ON_HOST]);
  expect_alike_and_free(&out, "output");
  free_twins(&first);
  free_twins(&second);
}

// Equal elements come in runs of every length, within a thread's share and across many tiles.
static void test_merges(void) {
  const sort_case records = {.keys = impel_type_of(record), .less = by_key};
  const sort_case larges = {.keys = impel_type_of(large), .less = by_large_key};
  const distribution kinds[] = {ASCENDING, FEW_VALUES, NARROW, ALL_MAGNITUDES};
  for (int rule = 0; rule < RULE_COUNT; rule++)
    for (size_t k = 0; k < COUNT_OF(kinds); k++) check_merge(&records, rule, kinds[k], LENGTHS[length_count() - 2]);
  check_merge(&(sort_case){.keys = impel_type_of(uint8_t)}, MERGE, UNIFORM, longest_length());
  for (int rule = MERGE; rule <= UNION; rule++)
    check_merge(&(sort_case){.keys = impel_type_of(uint32_t), .less = by_high_bits}, rule, ALL_MAGNITUDES,
                longest_length());
  check_merge(&larges, MERGE, NARROW, LENGTHS[1]);
  check_merge(&larges, UNION, NARROW, LENGTHS[1]);
}

// Enough for an index on any GPU.
enum { MANY_QUERIES = (1 << 18) + 1001 };

static void check_search(const sort_case *order, bool upper, distribution kind, size_t length) {
  note_call("search", order->keys, kind, length);
  const twins sorted = make_sorted_twins(order, length, kind), queries = make_twins(order->keys, MANY_QUERIES, kind);
  const twins bounds = make_twins(impel_type_of(int64_t), MANY_QUERIES, UNIFORM);
  for (int place = 0; place < PLACES; place++) {
    const impel_range out = bounds.at[place];
    IMPEL_CHECK(upper ? impel_upper_bound(out, sorted.at[place], queries.at[place], .less = order->less)
                      : impel_lower_bound(out, sorted.at[place], queries.at[place], .less = order->less));
  }
  expect_alike_and_free(&bounds, "bounds");
  free_twins(&sorted);
  free_twins(&queries);
}

// The top of the index holds all elements, then only separators. Then the index has one level of nodes, then two.
static void test_searches(void) {
  const sort_case numbers = {.keys = impel_type_of(float)}, records = {.keys = impel_type_of(record), .less = by_key};
  check_search(&numbers, true, UNIFORM, 32);
  check_search(&numbers, true, UNIFORM, 1 << 14);
  check_search(&numbers, false, SPARSE_BITS, 300007);
  check_search(&records, true, ASCENDING, (1 << 20) + 5);
  check_search(&(sort_case){.keys = impel_type_of(double)}, false, REPEATED, 150001);
  if (!is_large_run) return;
  check_search(&numbers, true, UNIFORM, (1 << 14) - 1);
  check_search(&numbers, true, UNIFORM, 4200003);
  check_search(&(sort_case){.keys = impel_type_of(uint8_t)}, true, UNIFORM, 2000001);
  check_search(&(sort_case){.keys = impel_type_of(int16_t)}, false, UNIFORM, 2000001);
}

// With no order to go by, any result will do that holds only elements of the input and leaves its surroundings alone.
static void test_disorder(void) {
  const size_t length = longest_length();
  const impel_type *type = impel_type_of(uint32_t);
  note_call("disorder", type, UNIFORM, length);
  const impel_range evens = make_elements(type, 2 * length, UNIFORM);
  uint32_t *numbers = impel_address(evens);
  for (size_t i = 0; i < 2 * length; i++) numbers[i] &= ~1u;
  const impel_range keys = impel_clone(impel_best(), impel_slice(evens, 0, length));
  const impel_range out = impel_clone(impel_best(), evens);
  const impel_range bounds = impel_alloc(impel_best(), uint32_t, MANY_QUERIES);

  IMPEL_CHECK(impel_sort(keys, .less = by_chance));
  size_t count = 0;
  for (int rule = MERGE; rule <= UNION; rule++)
    IMPEL_CHECK(apply_rule(rule, out, &count, keys, impel_slice(keys, length / 2, length), by_chance));
  IMPEL_CHECK(impel_lower_bound(bounds, keys, impel_constant(8u, MANY_QUERIES), .less = by_chance));

  uint32_t all_bits = 0, highest_bound = 0;
  IMPEL_CHECK(impel_reduce(&all_bits, out, .op = impel_bit_or));
  IMPEL_CHECK(impel_reduce(&highest_bound, bounds, .op = impel_max));
  EXPECT(all_bits % 2 == 0);
  EXPECT(highest_bound <= length);
  const impel_range arrays[] = {evens, keys, out, bounds};
  for (size_t k = 0; k < COUNT_OF(arrays); k++) IMPEL_CHECK(impel_free(arrays[k]));
}

// A rare wrong answer can make two warps disagree on a cut, while each finds its own cuts in order.
static void test_changing_answers(void) {
  const size_t length = longest_length() + 140000;
  note_call("changing answers", impel_type_of(uint32_t), UNIFORM, length);
  const twins keys = make_twins(impel_type_of(uint32_t), length, UNIFORM);
  const impel_range calls = impel_clone(impel_best(), impel_constant(0u, 1));
  IMPEL_CHECK(impel_sort(keys.at[ON_GPU], .less = impel_bind(by_mood, impel_address(calls))));
  IMPEL_CHECK(impel_sort(keys.at[ON_GPU], .less = impel_bind(by_mood, impel_address(calls)), .descending = true,
                         .segments = impel_sequence(0, length, 2)));
  for (int place = 0; place < PLACES; place++) IMPEL_CHECK(impel_sort(keys.at[place]));
  expect_alike_and_free(&keys, "elements");
  IMPEL_CHECK(impel_free(calls));
}

IMPEL_STRUCT(bytes12, { uint32_t words[3]; });
IMPEL_STRUCT(bytes28, { uint32_t words[7]; });

// The widest element of each row of the tuning table fits in shared memory.
static void test_widths(void) {
  const impel_type *u32 = impel_type_of(uint32_t), *widest = impel_type_of(wide);
  const sort_case cases[] = {{.keys = impel_type_of(uint16_t)},
                             {.keys = impel_type_of(uint8_t), .values = impel_type_of(uint8_t)},
                             {.keys = impel_type_of(uint64_t)},
                             {.keys = u32, .values = u32},
                             {.keys = u32, .values = impel_type_of(bytes12)},
                             {.keys = u32, .values = impel_type_of(bytes28)},
                             {.keys = impel_type_of(uint64_t), .values = widest},
                             {.keys = widest, .values = widest}};
  for (size_t c = 0; c < COUNT_OF(cases); c++) check_sort(&cases[c], ALL_MAGNITUDES, 2 * LENGTHS[1]);
}

// Only the GPU knows how many keys there are.
static void check_sort_up_to(size_t count, size_t length) {
  note_call("sort up to a count", impel_type_of(uint32_t), UNIFORM, count);
  const twins keys = make_twins(impel_type_of(uint32_t), length, UNIFORM);
  const impel_range limit = impel_clone(impel_best(), impel_constant(count, 1));
  impel_queue *queue = NULL;
  IMPEL_CHECK(impel_queue_create(&queue, impel_best()));
  IMPEL_CHECK(impel_sort(impel_slice(keys.at[ON_HOST], 0, count)));
  IMPEL_CHECK(impel_sort(impel_take(keys.at[ON_GPU], limit), .queue = queue));
  IMPEL_CHECK(impel_queue_free(queue));
  expect_alike_and_free(&keys, "keys");
  IMPEL_CHECK(impel_free(limit));
}

// Long enough for the kernels of long sorts, and on a real GPU for doubled pieces too.
static void test_long(void) {
  const impel_type *u32 = impel_type_of(uint32_t);
  const sort_case cases[] = {
      {.keys = u32}, {.keys = impel_type_of(double), .descending = true}, {.keys = u32, .values = u32}};
  const distribution kinds[] = {UNIFORM, ALL_MAGNITUDES, REPEATED};
  for (size_t c = 0; c < (is_large_run ? COUNT_OF(cases) : 1); c++)
    for (size_t k = 0; k < COUNT_OF(kinds); k++) check_sort(&cases[c], kinds[k], is_large_run ? 35000011 : 130003);
  for (size_t count = is_large_run ? 20000003 : 20011; count > 0; count /= 50)
    check_sort_up_to(count, is_large_run ? 20000003 : 130003);
}

// Long enough for the counting sort. Some of the halves' zeros and NaNs differ, and some are all alike.
static void test_counted(void) {
  const sort_case cases[] = {{.keys = impel_type_of(impel_float16)},
                             {.keys = impel_type_of(impel_bfloat16), .descending = true},
                             {.keys = impel_type_of(int16_t), .descending = true}};
  const distribution kinds[] = {SIGN_BIT_ONLY, ALL_MAGNITUDES};
  for (size_t c = 0; c < (is_large_run ? COUNT_OF(cases) : COUNT_OF(kinds)); c++)
    for (distribution kind = UNIFORM; kind < DISTRIBUTION_COUNT; kind++)
      if (is_large_run || kind == kinds[c]) check_sort(&cases[c], kind, (is_large_run ? 9000001 : 2100001) + kind);
}

static void check_argsort(const sort_case *tried, distribution kind, size_t length) {
  note_call("argsort", tried->keys, kind, length);
  const twins keys = make_twins(tried->keys, length + 1, kind),
              positions = make_twins(tried->values, length + 2, UNIFORM);
  for (int place = 0; place < PLACES; place++)
    IMPEL_CHECK(impel_argsort(impel_slice(positions.at[place], 1, length + 1),
                              impel_slice(keys.at[place], 1, length + 1), .descending = tried->descending));
  expect_alike_and_free(&keys, "keys");
  expect_alike_and_free(&positions, "positions");
}

// Long enough to be read where they are, and sorted in several windows. Wide positions lend their memory.
static void test_argsorts(void) {
  const impel_type *u32 = impel_type_of(uint32_t);
  const sort_case cases[] = {{.keys = impel_type_of(float), .values = u32},
                             {.keys = impel_type_of(float), .values = impel_type_of(int64_t)},
                             {.keys = impel_type_of(int64_t), .values = u32, .descending = true}};
  const distribution kinds[] = {ALL_MAGNITUDES, TWO_FIELDS};
  for (size_t c = 0; c < (is_large_run ? COUNT_OF(cases) : COUNT_OF(kinds)); c++)
    for (distribution kind = UNIFORM; kind < DISTRIBUTION_COUNT; kind++)
      if (is_large_run || kind == kinds[c]) check_argsort(&cases[c], kind, is_large_run ? 5000011 : 90001);
  check_argsort(&cases[0], UNIFORM, 30011); // on one multiprocessor, a piece of these is too long for the windows
}

// Long enough for a round of the sample sort, and on a real GPU for two. Few values make splitters repeat.
static void test_sampled(void) {
  const sort_case cases[] = {{.keys = impel_type_of(record), .less = by_key},
                             {.keys = impel_type_of(wide), .values = impel_type_of(wide), .descending = true},
                             {.keys = impel_type_of(uint32_t), .values = impel_type_of(odd), .less = by_high_bits},
                             {.keys = impel_type_of(large), .less = by_large_key}};
  const size_t small_lengths[] = {70001, 20001}, large_lengths[] = {20000003, 3000001, 5000011, 3000001};
  const distribution kinds[] = {UNIFORM, FEW_VALUES, DESCENDING, REPEATED};
  for (size_t c = 0; c < (is_large_run ? COUNT_OF(cases) : COUNT_OF(small_lengths)); c++)
    for (size_t k = c % 2; k < COUNT_OF(kinds); k += c == 0 && is_large_run ? 1 : 2)
      check_sort(&cases[c], kinds[k], (is_large_run ? large_lengths : small_lengths)[c]);
}

// The emulator runs this with samples that are all alike, so that a round leaves buckets of many pieces to be merged.
static void test_leftovers(void) {
  const sort_case pairs = {.keys = impel_type_of(float), .values = impel_type_of(uint32_t), .descending = true};
  const distribution kinds[] = {UNIFORM, ASCENDING, FEW_VALUES, SPARSE_BITS, ALL_MAGNITUDES};
  for (size_t k = 0; k < COUNT_OF(kinds); k++) check_sort(&pairs, kinds[k], (k + 2) * LENGTHS[1]);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } groups[] = {{"keys", test_keys},         {"pairs", test_pairs},
                {"orders", test_orders},     {"segments", test_segments},
                {"merges", test_merges},     {"searches", test_searches},
                {"disorder", test_disorder}, {"moods", test_changing_answers},
                {"widths", test_widths},     {"long", test_long},
                {"sampled", test_sampled},   {"leftovers", test_leftovers},
                {"counted", test_counted},   {"argsorts", test_argsorts}};
  for (size_t k = 0; argc == 3 && k < COUNT_OF(groups); k++) {
    if (strcmp(argv[1], groups[k].name) != 0) continue;
    is_large_run = strcmp(argv[2], "large") == 0;
    if (impel_best().kind != IMPEL_PLACE_DEVICE) {
      puts("There is no GPU here.");
      return is_large_run ? TEST_SKIPPED : TEST_FAILED;
    }
    groups[k].run();
    return EXIT_SUCCESS;
  }
  fputs("Usage: cuda_order_test GROUP small|large\n", stderr);
  return EXIT_FAILURE;
}
