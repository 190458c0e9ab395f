// How much scratch the calls take, as an allocator sees it, and that those which save it are right.
#include "arrays.h"

#include <math.h>

enum {
  DATA_BYTES = 33 << 20, // just past where sorts start to save memory
  ONE_COPY = 110,        // percent
  A_SLIVER = 2,
};

// Hands out one array of the place from left to right.
static struct ledger {
  char *memory;
  size_t bytes, used, held, peak;
  int grants_left;
} ledger;
static impel_range store;

static void *take(size_t bytes, void *unused) {
  (void)unused;
  if (ledger.grants_left-- == 0 || bytes > ledger.bytes - ledger.used) return NULL;
  char *taken = ledger.memory + ledger.used;
  ledger.used += (bytes + 255) / 256 * 256;
  ledger.held += bytes;
  if (ledger.held > ledger.peak) ledger.peak = ledger.held;
  return taken;
}

static void give_back(void *memory, size_t bytes, void *unused) {
  (void)memory, (void)unused;
  ledger.held -= bytes;
}

static void start_counting(int grants) {
  store = impel_alloc(place, char, (size_t)3 * DATA_BYTES);
  ledger = (struct ledger){impel_address(store), impel_length(store), .grants_left = grants};
  OK(impel_set_allocator(place, &(impel_allocator){take, give_back, NULL}));
}

static impel_status stop_counting(impel_status status) {
  if (impel_set_allocator(place, NULL) != IMPEL_OK || ledger.held != 0)
    test_failed(__FILE__, __LINE__, "scratch is kept");
  impel_free(store);
  return status;
}

static void expect_peak(int line, size_t data_bytes, size_t percent) {
  if (ledger.peak > data_bytes / 100 * percent)
    test_failed(__FILE__, line, "scratch is %.1f%% of the data", 100.0 * (double)ledger.peak / (double)data_bytes);
}

// The call's arguments allocate nothing.
#define WITHIN(percent, data_bytes, call) \
  (start_counting(-1), OK(stop_counting(call)), expect_peak(__LINE__, data_bytes, percent))

IMPEL_STRUCT(cargo, { uint32_t origin, filling[14]; });
IMPEL_STRUCT(row, {
  uint32_t key;
  cargo rest;
});
IMPEL_STRUCT(wide, { uint32_t key, origin, filling[16]; });
IMPEL_LESS(by_key, (row a, row b), { return a.key < b.key; });
IMPEL_LESS(wide_by_key, (wide a, wide b), { return a.key < b.key; });
IMPEL_LESS_WITH(by_weight, (impel_span weights;), (uint32_t a, uint32_t b),
                { return impel_at(uint32_t, env.weights, a) < impel_at(uint32_t, env.weights, b); });
IMPEL_LESS(is_no_order, (uint32_t a, uint32_t b), { return (a * 31 + b) % 7 < 4; });
IMPEL_MAP(bool, has_odd_key, (wide each), { return each.key % 2; });
IMPEL_MAP(bool, is_odd, (uint32_t key), { return key % 2; });
IMPEL_OP(cargo, first_and_sum, (cargo a, cargo b), {
  a.filling[0] += b.filling[0];
  return a;
});

// Wide rows are few, and so are quick to sort.
enum { ROWS = DATA_BYTES / sizeof(row), KEY_LIMIT = 1 << 16 };

typedef enum pattern { SCATTERED, THREE_VALUES, ONE_COMMON, PATTERNS } pattern;

static uint32_t *make_keys(size_t length, pattern shape) {
  uint32_t *keys = HOST(uint32_t, length);
  for (size_t i = 0; i < length; i++) {
    keys[i] = (uint32_t)random_below(shape == THREE_VALUES ? 3 : KEY_LIMIT);
    if (shape == ONE_COMMON && random_below(5) > 0) keys[i] = KEY_LIMIT / 3;
  }
  return keys;
}

// Writes the positions from `begin` to `end` in the stable order of their keys, by counting.
static void order_part(uint32_t *order, const uint32_t *keys, size_t begin, size_t end) {
  size_t *next = HOST(size_t, KEY_LIMIT + 1);
  for (size_t i = begin; i < end; i++) next[keys[i] + 1]++;
  for (size_t key = 0; key < KEY_LIMIT; key++) next[key + 1] += next[key];
  for (size_t i = begin; i < end; i++) order[begin + next[keys[i]]++] = (uint32_t)i;
}

static uint32_t *order_of(const uint32_t *keys, size_t length) {
  uint32_t *order = HOST(uint32_t, length);
  order_part(order, keys, 0, length);
  return order;
}

static impel_range stored(const impel_type *type, const void *data, size_t length) {
  return owned(impel_clone(place, impel_wrap_typed(type, (void *)(uintptr_t)data, length, true)));
}
#define STORED(T, data, length) stored(impel_type_of(T), data, length)

static impel_range numbered_cargo(void) {
  cargo *all = HOST(cargo, ROWS);
  for (uint32_t i = 0; i < ROWS; i++) all[i] = (cargo){i, {1}};
  return STORED(cargo, all, ROWS);
}

// With a null `order`, the rows are as they were.
static void expect_order(impel_range keys, impel_range origins, const uint32_t *old_keys, const uint32_t *order) {
  const uint32_t *seen_keys = fetched(keys), *seen_origins = fetched(origins);
  for (size_t i = 0; i < impel_length(keys); i++) {
    const size_t origin = order ? order[i] : i;
    EXPECT(seen_origins[i] == origin && seen_keys[i] == old_keys[origin]);
  }
}

TEST(a_sort_of_a_zip) {
  for (pattern shape = SCATTERED; shape < PATTERNS; shape++, end_case()) {
    note_case("pattern %d", shape);
    const uint32_t *in = make_keys(ROWS, shape);
    const impel_range keys = STORED(uint32_t, in, ROWS), rest = numbered_cargo();
    WITHIN(ONE_COPY, DATA_BYTES, impel_sort(impel_zip(row, keys, rest), .less = by_key));
    expect_order(keys, impel_field(rest, origin), in, order_of(in, ROWS));
  }
}

TEST(a_sort_of_long_and_short_segments) {
  const size_t offsets[] = {5,        5,       900, 1000, ROWS / 10, ROWS / 4 * 3, ROWS / 4 * 3 + 7, ROWS / 8 * 7,
                            ROWS - 3, ROWS - 3};
  const size_t count = sizeof offsets / sizeof *offsets;
  const uint32_t *in = make_keys(ROWS, SCATTERED);
  uint32_t *order = HOST(uint32_t, ROWS);
  for (uint32_t i = 0; i < ROWS; i++) order[i] = i;
  for (size_t s = 0; s + 1 < count; s++) order_part(order, in, offsets[s], offsets[s + 1]);
  const impel_range keys = STORED(uint32_t, in, ROWS), rest = numbered_cargo(),
                    segments = STORED(size_t, offsets, count);
  WITHIN(ONE_COPY, DATA_BYTES, impel_sort(impel_zip(row, keys, rest), .less = by_key, .segments = segments));
  expect_order(keys, impel_field(rest, origin), in, order);
}

TEST(a_sort_that_faults_or_lacks_memory_changes_nothing) {
  uint32_t *in = make_keys(ROWS, SCATTERED), *falling = HOST(uint32_t, KEY_LIMIT);
  for (uint32_t key = 0; key < KEY_LIMIT; key++) falling[key] = KEY_LIMIT - key;
  const impel_range keys = STORED(uint32_t, in, ROWS), rest = numbered_cargo();
  const impel_range weights = STORED(uint32_t, falling, KEY_LIMIT), origins = impel_field(rest, origin);
  const impel_function short_order = impel_bind(by_weight, impel_span_of(impel_slice(weights, 0, KEY_LIMIT - 1)));
  const impel_function order = impel_bind(by_weight, impel_span_of(weights));
  REFUSED(impel_sort(keys, .values = rest, .less = short_order), BOUNDS, "`by_weight`");
  expect_order(keys, origins, in, NULL);

  WITHIN(ONE_COPY, DATA_BYTES, impel_sort(keys, .values = rest, .less = order, .descending = true));
  const int last_grant = -2 - ledger.grants_left;
  const uint32_t *sorted = order_of(in, ROWS);
  expect_order(keys, origins, in, sorted);

  for (int grants = 0; grants <= last_grant / 2; grants++) {
    start_counting(grants);
    REFUSED(stop_counting(impel_sort(keys, .values = rest, .less = order)), MEMORY, "Your allocator");
  }
  expect_order(keys, origins, in, sorted);
}

TEST(a_broken_order_stays_inside_the_range) {
  const impel_range keys = STORED(uint32_t, make_keys(ROWS, SCATTERED), ROWS), rest = numbered_cargo();
  OK(impel_sort(impel_reversed(keys), .values = rest, .less = is_no_order));
}

// At first it takes the smallest key for the largest, and the other way round. So every piece has the right length.
IMPEL_LESS_WITH(has_second_thoughts, (uint32_t * asked; uint32_t last;), (uint32_t a, uint32_t b),
                { return (a < b) != ((a == 0 || a == env.last) && impel_atomic_add(env.asked + (a == 0), 1) < 2); });

TEST(an_order_that_changes_its_answers_loses_nothing) {
  const impel_range keys = ROOM(uint32_t, ROWS), rest = numbered_cargo();
  OK(impel_copy(keys, impel_iota(ROWS)));
  OK(impel_sort(keys, .values = rest,
                .less = impel_bind(has_second_thoughts, impel_address(LIST(uint32_t, 0, 0)), ROWS - 1)));
  uint64_t sum;
  OK(impel_reduce(&sum, keys));
  EXPECT_EQ(sum, (uint64_t)ROWS * (ROWS - 1) / 2);
}

TEST(an_argsort) {
  enum { N = DATA_BYTES / (2 * sizeof(uint32_t)) };
  const uint32_t *in = make_keys(N, SCATTERED);
  const impel_range keys = STORED(uint32_t, in, N);
  const impel_range positions = ROOM(uint32_t, N);
  WITHIN(ONE_COPY, DATA_BYTES, impel_argsort(positions, keys));
  WITHIN(ONE_COPY, DATA_BYTES, impel_argsort(keys, keys));
  const uint32_t *expected = order_of(in, N);
  EXPECT_ELEMENTS(positions, expected, N);
  EXPECT_ELEMENTS(keys, expected, N);

  OK(impel_fill(impel_slice(keys, 1, N), 0)); // more ties than any piece holds
  OK(impel_set(keys, 0, 1));
  WITHIN(ONE_COPY, DATA_BYTES, impel_argsort(positions, keys));
  EXPECT_ELEMENTS(impel_slice(positions, 0, N - 1), fetched(impel_cast(uint32_t, impel_sequence(1, 1, N - 1))), N - 1);
}

TEST(a_reduction_by_unsorted_key) {
  const uint32_t *in = make_keys(ROWS, ONE_COMMON), *order = order_of(in, ROWS);
  const impel_range keys = STORED(uint32_t, in, ROWS), rest = numbered_cargo();
  size_t count = 0, run = 0;
  WITHIN(ONE_COPY, DATA_BYTES, impel_reduce_by_unsorted_key(keys, rest, &count, keys, rest, .op = first_and_sum));
  const uint32_t *labels = fetched(keys);
  const cargo *totals = fetched(rest);
  for (size_t first = 0, end = 0; first < ROWS; first = end, run++) {
    while (end < ROWS && in[order[end]] == in[order[first]]) end++;
    EXPECT(labels[run] == in[order[first]] && totals[run].origin == order[first]);
    EXPECT_EQ(totals[run].filling[0], end - first);
  }
  EXPECT_EQ(count, run);
}

IMPEL_MAP_WITH(int32_t, group_of_row, (double groups; bool is_skewed;), (double chance),
               { return (int32_t)(env.is_skewed ? exp(chance * log(env.groups)) : chance * env.groups); });

TEST(scratch_follows_the_number_of_groups) {
  enum { N = DATA_BYTES / (sizeof(int32_t) + sizeof(double)) };
  SKIP_IF(place.kind != IMPEL_PLACE_HOST, "a device's tables have a fixed size");
  const impel_range chances = impel_random_uniform(1, 0.0, 1.0, N), keys = ROOM(int32_t, N), totals = ROOM(double, N);
  size_t count;
  for (int is_skewed = 0; is_skewed < 2; is_skewed++)
    for (int groups = 100; groups <= 100000; groups *= 1000) {
      note_case("%d groups, skewed: %d", groups, is_skewed);
      WITHIN(groups == 100 ? 20 : ONE_COPY, DATA_BYTES,
             impel_reduce_by_unsorted_key(keys, totals, &count,
                                          impel_map(impel_bind(group_of_row, groups, is_skewed), chances), chances));
    }
}

TEST(large_elements) {
  enum { N = DATA_BYTES / sizeof(wide) / 2, BYTES = N * sizeof(wide) };
  const uint32_t *in = make_keys(N, SCATTERED);
  wide *elements = HOST(wide, N);
  for (uint32_t i = 0; i < N; i++) elements[i] = (wide){in[i], i, {0}};
  const impel_range all = STORED(wide, elements, N), other = STORED(wide, elements, N);
  WITHIN(ONE_COPY, BYTES, impel_sort(impel_reversed(all), .less = wide_by_key, .descending = true));
  expect_order(impel_field(all, key), impel_field(all, origin), in, order_of(in, N));

  size_t count;
  WITHIN(A_SLIVER, BYTES, impel_copy_if(other, &count, all, has_odd_key));
  WITHIN(ONE_COPY, BYTES, impel_partition(all, &count, all, has_odd_key));
  EXPECT_ELEMENTS(all, fetched(other), count);
  WITHIN(ONE_COPY, BYTES, impel_remove_if(all, &count, all, has_odd_key));
  WITHIN(ONE_COPY, BYTES, impel_swap(all, other));
}

TEST(the_other_calls_in_place) {
  enum { N = DATA_BYTES / sizeof(uint32_t), BYTES = N * sizeof(uint32_t) };
  const impel_range keys = STORED(uint32_t, make_keys(N, ONE_COMMON), N);
  size_t count;
  WITHIN(ONE_COPY, BYTES, impel_partial_sort(keys, N / 50));
  WITHIN(ONE_COPY, BYTES, impel_partition(keys, &count, keys, is_odd));
  WITHIN(ONE_COPY, BYTES, impel_rotate(keys, N / 3));
  WITHIN(ONE_COPY, BYTES, impel_nth_element(keys, N / 2));
  WITHIN(ONE_COPY, BYTES, impel_adjacent_difference(keys, keys));
  WITHIN(A_SLIVER, BYTES, impel_reverse(keys));
}

TEST(reductions_scans_and_filters) {
  enum { N = DATA_BYTES / sizeof(uint32_t), SEGMENTS = N / 64 };
  int32_t *offsets = HOST(int32_t, SEGMENTS + 1);
  for (int32_t s = 0; s <= SEGMENTS; s++) offsets[s] = 64 * s;
  const impel_range data = STORED(uint32_t, HOST(uint32_t, N), N), segments = STORED(int32_t, offsets, SEGMENTS + 1);
  const impel_range totals = ROOM(uint32_t, SEGMENTS);
  size_t count;
  uint32_t total;
  WITHIN(A_SLIVER, DATA_BYTES, impel_reduce(&total, data));
  WITHIN(A_SLIVER, DATA_BYTES, impel_reduce(totals, data, .segments = segments));
  WITHIN(A_SLIVER, DATA_BYTES, impel_inclusive_scan(data, data));
  WITHIN(A_SLIVER, DATA_BYTES, impel_exclusive_scan(data, data, .segments = segments));
  WITHIN(A_SLIVER, DATA_BYTES, impel_copy_if(data, &count, data, is_odd));
  WITHIN(A_SLIVER, DATA_BYTES, impel_unique(data, &count, data));
}
