#include "kits.h"

static uint32_t *random_permutation(size_t n) {
  uint32_t *order = HOST(uint32_t, n);
  for (size_t i = 0; i < n; i++) {
    const size_t other = random_below(i + 1);
    order[i] = order[other];
    order[other] = (uint32_t)i;
  }
  return order;
}

TEST(scatter_undoes_gather) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n);
    const uint32_t *order = random_permutation(n);
    void *expected = host_bytes(n * k->size);
    for (size_t i = 0; i < n; i++) put_element(k, expected, i, in, order[i]);
    const impel_range indices = PUT(uint32_t, order, n), gathered = placed(k->type, NULL, n),
                      back = placed(k->type, NULL, n);
    OK(impel_gather(gathered, placed(k->type, in, n), indices));
    EXPECT_ELEMENTS(gathered, expected, n);
    OK(impel_scatter(back, gathered, indices));
    EXPECT_ELEMENTS(back, in, n);
  }
}

TEST(bad_indices_are_named) {
  const impel_range source = LIST(int, 50, 60, 70, 80), out = ROOM(int, 4);
  impel_range map = LIST(int, 3, 0, 4, 1);
  REFUSED(impel_gather(out, source, map), BOUNDS, "`map`", "[2] is 4", "has 4");
  REFUSED(impel_scatter(out, source, map), BOUNDS, "`map`", "[2] is 4", "has 4");
  REFUSED(impel_gather(out, source, LIST(int, 3, -1)), BOUNDS, "[1] is -1");
  REFUSED(impel_gather(out, impel_slice(source, 0, 0), LIST(int, 0)), BOUNDS, "[0] is 0", "has 0");
  OK(impel_gather(out, source, LIST(int, 3, 0, 1)));
  EXPECT_LIST(int, out, 80, 50, 60);

  const size_t n = long_length(sizeof(int)), bad = random_below(n);
  map = PUT(int, HOST(int, n), n);
  OK(impel_set(map, bad, 1 << 30));
  char position[64];
  snprintf(position, sizeof position, "[%zu] is %d", bad, 1 << 30);
  REFUSED(impel_gather(ROOM(int, n), source, map), BOUNDS, position);
  EXPECT_LIST(int, source, 50, 60, 70, 80);
}

TEST(swap_reverse_and_rotate) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *a = random_elements(k, n), *b = random_elements(k, n);
    const size_t middle = random_below(n + 1);
    void *reversed = host_bytes(n * k->size), *rotated = host_bytes(n * k->size);
    for (size_t i = 0; i < n; i++) {
      put_element(k, reversed, i, b, n - 1 - i);
      put_element(k, rotated, i, a, (i + middle) % n);
    }
    const impel_range first = placed(k->type, a, n), second = placed(k->type, b, n);
    OK(impel_swap(first, second));
    OK(impel_reverse(first));
    OK(impel_rotate(second, middle));
    EXPECT_ELEMENTS(first, reversed, n);
    EXPECT_ELEMENTS(second, rotated, n);
  }
}

// From 4 MiB on, the longer part moves in steps.
TEST(a_rotation_of_long_parts) {
  enum { SHORTER = (1 << 19) + 3, LENGTH = 3 * SHORTER + 1001 };
  const impel_range numbers = ROOM(int64_t, LENGTH);
  for (size_t middle = SHORTER; middle <= LENGTH - SHORTER; middle += LENGTH - 2 * SHORTER) {
    OK(impel_copy(numbers, impel_iota(LENGTH)));
    OK(impel_rotate(numbers, middle));
    const int64_t *rotated = fetched(numbers);
    size_t wrong = 0;
    for (size_t i = 0; i < LENGTH; i++) wrong += rotated[i] != (int64_t)((i + middle) % LENGTH);
    EXPECT(wrong == 0);
  }
}

TEST(words_move_backwards_and_in_strides) {
  const kit *k = kit_of_size(4);
  EACH_LENGTH(n, k->size) {
    const uint32_t *in = random_elements(k, 2 * n);
    uint32_t *expected = HOST(uint32_t, 2 * n);
    for (size_t i = 0; i < n; i++) {
      expected[2 * i] = in[n - 1 - i];
      expected[2 * i + 1] = in[2 * i + 1];
    }
    const impel_range wide = PUT(uint32_t, in, 2 * n), backwards = ROOM(uint32_t, n);
    OK(impel_copy(impel_reversed(backwards), impel_slice(wide, 0, n)));
    OK(impel_swap(impel_stride(wide, 2), backwards));
    EXPECT_ELEMENTS(wide, expected, 2 * n);
    for (size_t i = 0; i < n; i++) expected[i] = in[2 * (n - 1 - i)];
    EXPECT_ELEMENTS(impel_reversed(backwards), expected, n);
  }
}

TEST(a_shuffle_is_the_same_permutation_everywhere) {
  queue_under_test = NULL;
  EACH_LENGTH(n, 16) {
    int64_t *on_host = HOST(int64_t, n);
    OK(impel_shuffle(impel_wrap(int64_t, on_host, n), impel_iota(n), turn));
    bool *seen = HOST(bool, n);
    size_t unmoved = 0;
    for (size_t i = 0; i < n; i++) {
      EXPECT((size_t)on_host[i] < n && !seen[on_host[i]]);
      seen[on_host[i]] = true;
      unmoved += (size_t)on_host[i] == i;
    }
    EXPECT(unmoved < 10);
    const impel_range data = owned(impel_clone(place, impel_iota(n)));
    OK(impel_shuffle(data, data, turn));
    EXPECT_ELEMENTS(data, on_host, n);
  }
}

// Chi-squared with 23 degrees of freedom passes 60 once in 25,000 tries.
TEST(all_orders_of_four_are_as_likely) {
  queue_under_test = NULL;
  enum { ORDERS = 24, TRIES = 24000 };
  int seen[256] = {0};
  for (uint64_t seed = 0; seed < TRIES; seed++) {
    int order[4];
    OK(impel_shuffle(impel_wrap(int, order, 4), impel_iota(4), seed));
    seen[order[0] << 6 | order[1] << 4 | order[2] << 2 | order[3]]++;
  }
  const double mean = (double)TRIES / ORDERS;
  double chi_squared = 0;
  int orders = 0;
  for (int i = 0; i < 256; i++) {
    orders += seen[i] > 0;
    chi_squared += seen[i] > 0 ? (seen[i] - mean) * (seen[i] - mean) / mean : 0;
  }
  EXPECT(orders == ORDERS && chi_squared < 60);
}

IMPEL_MAP(bool, is_even, (int number), { return number % 2 == 0; });

TEST(elements_that_move_in_place_keep_what_a_cast_drops) {
  const impel_range stored = LIST(double, 1.5, 2.25, 3.75, 4.125), whole = impel_cast(int, stored);
  size_t count;
  OK(impel_reverse(whole));
  EXPECT_LIST(double, stored, 4.125, 3.75, 2.25, 1.5);
  OK(impel_rotate(whole, 1));
  EXPECT_LIST(double, stored, 3.75, 2.25, 1.5, 4.125);
  OK(impel_swap(impel_slice(whole, 0, 2), impel_slice(whole, 2, 4)));
  EXPECT_LIST(double, stored, 1.5, 4.125, 3.75, 2.25);
  OK(impel_partition(whole, &count, whole, is_even));
  EXPECT_LIST(double, stored, 4.125, 2.25, 1.5, 3.75);
  const impel_range shuffled = ROOM(double, 4);
  OK(impel_shuffle(shuffled, stored, 7));
  OK(impel_shuffle(whole, whole, 7));
  EXPECT_ELEMENTS(stored, fetched(shuffled), 4);

  OK(impel_copy(stored, LIST(double, 1.5, 2.25, 3.75, 4.125)));
  OK(impel_remove(whole, &count, whole, 1));
  EXPECT_LIST(double, stored, 2.25, 3.75, 4.125);
  OK(impel_copy_if(whole, &count, impel_slice(whole, 0, 3), is_even));
  EXPECT_LIST(double, stored, 2.25, 4.125);
}

TEST(other_moves_through_a_cast_are_refused) {
  const impel_range stored = LIST(double, 1.5, 1.25), whole = impel_cast(int, stored), numbers = LIST(int, 7, 8);
  size_t count;
  REFUSED(impel_swap(whole, numbers), TYPE, "stored in different types");
  REFUSED(impel_swap(stored, impel_cast(double, numbers)), TYPE, "stored in different types");
  REFUSED(impel_unique(whole, &count, whole), TYPE, "`whole`", "conversion");
  REFUSED(impel_run_length_encode(whole, numbers, &count, whole), TYPE, "conversion");
  REFUSED(impel_reduce_by_key(whole, numbers, &count, whole, numbers), TYPE, "conversion");
  REFUSED(impel_partition_copy(numbers, whole, &count, whole, is_even), TYPE, "conversion");
  EXPECT_LIST(double, stored, 1.5, 1.25);
  OK(impel_unique(numbers, &count, whole));
  EXPECT(count == 1);
}
