// Counts and results that pass from call to call.
#include "support.h"

static void run_without_waiting(impel_queue *queue, void (*calls)(impel_queue *, const impel_range *),
                                const impel_range *arrays) {
  calls(queue, arrays); // loading kernels may wait for the device
  OK(impel_queue_wait(queue));
  const gate closed = close_gate(queue);
  calls(queue, arrays);
  OPEN_GATE(closed);
}

enum { NUMBERS, THREES, SEVENS, THREE_COUNT, SEVEN_COUNT, TOTAL };

static void filter_twice(impel_queue *queue, const impel_range *a) {
  OK(impel_copy(a[NUMBERS], impel_iota(1000), .queue = queue));
  OK(impel_copy_if(a[THREES], a[THREE_COUNT], a[NUMBERS], multiple_of(3), .queue = queue));
  OK(impel_copy_if(a[SEVENS], a[SEVEN_COUNT], impel_take(a[THREES], a[THREE_COUNT]), multiple_of(7), .queue = queue));
  OK(impel_reduce(a[TOTAL], impel_take(a[SEVENS], a[SEVEN_COUNT]), .queue = queue));
}

TEST(result_read_back_on_the_wrong_stream) {
  const impel_range a[] = {ROOM(int32_t, 1000), ROOM(int32_t, 1000), ROOM(int32_t, 1000),
                           ROOM(size_t, 1),     ROOM(size_t, 1),     ROOM(int32_t, 1)};
  impel_queue *queue = test_queue(FIRST);
  dawdle(queue);
  filter_twice(queue, a);
  EXPECT_EQ(first_number(a[THREE_COUNT]), 334);
  EXPECT_EQ(first_number(a[SEVEN_COUNT]), 48);
  EXPECT_EQ(first_number(a[TOTAL]), 23688);
  EXPECT_UNTOUCHED(a[SEVENS], 48);
  run_without_waiting(queue, filter_twice, a);

  filter_twice(NULL, a);
  EXPECT_EQ(first_number(a[TOTAL]), 23688);
}

enum { IN, COUNT, MAPPED, SCANNED, SORTED, SUM, KEPT, KEPT_COUNT };

static void work_on_taken(impel_queue *queue, const impel_range *a) {
  const impel_range in = impel_take(a[IN], a[COUNT]);
  OK(impel_reduce(a[SUM], in, .queue = queue));
  OK(impel_transform(a[MAPPED], plus_entry(a[SUM], 0), in, .queue = queue));
  OK(impel_inclusive_scan(a[SCANNED], in, .queue = queue));
  OK(impel_copy(a[SORTED], in, .queue = queue));
  OK(impel_sort(impel_take(a[SORTED], a[COUNT]), .queue = queue));
  OK(impel_copy(a[KEPT], in, .queue = queue));
  OK(impel_copy(a[KEPT_COUNT], a[COUNT], .queue = queue));
  OK(impel_copy_if(a[KEPT], a[KEPT_COUNT], impel_take(a[KEPT], a[KEPT_COUNT]), multiple_of(2), .queue = queue));
}

static int by_value(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

static void expect_worked(const impel_range *a, const int32_t *in, size_t n) {
  int32_t *mapped = HOST(int32_t, n), *scanned = HOST(int32_t, n), *sorted = HOST(int32_t, n), *kept = HOST(int32_t, n);
  int32_t sum = 0;
  size_t kept_count = 0;
  for (size_t i = 0; i < n; i++) {
    scanned[i] = sum += sorted[i] = in[i];
    if (in[i] % 2 == 0) kept[kept_count++] = in[i];
  }
  for (size_t i = 0; i < n; i++) mapped[i] = in[i] + sum;
  qsort(sorted, n, sizeof *sorted, by_value);
  EXPECT_EQ(first_number(a[SUM]), sum);
  EXPECT_EQ(first_number(a[KEPT_COUNT]), kept_count);
  EXPECT_ELEMENTS(a[MAPPED], mapped, n);
  EXPECT_ELEMENTS(a[SCANNED], scanned, n);
  EXPECT_ELEMENTS(a[SORTED], sorted, n);
  EXPECT_ELEMENTS(a[KEPT], kept, kept_count);
  for (int k = MAPPED; k <= SORTED; k++) EXPECT_UNTOUCHED(a[k], n);
}

TEST(a_count_cuts_the_input_of_later_calls) {
  impel_queue *queue = test_queue(FIRST);
  const size_t most = long_length(sizeof(int32_t));
  const size_t counts[] = {random_below(most), 0, 1, 2, 4096, random_below(most / 8), most - 1, most, SIZE_MAX};
  for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
    note_case("%zu of %zu", counts[k], most);
    int32_t *in = HOST(int32_t, most);
    for (size_t i = 0; i < most; i++) in[i] = (int32_t)random_below(1000);
    const impel_range a[] = {PUT(int32_t, in, most), LIST(size_t, counts[k]), ROOM(int32_t, most), ROOM(int32_t, most),
                             ROOM(int32_t, most),    ROOM(int32_t, 1),        ROOM(int32_t, most), ROOM(size_t, 1)};
    if (k == 0)
      run_without_waiting(queue, work_on_taken, a);
    else
      work_on_taken(k == 5 ? NULL : queue, a);
    expect_worked(a, in, counts[k] < most ? counts[k] : most);
    end_case();
  }
}

TEST(a_count_and_a_variable_in_one_call) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 2, 3, 4, 6, 8), count = LIST(size_t, 0), out = ROOM(int32_t, 5);
  for (size_t n = 0; n < 5; n += 3) {
    dawdle(queue);
    OK(impel_copy(count, LIST(size_t, n), .queue = queue));
    size_t kept = 77;
    int32_t sum = 77;
    OK(impel_copy_if(out, &kept, impel_take(numbers, count), multiple_of(2), .queue = queue));
    OK(impel_reduce(&sum, impel_take(numbers, count), .queue = queue));
    EXPECT_EQ(kept, n ? 2 : 0);
    EXPECT_EQ(sum, n ? 9 : 0);
  }
  int32_t *here = HOST(int32_t, 5);
  OK(impel_copy(impel_wrap(int32_t, here, 5), impel_take(numbers, count), .queue = queue));
  OK(impel_queue_wait(queue));
  EXPECT(here[2] == 4 && here[3] == 0);
}

TEST(any_algorithm_takes_a_count_by_waiting_for_it) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 1, 2, 3, 4, 5), count = LIST(size_t, 0);
  dawdle(queue);
  OK(impel_copy(count, LIST(size_t, 3), .queue = queue));
  OK(impel_rotate(impel_take(numbers, count), 1, .queue = queue));
  EXPECT_LIST(int32_t, numbers, 2, 3, 1, 4, 5);

  dawdle(queue);
  OK(impel_copy(count, LIST(size_t, 2), .queue = queue));
  const impel_range here = owned(impel_clone(impel_host(), impel_take(numbers, count)));
  EXPECT_EQ(impel_length(here), 2);
  EXPECT_LIST(int32_t, here, 2, 3);
}

enum { KEYS, VALUES, OUT, ANSWERS, WIDE };
static impel_range answer(const impel_range *a, size_t k) { return impel_slice(a[ANSWERS], k, k + 1); }

IMPEL_OP(int32_t, add_up, (int32_t a, int32_t b), { return a + b; });

static void answer_on_the_place(impel_queue *queue, const impel_range *a) {
  OK(impel_count_if(answer(a, 0), a[KEYS], multiple_of(2), .queue = queue));
  OK(impel_find_if(answer(a, 1), a[KEYS], multiple_of(3), .queue = queue));
  OK(impel_max_element(answer(a, 2), a[KEYS], .queue = queue));
  OK(impel_reduce_by_key(a[OUT], a[VALUES], answer(a, 3), a[KEYS], a[KEYS], .queue = queue));
  OK(impel_set_union(a[OUT], answer(a, 4), a[KEYS], a[KEYS], .queue = queue));
  OK(impel_copy_if(a[OUT], answer(a, 5), impel_slice(a[KEYS], 0, 0), multiple_of(2), .queue = queue));
  OK(impel_reduce(a[WIDE], a[KEYS], .op = add_up, .queue = queue));
}

TEST(counts_positions_and_results_stay_on_the_place) {
  const impel_range a[] = {LIST(int32_t, 2, 2, 3, 8, 8), ROOM(int32_t, 5), ROOM(int32_t, 10), ROOM(size_t, 6),
                           ROOM(double, 1)};
  run_without_waiting(test_queue(FIRST), answer_on_the_place, a);
  EXPECT_LIST(size_t, a[ANSWERS], 4, 2, 3, 3, 5, 0);
  EXPECT_LIST(double, a[WIDE], 23);

  const impel_range truth = LIST(bool, false);
  OK(impel_any_of(truth, a[KEYS], multiple_of(3), .queue = test_queue(FIRST)));
  EXPECT_LIST(bool, truth, true);
  OK(impel_find_if((size_t *)impel_address(a[ANSWERS]), a[KEYS], multiple_of(3)));
  EXPECT_LIST(size_t, a[ANSWERS], 2, 2);
}

TEST(mistakes_with_counts_are_refused_at_once) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 1, 2, 3), count = LIST(size_t, 2), other = LIST(size_t, 2);
  const impel_range taken = impel_take(numbers, count), total = ROOM(int32_t, 1);
  REFUSED(impel_copy_if(numbers, total, numbers, multiple_of(2), .queue = queue), TYPE, "`total`", "size_t");
  REFUSED(impel_validate(impel_take(numbers, numbers)), TYPE, "size_t");
  REFUSED(impel_validate(impel_slice(taken, 0, 1)), ARGUMENT, "impel_take");
  REFUSED(impel_validate(impel_map(plus(1), taken)), ARGUMENT, "impel_take");
  REFUSED(impel_transform(numbers, impel_plus, taken, numbers, .queue = queue), BOUNDS, "`taken`", "every input");
  REFUSED(impel_sort(taken, .values = impel_take(ROOM(int32_t, 3), other), .queue = queue), BOUNDS, "different counts");
  REFUSED(impel_reduce(total, taken, .op = add_up, .queue = queue), ARGUMENT, "may be empty", ".init");
  REFUSED(impel_fill(impel_take(count, count), 1, .queue = queue), OVERLAP, "holds the count");

  const impel_range gone = impel_alloc(place, size_t, 1), stale = impel_take(numbers, gone);
  OK(impel_free(gone));
  REFUSED(impel_sort(stale, .queue = queue), FREED, "the count of `stale`");
  REFUSED(impel_count(gone, numbers, 1, .queue = queue), FREED, "`gone`", "freed at");
  REFUSED(impel_count((size_t *)NULL, numbers, 1, .queue = queue), ARGUMENT, "null pointer");
  OK(impel_queue_wait(queue));
}
