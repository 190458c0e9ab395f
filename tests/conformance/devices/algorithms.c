// Each algorithm that can be divided, against a plain loop.
#include "true_sums.h"
#include "ways.h"

IMPEL_STRUCT(row, { int32_t key, position; });
IMPEL_MAP_WITH(int32_t, mixed, (impel_span table;), (int32_t x, int64_t i),
               { return impel_at(int32_t, env.table, x & 3) + (int32_t)i; });
IMPEL_EFFECT_WITH(tally, (impel_writable_span counts;), (int32_t x),
                  { impel_atomic_add(&impel_at(int32_t, env.counts, x & 3), 1); });
IMPEL_MAP(bool, is_odd, (int32_t x), { return x % 2 != 0; });
IMPEL_LESS(is_smaller, (double a, double b), { return a < b; });
IMPEL_LESS_WITH(by_rank, (impel_span ranks;), (row a, row b),
                { return impel_at(int32_t, env.ranks, a.key & 3) < impel_at(int32_t, env.ranks, b.key & 3); });

static const int32_t TABLE[] = {30, 10, 40, 20};

// Tables are copied to the devices only if `.on` says so.
static impel_place on_with_tables(void) { return current_way == SHARDED ? impel_sharded() : way_on; }

static int32_t *random_below_each(size_t length, size_t limit) {
  int32_t *numbers = HOST(int32_t, length);
  for (size_t i = 0; i < length; i++) numbers[i] = (int32_t)random_below(limit);
  return numbers;
}

// Where kernels are slow to compile and to run, one type has to do.
static bool is_tried(const kit *k) { return getenv("IMPEL_TEST_FEW_TYPES") ? k->size == 16 : k->size >= 16; }

TEST(transform_of_lazy_inputs) {
  EACH_WAY_AND_LENGTH(n, 4) {
    int32_t *in = random_below_each(n, 1000), *expected = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) expected[i] = TABLE[in[n - 1 - i] & 3] + (int32_t)i;
    const impel_function mix = impel_bind(mixed, impel_span_of(impel_wrap(int32_t, TABLE, 4)));
    const impel_range source = SPREAD(int32_t, in, n), out = SPREAD(int32_t, NULL, n);
    OK(impel_transform(out, mix, impel_reversed(source), impel_iota(n), .on = on_with_tables()));
    EXPECT_ELEMENTS(out, expected, n);
    OK(impel_transform(impel_reversed(source), mix, impel_reversed(source), impel_iota(n), .on = on_with_tables()));
    EXPECT_ELEMENTS(impel_reversed(source), expected, n);
  }
}

TEST(exact_sums_do_not_depend_on_the_chunks) {
  EACH_WAY_AND_LENGTH(n, sizeof(double)) {
    const double *terms = hard_terms(n, false);
    double sum;
    OK(impel_reduce(&sum, SPREAD(double, terms, n), .op = impel_exact_plus, .init = impel_value(double, 0x1p-1074),
                    .on = way_on));
    EXPECT_SAME_BITS(sum, true_sum(terms, n, &(double){0x1p-1074}, false));
  }
}

TEST(for_each_sees_every_element_once) {
  EACH_WAY_AND_LENGTH(n, 4) {
    int32_t *in = random_below_each(n, 1000), expected[4] = {0};
    for (size_t i = 0; i < n; i++) expected[in[i] & 3]++;
    const impel_place shared = current_way == STREAMED ? impel_host() : impel_managed(0);
    const impel_range counts = owned(impel_clone(shared, impel_wrap(int32_t, HOST(int32_t, 4), 4)));
    OK(impel_for_each(impel_bind(tally, impel_writable_span_of(counts)), SPREAD(int32_t, in, n), .on = way_on));
    EXPECT_ELEMENTS(counts, expected, 4);
  }
}

// The two fields of an element are written by different pieces, and each piece's output travels with its gaps.
TEST(copy_into_entangled_fields) {
  EACH_WAY_AND_LENGTH(n, sizeof(row)) {
    row *in = (row *)random_below_each(2 * n, 1000), *expected = HOST(row, n);
    for (size_t i = 0; i < n; i++) expected[i] = (row){in[i].key, in[n - 1 - i].position};
    const impel_range out = SPREAD(row, NULL, n);
    OK(impel_copy(impel_zip(row, impel_field(out, key), impel_reversed(impel_field(out, position))), SPREAD(row, in, n),
                  .on = way_on));
    EXPECT_ELEMENTS(out, expected, n);
  }
}

static void check_folds(const kit *k, size_t n) {
  const char *in = random_elements(k, n);
  char *folds = random_elements(k, n + 1), *plain = host_bytes(n * k->size), *total = host_bytes(k->size);
  for (size_t i = 0; i < n; i++) {
    k->compose_on_host(element(k, folds, i + 1), element(k, folds, i), element(k, in, i));
    if (i == 0) put_element(k, plain, 0, in, 0);
    if (i > 0) k->compose_on_host(element(k, plain, i), element(k, plain, i - 1), element(k, in, i));
  }
  const impel_value init = {.type = k->type, .large = folds};
  const impel_range data = spread(k->type, in, n), out = spread(k->type, NULL, n);
  OK(impel_reduce(impel_wrap_typed(k->type, total, 1, false), data, .op = k->compose, .init = init, .on = way_on));
  EXPECT(memcmp(total, element(k, folds, n), k->size) == 0);
  OK(impel_inclusive_scan(out, data, .op = k->compose, .on = way_on));
  EXPECT_ELEMENTS(out, plain, n);
  OK(impel_exclusive_scan(data, data, .op = k->compose, .init = init, .on = way_on));
  EXPECT_ELEMENTS(data, folds, n);
}

TEST(reduce_and_scans_keep_operands_in_order) {
  EACH_KIT(k) {
    if (is_tried(k)) EACH_WAY_AND_LENGTH(n, k->size) check_folds(k, n);
  }
}

static void check_filter(const kit *k, size_t n) {
  const char *in = random_runs(k, n, random_below(2) ? 2 : n / 5 + 1);
  char *expected = host_bytes(n * k->size);
  size_t kept = 0, count = 0;
  for (size_t i = 0; i < n; i++)
    if (key_at(k, in, i) & 1) put_element(k, expected, kept++, in, i);
  const impel_range data = spread(k->type, in, n), out = spread(k->type, NULL, n);
  OK(impel_copy_if(out, &count, data, k->has_odd_key, .on = way_on));
  EXPECT_EQ(count, kept);
  EXPECT_ELEMENTS(out, expected, n);
  OK(impel_copy_if(data, &count, data, k->has_odd_key, .on = way_on));
  EXPECT_EQ(count, kept);
  EXPECT_ELEMENTS(data, expected, kept);
}

TEST(copy_if_keeps_the_order) {
  EACH_KIT(k) {
    if (is_tried(k)) EACH_WAY_AND_LENGTH(n, k->size) check_filter(k, n);
  }
}

TEST(copy_if_stops_at_the_end_of_a_short_output) {
  EACH_WAY {
    const size_t n = streamed_length(4) / 2 * 2;
    int32_t *in = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) in[i] = (int32_t)i;
    const impel_range out = SPREAD(int32_t, NULL, n);
    char needs[64];
    snprintf(needs, sizeof needs, "needs %zu, has %zu", n / 2, n / 3);
    size_t count;
    REFUSED(impel_copy_if(impel_slice(out, 0, n / 3), &count, SPREAD(int32_t, in, n), is_odd, .on = way_on), BOUNDS,
            needs);
    EXPECT_ELEMENTS(impel_slice(out, n / 3, n), HOST(int32_t, n), n - n / 3);
  }
}

TEST(histograms_add_up_their_pieces) {
  enum { BINS = 100 };
  EACH_WAY_AND_LENGTH(n, 4) {
    const int32_t *in = random_below_each(n, BINS + 10);
    int64_t expected[BINS] = {0}, halves[2] = {0};
    for (size_t i = 0; i < n; i++) {
      if (in[i] < BINS) expected[in[i]]++;
      if (in[i] < BINS) halves[in[i] >= 30]++;
    }
    const impel_range data = SPREAD(int32_t, in, n), counts = SPREAD(int64_t, NULL, BINS);
    OK(impel_histogram(counts, data, 0, BINS, .on = way_on));
    EXPECT_ELEMENTS(counts, expected, BINS);
    if (current_way != STREAMED) continue;
    OK(impel_histogram_by_edges(counts, data, impel_wrap(double, ((const double[]){0, 30, BINS}), 3), .on = way_on));
    EXPECT_ELEMENTS(counts, halves, 2);
  }
}

IMPEL_OP(int32_t, latest_odd, (int32_t a, int32_t b), { return b % 2 != 0 ? b : a; });

TEST(groups_join_across_pieces) {
  enum { GROUPS = 150 };
  EACH_WAY_AND_LENGTH(n, 4) {
    const int32_t *keys = random_below_each(n, GROUPS), *values = random_below_each(n, 1000);
    int32_t met[GROUPS], latest[GROUPS];
    int64_t masses[GROUPS] = {0};
    bool is_met[GROUPS] = {0};
    for (size_t i = 0; i < n; is_met[keys[i++]] = true) {
      if (!is_met[keys[i]] || values[i] % 2 != 0) latest[keys[i]] = values[i];
      masses[keys[i]] += values[i];
    }
    size_t expected = 0, count;
    for (int32_t key = 0; key < GROUPS; key++)
      if (is_met[key]) met[expected] = key, latest[expected++] = latest[key];

    const impel_range labels = SPREAD(int32_t, keys, n), data = SPREAD(int32_t, values, n);
    const impel_range bins = SPREAD(int64_t, NULL, GROUPS - 1);
    OK(impel_histogram(bins, labels, 0, GROUPS - 1, .values = data, .on = way_on));
    EXPECT_ELEMENTS(bins, masses, GROUPS - 1);
    IMPEL_SCOPED impel_range distinct = {0};
    OK(impel_distinct(&distinct, &count, labels, .on = way_on));
    EXPECT_EQ(impel_length(distinct), expected);
    EXPECT_ELEMENTS(distinct, met, expected);
    OK(impel_reduce_by_unsorted_key(labels, data, &count, labels, data, .op = latest_odd, .on = way_on));
    EXPECT_EQ(count, expected);
    EXPECT_ELEMENTS(labels, met, expected);
    EXPECT_ELEMENTS(data, latest, expected);
  }
}

TEST(sort_by_a_users_order_is_stable) {
  EACH_KIT(k) {
    // A device with room for only a few elements cannot stream a sort.
    if (is_tried(k)) EACH_WAY_AND_LENGTH(n, k->size) {
        if (k->size > 100 && current_way != SHARDED) continue;
        const char *in = random_runs(k, n, random_below(2) ? 1 : n / 3 + 1);
        const impel_range data = spread(k->type, in, n);
        OK(impel_sort(data, .less = k->by_key, .on = way_on));
        EXPECT_ELEMENTS(data, sorted_by_key(k, in, n, false), n);
      }
  }
}

static int by_key_then_position(const void *first, const void *second) {
  const row *a = first, *b = second;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->position - b->position;
}

// The keys and their positions, in the stable order of `ranks`.
static row *plainly_sorted(const int32_t *keys, const int32_t *ranks, size_t n) {
  row *rows = HOST(row, n);
  for (size_t i = 0; i < n; i++) rows[i] = (row){ranks[i], (int32_t)i};
  qsort(rows, n, sizeof *rows, by_key_then_position);
  for (size_t i = 0; i < n; i++) rows[i].key = keys[rows[i].position];
  return rows;
}

static impel_range spread_positions(size_t n) {
  int32_t *positions = HOST(int32_t, n);
  for (size_t i = 0; i < n; i++) positions[i] = (int32_t)i;
  return SPREAD(int32_t, positions, n);
}

static void expect_rows(impel_range keys, impel_range positions, const row *expected, size_t n) {
  const int32_t *got_keys = fetched(keys), *got_positions = fetched(positions);
  for (size_t i = 0; i < n; i++) EXPECT(got_keys[i] == expected[i].key && got_positions[i] == expected[i].position);
}

TEST(sort_carries_values) {
  for (int round = 0; round < (getenv("IMPEL_TEST_FEW_TYPES") ? 1 : 4); round++) EACH_WAY_AND_LENGTH(n, 8) {
      int32_t *in = random_below_each(n, (size_t)1 << random_below(30)), *ranks = HOST(int32_t, n);
      const size_t slope = round % 4 == 3 ? 0 : random_below(3);
      for (size_t i = 0; i < n; i++) {
        in[i] += (int32_t)(slope == 0 ? 0 : slope == 1 ? i : n - i);
        ranks[i] = round % 2 ? -in[i] : in[i];
      }
      const impel_range keys = SPREAD(int32_t, in, n), positions = spread_positions(n);
      OK(impel_sort(keys, .values = positions, .descending = round % 2, .on = way_on));
      expect_rows(keys, positions, plainly_sorted(in, ranks, n), n);
    }
}

TEST(sort_by_an_order_on_a_wider_type) {
  EACH_WAY {
    const size_t n = streamed_length(16);
    const kit *bytes = &(kit){.size = 1};
    const uint8_t *in = random_elements(bytes, n);
    const impel_range keys = SPREAD(uint8_t, in, n);
    OK(impel_sort(keys, .less = is_smaller, .on = way_on));
    EXPECT_ELEMENTS(keys, sorted_by_key(bytes, in, n, false), n);
  }
}

TEST(sort_of_a_zip_by_a_table) {
  EACH_WAY_AND_LENGTH(n, 8) {
    int32_t *in = random_below_each(n, 1000), *ranks = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) ranks[i] = TABLE[in[i] & 3];
    const impel_range keys = SPREAD(int32_t, in, n), positions = spread_positions(n);
    OK(impel_sort(impel_zip(row, keys, positions), .on = on_with_tables(),
                  .less = impel_bind(by_rank, impel_span_of(impel_wrap(int32_t, TABLE, 4)))));
    const row *expected = plainly_sorted(in, ranks, n);
    expect_rows(keys, positions, expected, n);
    if (n < 100) continue;
    REFUSED(impel_sort(impel_zip(row, keys, positions), .on = on_with_tables(),
                       .less = impel_bind(by_rank, impel_span_of(impel_wrap(int32_t, TABLE, 3)))),
            BOUNDS, "used index 3");
    expect_rows(keys, positions, expected, n);
  }
}

TEST(a_fault_counts_from_the_start_of_the_whole) {
  EACH_WAY {
    const size_t n = streamed_length(4), bad = n - 2 - random_below(n / 8);
    int32_t *indices = random_below_each(n, 4), total;
    indices[bad] = 4;
    char position[64];
    snprintf(position, sizeof position, "index [%zu] is 4", bad);
    const impel_range table = impel_wrap(int32_t, TABLE, 4), chosen = SPREAD(int32_t, indices, n);
    REFUSED(impel_reduce(&total, impel_permute(table, chosen), .on = on_with_tables()), BOUNDS, position);
    REFUSED(impel_sort(impel_permute(impel_wrap(int32_t, HOST(int32_t, 4), 4), chosen), .on = place), BOUNDS, position);

    // The positions in a table are never cut.
    const impel_range inner = impel_permute(table, impel_wrap(int32_t, ((const int32_t[]){0, 1, 2, 3, 9}), 5));
    REFUSED(impel_reduce(&total, impel_permute(inner, chosen), .on = on_with_tables()), BOUNDS, "index [4] is 9");
    OK(impel_reduce(&total, impel_permute(table, impel_slice(chosen, 0, bad)), .on = on_with_tables()));
    for (size_t i = 0; i < bad; i++) total -= TABLE[indices[i]];
    EXPECT_EQ(total, 0);
  }
}
