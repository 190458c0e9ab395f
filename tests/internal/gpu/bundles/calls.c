// calls LENGTH NAME...: makes the named calls on device 0, or all of them, and checks their results.
// With BUNDLE in the environment, it first loads that file.
#include <impel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

IMPEL_STRUCT(cell, { uint16_t row, column; });

// The numbers from 0 to length - 1, out of order. The factor is a prime above any length.
IMPEL_MAP_WITH(uint32_t, scrambled, (uint64_t length;), (int64_t i),
               { return (uint32_t)((uint64_t)i * 4294967291U % env.length); });
IMPEL_MAP(cell, cell_at, (uint32_t number), { return (cell){(uint16_t)(number >> 16), (uint16_t)number}; });
IMPEL_MAP(uint32_t, half, (uint32_t number), { return number / 2; });

static size_t length;
static impel_range numbers;

static impel_range room(size_t count) { return impel_alloc(impel_device(0), uint32_t, count); }

static uint32_t element(impel_range range, size_t index) {
  uint32_t found;
  IMPEL_CHECK(impel_get(&found, range, index));
  return found;
}

static bool sum(void) {
  int64_t total;
  IMPEL_CHECK(impel_reduce(&total, impel_map(half, numbers)));
  return (size_t)total == length / 2 * ((length - 1) / 2);
}

static bool exact_sums(void) {
  const impel_range sums = impel_alloc(impel_device(0), double, 1);
  double whole, first;
  size_t count;
  IMPEL_CHECK(impel_reduce(&whole, numbers, .op = impel_exact_plus));
  IMPEL_CHECK(impel_reduce_by_key(room(1), sums, &count, impel_constant(0, length), numbers, .op = impel_exact_plus));
  IMPEL_CHECK(impel_get(&first, sums, 0));
  return whole == (double)(length * (length - 1) / 2) && first == whole;
}

static bool sort(void) {
  IMPEL_CHECK(impel_sort(numbers));
  return element(numbers, length / 3) == length / 3;
}

static bool top_k(void) {
  const impel_range top = room(3);
  IMPEL_CHECK(impel_top_k(top, numbers));
  return element(top, 2) == length - 3;
}

static bool nth_element(void) {
  IMPEL_CHECK(impel_nth_element(numbers, length / 2));
  return element(numbers, length / 2) == length / 2;
}

static bool argsort(void) {
  const impel_range order = room(length);
  IMPEL_CHECK(impel_argsort(order, impel_map(cell_at, numbers)));
  return element(numbers, element(order, length / 3)) == length / 3;
}

static bool group(void) {
  const impel_range keys = room(length), sums = room(length);
  size_t count;
  IMPEL_CHECK(impel_reduce_by_unsorted_key(keys, sums, &count, impel_map(half, numbers), numbers));
  return count == (length + 1) / 2 && element(sums, 1) == 2 + 3;
}

static bool search(void) {
  const impel_range bounds = room(length);
  IMPEL_CHECK(impel_lower_bound(bounds, impel_iota(length), numbers));
  return element(bounds, length / 3) == element(numbers, length / 3);
}

static bool join(void) {
  const impel_range left = room(length), right = room(length);
  size_t count;
  IMPEL_CHECK(impel_join(left, right, &count, impel_iota(length), impel_sequence(0, 2, length)));
  return count == (length + 1) / 2 && element(left, 1) == 2 && element(right, 1) == 1;
}

static bool table(void) {
  IMPEL_SCOPED impel_table positions = {0};
  IMPEL_CHECK(impel_table_create(&positions, numbers));
  return element(numbers, element(impel_cast(uint32_t, impel_lookup(positions, numbers)), length / 3)) ==
         element(numbers, length / 3);
}

static bool histogram(void) {
  const impel_range counts = room(length / 2);
  IMPEL_CHECK(impel_histogram(counts, numbers, 0, (double)(length & ~(size_t)1)));
  return element(counts, 1) == 2;
}

static bool loop(void) {
  const uint32_t *items = impel_address(numbers);
  size_t total = 0;
  IMPEL_CHECK(impel_for(i, length, (items), impel_sum_of(total), { total += items[i]; }));
  return total == length * (length - 1) / 2;
}

// The numbers 0, 1, 2 and so on as two rows, and as two columns.
static bool axes(void) {
  const size_t count = length / 2;
  const impel_range in = impel_slice(numbers, 0, 2 * count), largest = room(2);
  IMPEL_CHECK(impel_copy(numbers, impel_iota(length)));
  IMPEL_CHECK(impel_reduce(largest, impel_shaped(in, 2, count), .axis = 1, .op = impel_max));
  const bool rows_are_right = element(largest, 0) == count - 1;
  IMPEL_CHECK(impel_reduce(largest, impel_shaped(in, count, 2), .axis = 0, .op = impel_max));
  return rows_are_right && element(largest, 0) == 2 * count - 2;
}

// These two only move numbers of one size, so they need the same kernel.
static bool reverse_as(impel_range typed) {
  const impel_range out = impel_alloc_like(typed, length);
  IMPEL_CHECK(impel_copy(out, impel_reversed(typed)));
  return element(impel_wrap(uint32_t, (uint32_t *)impel_address(out), length), 0) == element(numbers, length - 1);
}
static bool reverse_integers(void) { return reverse_as(numbers); }
static bool reverse_floats(void) { return reverse_as(impel_wrap(float, (float *)impel_address(numbers), length)); }

static bool is_named(const char *name, char **names) {
  for (char **each = names; *each; each++)
    if (strcmp(*each, name) == 0) return true;
  return !*names;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    bool (*is_right)(void);
  } calls[] = {{"sum", sum},
               {"exact_sums", exact_sums},
               {"sort", sort},
               {"top_k", top_k},
               {"nth_element", nth_element},
               {"argsort", argsort},
               {"group", group},
               {"search", search},
               {"join", join},
               {"table", table},
               {"histogram", histogram},
               {"loop", loop},
               {"axes", axes},
               {"reverse_integers", reverse_integers},
               {"reverse_floats", reverse_floats}};
  if (argc < 2) return EXIT_FAILURE;
  if (getenv("BUNDLE")) IMPEL_CHECK(impel_load_bundle(getenv("BUNDLE")));
  length = strtoull(argv[1], NULL, 10);
  numbers = room(length);
  for (size_t k = 0; k < sizeof calls / sizeof *calls; k++) {
    if (!is_named(calls[k].name, argv + 2)) continue;
    IMPEL_CHECK(impel_transform(numbers, impel_bind(scrambled, length), impel_iota(length)));
    if (calls[k].is_right()) continue;
    fprintf(stderr, "%s gave a wrong result.\n", calls[k].name);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
