// The algorithms over a communicator, against plain loops over the whole input.
#include "true_sums.h"
#include "world.h"

#include <math.h>

IMPEL_STRUCT(entry, { int32_t key, position; });
IMPEL_LESS(entry_by_key, (entry a, entry b), { return a.key < b.key; });

// Element i is the fold of `init`, if there is one, and the elements up to i.
static void *running_folds(const kit *k, const void *init, const void *elements, size_t length) {
  void *folds = host_bytes(length * k->size);
  for (size_t i = 0; i < length; i++) {
    const void *left = i > 0 ? element(k, folds, i - 1) : init;
    put_element(k, folds, i, elements, i);
    if (left) k->compose_on_host(element(k, folds, i), left, element(k, elements, i));
  }
  return folds;
}

TEST(reduce_keeps_the_order_of_operands) {
  EACH_KIT(k) EACH_PART(own, k->size) {
    const void *whole = random_elements(k, own.length), *init = random_elements(k, 1);
    const impel_range in = placed_part(k->type, whole, own), result = placed(k->type, NULL, 1);
    OK(impel_mpi_reduce(result, in, WORLD, .op = k->compose, .init = impel_value_at(k->type, init)));
    EXPECT_ELEMENTS(result, own.length ? element(k, running_folds(k, init, whole, own.length), own.length - 1) : init,
                    1);
    if (own.length == 0) continue;
    OK(impel_mpi_reduce(result, in, WORLD, .op = k->compose));
    EXPECT_ELEMENTS(result, element(k, running_folds(k, NULL, whole, own.length), own.length - 1), 1);
  }
}

TEST(reduce_takes_variables_and_lazy_ranges) {
  int64_t sum = -1;
  OK(impel_mpi_reduce(&sum, PUT(int32_t, NULL, 0), WORLD));
  EXPECT_EQ(sum, 0);
  OK(impel_mpi_reduce(&sum, LIST(int32_t, INT32_MAX, INT32_MAX), WORLD, .init = impel_value(int, 5)));
  EXPECT_EQ(sum, 5 + 2 * (int64_t)INT32_MAX * ranks);

  const part own = part_in(UNEVEN, 100000);
  OK(impel_mpi_reduce(&sum, impel_slice(impel_iota(own.length), own.begin, own.end), WORLD, .on = place));
  EXPECT_EQ(sum, INT64_C(4999950000));

  entry smallest;
  OK(impel_mpi_reduce(&smallest, LIST(entry, {9, 0}, {-rank, 7}), WORLD, .op = impel_min));
  EXPECT(smallest.key == 1 - ranks && smallest.position == 7);
}

IMPEL_STRUCT(moments, {
  double mass;
  int32_t count;
  float momentum[2];
});

TEST(exact_sums_do_not_depend_on_the_ranks) {
  EACH_PART(own, sizeof(moments)) {
    const double *masses = hard_terms(own.length, false), *momenta = hard_terms(own.length, true);
    double sum;
    OK(impel_mpi_reduce(&sum, placed_part(impel_type_of(double), masses, own), WORLD, .op = impel_exact_plus));
    EXPECT_SAME_BITS(sum, true_sum(masses, own.length, NULL, false));

    moments *whole = HOST(moments, own.length), total;
    for (size_t i = 0; i < own.length; i++) whole[i] = (moments){masses[i], 2, {-0.0F, (float)momenta[i]}};
    OK(impel_mpi_reduce(&total, placed_part(impel_type_of(moments), whole, own), WORLD, .op = impel_exact_plus,
                        .init = impel_value(moments, 0.1, 1, {-0.0F, 3})));
    EXPECT_SAME_BITS(total.mass, true_sum(masses, own.length, &(double){0.1}, false));
    EXPECT_EQ(total.count, 1 + 2 * own.length);
    EXPECT_SAME_BITS(total.momentum[0], -0.0);
    EXPECT_SAME_BITS(total.momentum[1], true_sum(momenta, own.length, &(double){3}, true));
  }
}

TEST(scans_keep_the_order_of_operands) {
  EACH_KIT(k) EACH_PART(own, k->size) {
    // The first element serves as `.init`.
    const void *both = random_elements(k, own.length + 1), *whole = element(k, both, 1);
    const void *folds = running_folds(k, NULL, both, own.length + 1);
    const size_t length = own.end - own.begin;
    const impel_range in = placed_part(k->type, whole, own), out = placed(k->type, NULL, length + 1);
    OK(impel_mpi_exclusive_scan(out, in, WORLD, .op = k->compose, .init = impel_value_at(k->type, both)));
    EXPECT_ELEMENTS(out, element(k, folds, own.begin), length);
    OK(impel_mpi_inclusive_scan(out, in, WORLD, .op = k->compose, .init = impel_value_at(k->type, both)));
    EXPECT_ELEMENTS(out, element(k, folds, own.begin + 1), length);
    EXPECT_UNTOUCHED(out, length);
    OK(impel_mpi_inclusive_scan(in, in, WORLD, .op = k->compose));
    EXPECT_ELEMENTS(in, element(k, running_folds(k, NULL, whole, own.length), own.begin), length);
  }
}

TEST(scans_accumulate_in_the_type_of_the_output) {
  const impel_range out = ROOM(int64_t, 2);
  OK(impel_mpi_exclusive_scan(out, LIST(int32_t, INT32_MAX, INT32_MAX), WORLD));
  EXPECT_LIST(int64_t, out, (int64_t)INT32_MAX * 2 * rank, (int64_t)INT32_MAX * (2 * rank + 1));
}

// Most addends are 0, so a sum that is grouped in two ways shows as a fall.
TEST(a_scan_of_floats_from_zero_up_never_falls) {
  for (int round = 0; round < 16; round++, end_case()) {
    const part own = part_in(round % 2 ? EVEN : EVERY_OTHER_EMPTY, 3000);
    float *in = HOST(float, own.length), *sums = HOST(float, own.length);
    for (size_t i = 0; i < own.length; i++) in[i] = random_below(3) ? 0 : (float)random_below(1 << 24) / 3e5F;
    const impel_range numbers = placed_part(impel_type_of(float), in, own);
    OK(round % 4 < 2 ? impel_mpi_inclusive_scan(numbers, numbers, WORLD)
                     : impel_mpi_exclusive_scan(numbers, numbers, WORLD, .init = impel_value(float, 7)));
    OK(impel_copy(impel_slice(impel_wrap(float, sums, own.length), own.begin, own.end), numbers));
    MPI_Allreduce(MPI_IN_PLACE, sums, (int)own.length, MPI_FLOAT, MPI_MAX, WORLD);
    double exact = round % 4 < 2 ? in[0] : 7;
    for (size_t i = 1; i < own.length; i++) {
      exact += in[i - (round % 4 >= 2)];
      EXPECT(sums[i] >= sums[i - 1] && sums[i] > exact * 0.9999 - 1e-9 && sums[i] < exact * 1.0001 + 1e-9);
    }
  }
}

TEST(histograms_count_all_ranks) {
  enum { BINS = 10, WIDTH = 8 };
  EACH_PART(own, sizeof(int16_t)) {
    int16_t *whole = HOST(int16_t, own.length);
    uint32_t even[BINS] = {0}, uneven[2] = {0};
    for (size_t i = 0; i < own.length; i++) {
      whole[i] = (int16_t)((int)random_below(100) - 10);
      if (whole[i] >= 0 && whole[i] < BINS * WIDTH) even[whole[i] / WIDTH]++;
      if (whole[i] >= -5 && whole[i] < 50) uneven[whole[i] >= 3]++;
    }
    const impel_range in = placed_part(impel_type_of(int16_t), whole, own), counts = ROOM(uint32_t, BINS);
    OK(impel_mpi_histogram_by_edges(counts, in, LIST(float, -5, 3, 50), WORLD));
    EXPECT_ELEMENTS(counts, uneven, 2);
    EXPECT_UNTOUCHED(counts, 2);
    OK(impel_mpi_histogram(counts, in, 0, BINS * WIDTH, WORLD));
    EXPECT_ELEMENTS(counts, even, BINS);
  }
}

IMPEL_OP(int64_t, latest_odd, (int64_t a, int64_t b), { return b % 2 != 0 ? b : a; });

TEST(every_rank_gets_all_groups) {
  enum { GROUPS = 300 };
  EACH_PART(own, sizeof(int64_t)) {
    int16_t *keys = HOST(int16_t, own.length), met[GROUPS];
    int32_t *values = HOST(int32_t, own.length);
    int64_t sums[GROUPS] = {0}, latest[GROUPS];
    bool is_met[GROUPS] = {0};
    for (size_t i = 0; i < own.length; is_met[keys[i++]] = true) {
      keys[i] = (int16_t)random_below(GROUPS);
      sums[keys[i]] += values[i] = (int32_t)random_bits();
      if (!is_met[keys[i]] || values[i] % 2 != 0) latest[keys[i]] = values[i];
    }
    size_t count = 0;
    for (int key = 0; key < GROUPS; key++)
      if (is_met[key]) met[count] = (int16_t)key, sums[count] = sums[key], latest[count++] = latest[key];
    const impel_range labels = placed_part(impel_type_of(int16_t), keys, own);
    const impel_range data = placed_part(impel_type_of(int32_t), values, own);
    for (int ordered = 0; ordered < 2; ordered++) {
      impel_range groups, totals;
      OK(impel_mpi_reduce_by_unsorted_key(&groups, &totals, labels, data, WORLD,
                                          .op = ordered ? latest_odd : impel_plus));
      EXPECT(impel_length(owned(groups)) == count && impel_length(owned(totals)) == count);
      EXPECT_ELEMENTS(groups, met, count);
      EXPECT_ELEMENTS(totals, ordered ? latest : sums, count);
    }
  }
  impel_range groups = {0}, totals = {0};
  REFUSED(
      impel_mpi_reduce_by_unsorted_key(&groups, &totals, impel_iota(3), impel_iota(rank == ranks - 1 ? 2 : 3), WORLD),
      BOUNDS, "2");
  EXPECT(impel_length(groups) == 0 && impel_length(totals) == 0);
}

TEST(top_k_is_the_start_of_a_descending_sort) {
  EACH_KIT(k) EACH_PART(own, k->size) {
    const void *whole = random_elements(k, own.length);
    const size_t wanted = random_below(1 + (own.length >> random_below(2) * 5));
    const impel_range out = placed(k->type, NULL, wanted);
    OK(impel_mpi_top_k(out, placed_part(k->type, whole, own), WORLD, .less = k->by_key));
    EXPECT_ELEMENTS(out, sorted_by_key(k, whole, own.length, true), wanted);
  }
}

// The ranks' new arrays together are `expected`. Returns this rank's length.
static size_t expect_whole(impel_range array, const void *expected, size_t length) {
  const part own = part_of(owned(array));
  EXPECT_EQ(own.length, length);
  EXPECT(impel_place_of(array).kind == place.kind);
  EXPECT_ELEMENTS(array, (const char *)expected + own.begin * impel_type_size(impel_element_type(array)),
                  own.end - own.begin);
  return own.end - own.begin;
}

static void expect_sorted(impel_range array, const void *expected, size_t length) {
  const size_t held = expect_whole(array, expected, length);
  EXPECT(10 * held * (size_t)ranks <= 11 * length || held <= (length + (size_t)ranks - 1) / (size_t)ranks);
}

TEST(rebalance_keeps_the_order) {
  EACH_KIT(k) EACH_PART(own, k->size) {
    const void *whole = random_elements(k, own.length);
    impel_range even;
    OK(impel_mpi_rebalance(&even, placed_part(k->type, whole, own), WORLD));
    EXPECT_EQ(expect_whole(even, whole, own.length), own.length / ranks + ((size_t)rank < own.length % ranks));
  }
}

TEST(sort_is_stable_and_balanced) {
  EACH_KIT(k) EACH_PART(own, k->size) {
    // From 256 keys down to a single one.
    const void *whole = random_runs(k, own.length, (size_t)1 << random_below(4) * 8);
    const bool descending = random_below(2);
    impel_range sorted;
    OK(impel_mpi_sort(&sorted, placed_part(k->type, whole, own), WORLD, .less = k->by_key, .descending = descending));
    expect_sorted(sorted, sorted_by_key(k, whole, own.length, descending), own.length);
  }
}

static int compare_floats(const void *first, const void *second) {
  const float a = *(const float *)first, b = *(const float *)second;
  return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

TEST(sort_puts_nans_last) {
  const part own = part_in(UNEVEN, long_length(sizeof(float)));
  float *whole = HOST(float, own.length);
  for (size_t i = 0; i < own.length; i++) whole[i] = random_below(3) ? (float)(int32_t)random_bits() : NAN;
  impel_range sorted;
  OK(impel_mpi_sort(&sorted, placed_part(impel_type_of(float), whole, own), WORLD));
  qsort(whole, own.length, sizeof *whole, compare_floats);
  expect_sorted(sorted, whole, own.length);
}

// Unless equal keys are shared out, one rank would get everything first, and need room for it.
static size_t largest_block;
static void *allocate_watched(size_t bytes, void *context IMPEL_UNUSED) {
  if (bytes > largest_block) largest_block = bytes;
  return aligned_alloc(64, (bytes + 63) / 64 * 64);
}
static void release_watched(void *memory, size_t bytes IMPEL_UNUSED, void *context IMPEL_UNUSED) { free(memory); }

TEST(sort_cuts_one_key_evenly) {
  const part own = part_in(EVEN, 400000);
  const impel_range positions = impel_slice(impel_iota(own.length), own.begin, own.end);
  impel_range sorted;
  OK(impel_set_allocator(impel_host(), &(impel_allocator){allocate_watched, release_watched, NULL}));
  OK(impel_mpi_sort(&sorted, impel_zip(entry, impel_constant(7, own.end - own.begin), positions), WORLD,
                    .less = entry_by_key));
  OK(impel_set_allocator(impel_host(), NULL));
  const part after = part_of(owned(sorted));
  const entry *entries = fetched(sorted);
  for (size_t i = after.begin; i < after.end; i++) EXPECT_EQ(entries[i - after.begin].position, i);
  EXPECT(largest_block < own.length * sizeof(entry) / (size_t)ranks * 3 / 2);
}

IMPEL_STRUCT(slab, {
  int32_t key;
  uint8_t filling[200000];
});

TEST(sort_balances_elements_too_large_to_sample) {
  enum { LENGTH = 61 };
  slab *whole = HOST(slab, LENGTH), *expected = HOST(slab, LENGTH);
  for (int i = 0; i < LENGTH; i++) {
    whole[i].key = i * 17 % LENGTH;
    memset(whole[i].filling, i, sizeof whole[i].filling);
    expected[whole[i].key] = whole[i];
  }
  const part own = part_in(UNEVEN, LENGTH);
  const impel_place under_test = place;
  impel_range sorted;
  OK(impel_mpi_sort(&sorted, impel_wrap(slab, whole + own.begin, own.end - own.begin), WORLD, .on = under_test));
  expect_sorted(sorted, expected, LENGTH);
}

TEST(ranks_may_work_in_different_places) {
  const impel_place own_place = rank % 2 ? impel_host() : place;
  const part own = part_in(EVEN, 5000);
  const impel_range backwards = impel_slice(impel_reversed(impel_iota(own.length)), own.begin, own.end);
  impel_range sorted;
  OK(impel_mpi_sort(&sorted, backwards, WORLD, .on = own_place));
  const part after = part_of(owned(sorted));
  EXPECT(impel_place_of(sorted).kind == own_place.kind);
  EXPECT_ELEMENTS(sorted, fetched(impel_slice(impel_iota(own.length), after.begin, after.end)), impel_length(sorted));
}

IMPEL_MAP(int, slowly, (int64_t value), {
  volatile int result = 0;
  for (int i = 0; i < 20000; i++) result = (int)value;
  return result;
});

TEST(queued_work_on_the_input_comes_first) {
  // Only the elements that leave the first rank are still being written.
  const size_t length = rank == 0 ? 200 * (size_t)ranks : 0, kept = rank == 0 ? 200 : 0;
  const impel_range in = owned(impel_clone(place, impel_cast(int, impel_iota(length))));
  const impel_range leaving = impel_slice(in, kept, length);
  impel_queue *queue;
  OK(impel_queue_create(&queue, place));
  OK(impel_transform(leaving, slowly, impel_sequence(-(int64_t)kept, -1, length - kept), .queue = queue));
  impel_range even;
  OK(impel_mpi_rebalance(&even, in, WORLD));
  EXPECT_LIST(int, impel_slice(owned(even), 199, 200), rank == 0 ? 199 : -(200 * rank + 199));
  REFUSED(impel_mpi_rebalance(&even, in, WORLD, .queue = queue), ARGUMENT, "`.queue`");
  REFUSED(impel_mpi_rebalance(&even, impel_take(in, LIST(size_t, 0)), WORLD), ARGUMENT, "impel_take");
  OK(impel_queue_free(queue));
}

TEST(communicators_stay_apart) {
  MPI_Comm half;
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  int members, own_number, stray = -1;
  MPI_Comm_size(half, &members);
  MPI_Comm_rank(half, &own_number);
  MPI_Request waiting;
  MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &waiting);

  impel_range even;
  OK(impel_mpi_rebalance(&even, impel_iota(own_number == 0 ? (size_t)members : 0), half));
  EXPECT_LIST(int64_t, owned(even), own_number);

  MPI_Send(&rank, 1, MPI_INT, own_number, 0, half);
  MPI_Wait(&waiting, MPI_STATUS_IGNORE);
  EXPECT_EQ(stray, rank);
  MPI_Comm_free(&half);
}
