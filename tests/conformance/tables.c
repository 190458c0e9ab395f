// Hash tables, against a search of the sorted keys.
#include "arrays.h"

#include <math.h>

typedef struct entry {
  int64_t key, position;
} entry;

static int compare_entries(const void *first, const void *second) {
  const entry *a = first, *b = second;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                          : (a->position > b->position) - (a->position < b->position);
}

typedef struct model {
  int64_t *positions; // of each query's first occurrence, or -1
  int64_t distinct;
} model;

static model model_of(const int64_t *keys, size_t n, const int64_t *queries, size_t query_count) {
  entry *sorted = HOST(entry, n);
  for (size_t i = 0; i < n; i++) sorted[i] = (entry){keys[i], (int64_t)i};
  qsort(sorted, n, sizeof *sorted, compare_entries);
  model made = {HOST(int64_t, query_count), 0};
  for (size_t i = 0; i < n; i++) made.distinct += i == 0 || sorted[i].key != sorted[i - 1].key;
  for (size_t i = 0; i < query_count; i++) {
    size_t low = 0;
    for (size_t high = n; low < high;)
      if (sorted[(low + high) / 2].key < queries[i])
        low = (low + high) / 2 + 1;
      else
        high = (low + high) / 2;
    made.positions[i] = low < n && sorted[low].key == queries[i] ? sorted[low].position : -1;
  }
  return made;
}

static int64_t *random_keys(size_t n, size_t choices, int64_t step) {
  int64_t *keys = HOST(int64_t, n);
  for (size_t i = 0; i < n; i++) keys[i] = (int64_t)((uint64_t)step * random_below(choices + 1));
  return keys;
}

IMPEL_MAP_WITH(int64_t, find_number, (impel_table table;), (int64_t key), { return impel_find_in(env.table, key); });
IMPEL_MAP_WITH(int64_t, find_real, (impel_table table;), (double key), { return impel_find_in(env.table, key); });

TEST(a_key_has_the_position_of_its_first_occurrence) {
  const int64_t steps[] = {1, -7, INT64_C(1) << 40, 1024};
  EACH_LENGTH(n, 4 * sizeof(int64_t)) {
    const size_t choices = turn % 3 ? 2 * n : n / 20;
    const int64_t step = steps[turn % COUNT_OF(steps)], *keys = random_keys(n, choices, step),
                  *queries = random_keys(n + 5, 2 * choices, step);
    const model expected = model_of(keys, n, queries, n + 5);
    IMPEL_SCOPED impel_table table = {0};
    OK(impel_table_create(&table, PUT(int64_t, keys, n)));
    EXPECT(table.length == (int64_t)n && table.distinct == expected.distinct);
    const impel_range sought = PUT(int64_t, queries, n + 5);
    EXPECT_ELEMENTS(impel_lookup(table, sought), expected.positions, n + 5);
    EXPECT_ELEMENTS(impel_map(impel_bind(find_number, table), sought), expected.positions, n + 5);
  }
}

TEST(queries_may_come_in_runs) {
  const size_t n = long_length(100);
  int64_t *keys = random_keys(n, 2 * n, 5), *queries = random_keys(n, 2 * n, 5);
  for (size_t i = 1; i < n; i++) queries[i] = random_below(1 + i / 300 % 5) ? queries[i - 1] : queries[i];
  const impel_range sought = PUT(int64_t, queries, n);
  IMPEL_SCOPED impel_table table = {0};
  OK(impel_table_create(&table, PUT(int64_t, keys, n)));
  OK(impel_copy(sought, impel_lookup(table, sought)));
  EXPECT_ELEMENTS(sought, model_of(keys, n, queries, n).positions, n);
}

IMPEL_MAP_WITH(int64_t, find_half, (impel_table table;), (impel_float16 key),
               { return impel_find_in(env.table, key); });

TEST(halves_and_wide_integers_are_keys) {
  const impel_range halves = impel_cast(impel_float16, LIST(float, 1.5F, NAN, -0.0F, -NAN, 0, 2));
  IMPEL_SCOPED impel_table of_halves = {0}, of_wide = {0};
  OK(impel_table_create(&of_halves, halves));
  EXPECT_LIST(int64_t, impel_lookup(of_halves, halves), 0, 1, 2, 1, 2, 5);
  EXPECT_LIST(int64_t, impel_map(impel_bind(find_half, of_halves), halves), 0, 1, 2, 1, 2, 5);
  OK(impel_table_create(&of_wide, LIST(__int128_t, -1, UINT64_MAX, (__int128_t)1 << 64)));
  EXPECT_LIST(int64_t, impel_lookup(of_wide, LIST(int64_t, 0, -1)), -1, 0);
}

TEST(numbers_are_compared_by_value) {
  IMPEL_SCOPED impel_table integers = {0}, reals = {0};
  OK(impel_table_create(&integers, LIST(int32_t, -1, 0, INT32_MIN, INT32_MAX, 7)));
  const impel_range wide = LIST(int64_t, -1, UINT32_MAX, INT32_MIN, INT32_MAX, (INT64_C(1) << 32) + 7, 0);
  EXPECT_LIST(int64_t, impel_lookup(integers, wide), 0, -1, 2, 3, -1, 1);
  EXPECT_LIST(int64_t, impel_map(impel_bind(find_number, integers), wide), 0, -1, 2, 3, -1, 1);
  EXPECT_LIST(int64_t, impel_lookup(integers, LIST(int8_t, 7, -1, 8)), 4, 0, -1);
  EXPECT_LIST(int64_t, impel_lookup(integers, LIST(uint64_t, UINT64_MAX, 7)), -1, 4);
  EXPECT_LIST(int64_t, impel_lookup(integers, LIST(double, 7, 7.5, -0.0, NAN, -0.5, 1e300)), 4, -1, 1, -1, -1, -1);

  OK(impel_table_create(&reals, LIST(float, 0.5F, -NAN, -0.0F, NAN, 0, 16777216, INFINITY)));
  EXPECT_EQ(reals.distinct, 5);
  EXPECT_LIST(int64_t, impel_lookup(reals, LIST(float, NAN, 0, INFINITY, -INFINITY)), 1, 2, 6, -1);
  EXPECT_LIST(int64_t, impel_map(impel_bind(find_real, reals), LIST(double, NAN, 0, 0.5, 0.5 + 1e-12)), 1, 2, 0, -1);
  EXPECT_LIST(int64_t, impel_lookup(reals, LIST(int64_t, 16777216, 16777217, 0)), 5, -1, 2);
}

IMPEL_STRUCT(short_key, {
  int8_t low;
  float high;
});
IMPEL_STRUCT(long_key, {
  bool is_odd;
  double number;
  int16_t digits[5];
});
IMPEL_STRUCT(large_key, { int64_t words[12]; });
IMPEL_MAP_WITH(int64_t, find_short, (impel_table table;), (short_key key), { return impel_find_in(env.table, key); });
IMPEL_MAP_WITH(int64_t, find_long, (impel_table table;), (long_key key), { return impel_find_in(env.table, key); });
IMPEL_MAP_WITH(int64_t, find_large, (impel_table table;), (large_key key), { return impel_find_in(env.table, key); });

// One struct for each number, in any of the forms that mean the same, and with random padding.
static impel_range structs_for(const impel_type *type, const int64_t *numbers, size_t n) {
  const size_t size = impel_type_size(type);
  unsigned char *bytes = host_bytes(n * size);
  for (size_t i = 0; i < n * size; i++) bytes[i] = (unsigned char)random_bits();
  for (size_t i = 0; i < n; i++) {
    const int64_t rest = numbers[i] / 2;
    const double real = (rest == 1 ? NAN : (double)rest) * (rest <= 1 && random_below(2) ? -1 : 1);
    if (type == impel_type_of(short_key)) {
      short_key *key = (short_key *)bytes + i;
      key->low = (int8_t)(-(numbers[i] % 2));
      key->high = (float)real;
    } else if (type == impel_type_of(long_key)) {
      long_key *key = (long_key *)bytes + i;
      key->is_odd = true;
      key->number = real;
      for (int k = 0; k < 5; k++) key->digits[k] = (int16_t)(k == 4 ? numbers[i] % 2 : -k);
    } else {
      ((large_key *)bytes)[i] = (large_key){{[3] = rest, [11] = numbers[i] % 2}};
    }
  }
  return placed(type, bytes, n);
}

TEST(structs_are_keys_without_their_padding) {
  const impel_type *const types[] = {impel_type_of(short_key), impel_type_of(long_key), impel_type_of(large_key)};
  for (size_t round = 0; round < 9; round++, end_case()) {
    const size_t n = round < 3 ? 0 : round < 6 ? 20 : long_length(200), part = n / 3;
    const int64_t *keys = random_keys(n, n, 1), *queries = random_keys(n + 9, 2 * n, 1);
    const model expected = model_of(keys, n, queries, n + 9);
    const impel_range given = structs_for(types[round % 3], keys, n),
                      sought = structs_for(types[round % 3], queries, n + 9);
    note_case("%zu keys of %s", n, impel_type_name(types[round % 3]));
    IMPEL_SCOPED impel_table table = {0};
    OK(impel_table_create(&table, impel_slice(given, 0, part)));
    OK(impel_table_append(&table, impel_slice(given, part, n)));
    EXPECT_EQ(table.distinct, expected.distinct);
    const impel_function finders[] = {impel_bind(find_short, table), impel_bind(find_long, table),
                                      impel_bind(find_large, table)};
    EXPECT_ELEMENTS(impel_lookup(table, sought), expected.positions, n + 9);
    EXPECT_ELEMENTS(impel_map(finders[round % 3], sought), expected.positions, n + 9);
  }
}

// A device keeps such keys in a bitmap, until the table grows.
TEST(keys_may_lie_close_together) {
  const int64_t lowest[] = {0, 1000003, UINT32_MAX};
  EACH_LENGTH(n, 8 * sizeof(int64_t)) {
    const size_t gap = 1 + random_below(40), all = 2 * n + 3;
    const int64_t sign = turn % 3 == 2 ? -1 : 1;
    int64_t *keys = HOST(int64_t, all);
    for (size_t i = 0; i < all; i++) {
      const size_t step = i < n && turn % 2 ? i * 7919 % n : random_below(n + 2);
      keys[i] = lowest[turn % 3] + sign * (int64_t)(step * gap) + (i < n ? 0 : (int64_t)random_below(5) - 2);
    }
    keys[all - 1] = keys[0] + (INT64_C(1) << 32);
    const impel_range given = PUT(int64_t, keys, all);
    IMPEL_SCOPED impel_table table = {0};
    OK(impel_table_create(&table, impel_slice(given, 0, n)));
    for (size_t length = n, end = turn % 4 ? all : n + n / 2;; length = end) {
      const model expected = model_of(keys, length, keys, all);
      EXPECT(table.length == (int64_t)length && table.distinct == expected.distinct);
      EXPECT_ELEMENTS(impel_lookup(table, given), expected.positions, all);
      EXPECT_ELEMENTS(impel_map(impel_bind(find_number, table), given), expected.positions, all);
      if (length == end) break;
      OK(impel_table_append(&table, impel_slice(given, length, end)));
    }
  }
}

IMPEL_MAP(bool, is_past_third, (int64_t position), { return position > 2; });

// The steps make a bitmap, narrow buckets and wide ones. The queries start at a vector's boundary or beside it.
TEST(a_lookup_decides_a_filter) {
  const int64_t steps[] = {1, 1021, INT64_C(1) << 33};
  const size_t n = long_length(sizeof(int64_t)), few = n / 50 + 9;
  for (size_t turn = 0; turn < 2 * COUNT_OF(steps); turn++) {
    const int64_t *keys = random_keys(few, few, steps[turn / 2]), *queries = random_keys(n, 3 * few, steps[turn / 2]);
    const size_t skipped = turn % 2;
    const model found = model_of(keys, few, queries + skipped, n - skipped);
    int64_t *expected = HOST(int64_t, n);
    size_t kept = 0, count;
    for (size_t i = 0; i < n - skipped; i++)
      if (found.positions[i] > 2) expected[kept++] = (int64_t)i;
    IMPEL_SCOPED impel_table table = {0};
    IMPEL_SCOPED impel_range rows = {0};
    OK(impel_table_create(&table, impel_permute(PUT(int64_t, keys, few), impel_iota(few))));
    OK(impel_copy_if(&rows, &count, impel_iota(n - skipped), is_past_third,
                     .keys = impel_lookup(table, impel_slice(PUT(int64_t, queries, n), skipped, n))));
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(rows, expected, kept);
  }
}

TEST(a_table_grows) {
  const size_t n = long_length(100);
  int64_t *keys = random_keys(n, n, 3);
  keys[n / 2] = -1; // the first that needs more than 32 bits
  const impel_range all = PUT(int64_t, keys, n);
  IMPEL_SCOPED impel_table table = {0};
  OK(impel_table_create(&table, impel_slice(all, 0, 0)));
  for (size_t done = 0, end; done < n; done = end) {
    end = done + random_below(done / 2 + 9);
    end = end < n ? end : n;
    const impel_table before = table;
    OK(impel_table_append(&table, impel_slice(all, done, end)));
    REFUSED(impel_validate(impel_lookup(before, all)), FREED, "table", "resized");
    EXPECT_EQ(table.length, end);
  }
  OK(impel_table_append(&table, impel_wrap(int32_t, ((const int32_t[]){-5, -5}), 2)));
  const model expected = model_of(keys, n, keys, n);
  EXPECT_EQ(table.distinct, expected.distinct + 1);
  EXPECT_ELEMENTS(impel_lookup(table, all), expected.positions, n);
  EXPECT_LIST(int64_t, impel_lookup(table, LIST(int64_t, -5, -6)), (int64_t)n, -1);

  REFUSED(impel_table_append(&table, impel_permute(all, LIST(int64_t, 0, -1))), BOUNDS, "index");
  REFUSED(impel_table_append(&table, LIST(double, 0.5)), TYPE, "double", "Cast");
  EXPECT_EQ(table.length, n + 2);
  EXPECT_ELEMENTS(impel_lookup(table, all), expected.positions, n);
}

// Keys are equal if their tenths are, and ten distinct keys share each hash.
IMPEL_MAP(int32_t, hundredth, (int64_t key), { return (int32_t)(key / 100); });
IMPEL_EQUAL(same_tenth, (int64_t a, int64_t b), { return a / 10 == b / 10; });
IMPEL_MAP(uint64_t, no_hash, (int64_t key), { return 5; });
IMPEL_MAP_WITH(int64_t, find_tenth, (impel_table table;), (int64_t key),
               { return impel_find_by(env.table, key, hundredth, same_tenth); });

TEST(a_users_hash_may_collide) {
  const size_t n = long_length(400), part = n / 4;
  const int64_t *keys = random_keys(n, 10 * n, 1), *queries = random_keys(n, 12 * n, 1);
  int64_t *key_tenths = HOST(int64_t, n), *query_tenths = HOST(int64_t, n);
  for (size_t i = 0; i < n; i++) key_tenths[i] = keys[i] / 10, query_tenths[i] = queries[i] / 10;
  const model expected = model_of(key_tenths, n, query_tenths, n);
  const impel_range given = PUT(int64_t, keys, n), sought = PUT(int64_t, queries, n), out = ROOM(int64_t, n);
  IMPEL_SCOPED impel_table table = {0}, useless = {0};
  OK(impel_table_create(&table, impel_slice(given, 0, part), .hash = hundredth, .equal = same_tenth));
  OK(impel_table_append(&table, impel_slice(given, part, n)));
  EXPECT_EQ(table.distinct, expected.distinct);
  EXPECT_ELEMENTS(impel_lookup(table, sought), expected.positions, n);
  EXPECT_ELEMENTS(impel_map(impel_bind(find_tenth, table), sought), expected.positions, n);

  REFUSED(impel_transform(out, impel_bind(find_number, table), sought), TYPE, "find_number", "impel_find_by");
  REFUSED(
      impel_table_create(&useless, PUT(int64_t, random_keys(200, 9999, 10), 200), .hash = no_hash, .equal = same_tenth),
      LIMIT, "more than 64");
  EXPECT_EQ(useless.length, 0);
  REFUSED(impel_table_create(&useless, given, .hash = hundredth), ARGUMENT, "both or neither");
  REFUSED(impel_table_create(&useless, given, .hash = same_tenth, .equal = same_tenth), ARGUMENT,
          "one key to an integer");
  REFUSED(impel_table_create(&useless, given, .hash = impel_bind(find_number, table), .equal = same_tenth), ARGUMENT,
          "captures");
}

TEST(a_loop_can_list_a_table) {
  IMPEL_SCOPED impel_table odd = {0}, tenths = {0};
  OK(impel_table_create(&odd, LIST(int32_t, 1, 3, 5)));
  OK(impel_table_create(&tenths, LIST(int64_t, 20, 15), .hash = hundredth, .equal = same_tenth));
  const impel_range out = ROOM(int64_t, 4);
  int64_t *rows = impel_address(out);
  OK(impel_for(i, 4, (rows, (impel_table, odd), (impel_table, tenths)),
               { rows[i] = 10 * impel_find_in(odd, i) + impel_find_by(tenths, 10 * i, hundredth, same_tenth); }));
  EXPECT_LIST(int64_t, out, -11, 1, -10, 9);
}

TEST(a_table_owns_its_keys_and_takes_lazy_ones) {
  const impel_range low = owned(impel_clone(place, LIST(int8_t, 1, 2, 1))), high = LIST(float, 5, 5, 5);
  IMPEL_SCOPED impel_table table = {0}, odd = {0};
  OK(impel_table_create(&table, impel_zip(short_key, low, high)));
  OK(impel_fill(low, 2));
  EXPECT_LIST(int64_t, impel_lookup(table, LIST(short_key, {1, 5}, {2, 5}, {2, 6})), 0, 1, -1);
  OK(impel_table_create(&odd, impel_sequence(1, 2, 5), .on = place));
  const impel_range found = impel_lookup(odd, impel_lookup(table, impel_zip(short_key, low, high)));
  EXPECT_LIST(int64_t, impel_slice(found, 1, 3), 0, 0);
}

TEST(mistakes_with_tables_are_named) {
  const impel_range keys = LIST(int64_t, 4, 5), out = ROOM(int64_t, 2);
  impel_table table = {0};
  REFUSED(impel_copy(out, impel_lookup(table, keys)), ARGUMENT, "never made");
  REFUSED(impel_transform(out, impel_bind(find_number, table), keys), ARGUMENT, "never set");
  REFUSED(impel_table_append(&table, keys), ARGUMENT, "never made");
  OK(impel_table_free(table));
  OK(impel_table_create(&table, keys));
  REFUSED(impel_table_create(&table, keys), ARGUMENT, "holds a table already");
  REFUSED(impel_copy(out, impel_lookup(table, ROOM(short_key, 2))), TYPE, "short_key", "int64_t");
  REFUSED(impel_transform(out, impel_bind(find_short, table), LIST(short_key, {0}, {0})), TYPE, "8-byte struct",
          "int64_t");
  REFUSED(impel_copy(impel_lookup(table, keys), keys), READ_ONLY, "computed");
  OK(impel_table_free(table));
  REFUSED(impel_copy(out, impel_lookup(table, keys)), FREED, "table", "freed at");
  REFUSED(impel_transform(out, impel_bind(find_number, table), keys), FREED, ".table", "freed at");
  REFUSED(impel_table_free(table), FREED, "freed at");
  EXPECT(impel_find_in(table, 4) == -1 && last_error_has("impel_find_in") && last_error_has("freed at"));
}

TEST(a_table_has_a_place) {
  queue_under_test = NULL;
  const impel_range on_host = impel_wrap(long_key, ((const long_key[]){{.number = 8}, {.number = 9}}), 2);
  IMPEL_SCOPED impel_table table = {0};
  OK(impel_table_create(&table, on_host));
  EXPECT(impel_find_in(table, ((long_key){.number = 9})) == 1 && impel_find_in(table, (long_key){.number = 7}) == -1);
  const impel_range sought = LIST(long_key, {.number = 9}, {.number = 1});
  int64_t sum;
  if (place.kind != IMPEL_PLACE_HOST) REFUSED(impel_reduce(&sum, impel_lookup(table, sought)), PLACE, "`.table");
  OK(impel_reduce(&sum, impel_lookup(table, sought), .on = place));
  EXPECT_EQ(sum, 1 - 1);

  IMPEL_SCOPED impel_table placed_table = {0};
  OK(impel_table_create(&placed_table, LIST(int32_t, 3, -4)));
  EXPECT_EQ(impel_find_in(placed_table, -4), place.kind == IMPEL_PLACE_HOST ? 1 : -1);
  EXPECT(place.kind == IMPEL_PLACE_HOST || last_error_has("host code cannot read"));
}
