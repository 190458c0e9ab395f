// The calls that the manual says do not wait. The conformance suite checks their results on a queue.
#include "support.h"

enum { N = 100000 };

IMPEL_LESS(by_last_digit, (int32_t a, int32_t b), { return a % 10 < b % 10; });

static void move_elements(impel_queue *q, impel_range in, impel_range out, impel_range other, impel_range count) {
  OK(impel_fill(count, 0, .queue = q));
  OK(impel_fill(other, 1, .queue = q));
  OK(impel_copy_where(out, in, other, .queue = q));
  OK(impel_replace(out, 1, 2, .queue = q));
  OK(impel_replace_if(out, multiple_of(2), 3, .queue = q));
  OK(impel_adjacent_difference(out, out, .queue = q));
  OK(impel_gather(out, in, in, .queue = q));
  OK(impel_scatter(out, in, in, .queue = q));
  OK(impel_swap(out, other, .queue = q));
  OK(impel_reverse(out, .queue = q));
  OK(impel_rotate(out, 7, .queue = q));
  OK(impel_shuffle(out, in, 1, .queue = q));
}

static void fold_and_filter(impel_queue *q, impel_range in, impel_range out, impel_range other, impel_range count) {
  OK(impel_count(count, in, 5, .queue = q));
  OK(impel_min_element(count, in, .queue = q));
  OK(impel_find(count, in, 5, .queue = q));
  OK(impel_histogram(impel_slice(out, 0, 10), in, 0, 10, .queue = q));
  OK(impel_exclusive_scan(out, in, .keys = in, .queue = q));
  OK(impel_remove_if(out, count, in, multiple_of(2), .queue = q));
  OK(impel_remove(out, count, in, 5, .queue = q));
  OK(impel_unique(out, count, in, .queue = q));
  OK(impel_run_length_encode(out, other, count, in, .queue = q));
}

static void order(impel_queue *q, impel_range in, impel_range out, impel_range other, impel_range count) {
  const impel_range half = impel_slice(in, 0, N / 2);
  OK(impel_reduce_by_unsorted_key(out, other, count, in, in, .queue = q));
  OK(impel_sort(out, .values = other, .queue = q));
  OK(impel_sort(impel_reversed(out), .less = by_last_digit, .queue = q));
  OK(impel_argsort(out, in, .queue = q));
  OK(impel_merge(out, half, half, .queue = q));
  OK(impel_set_difference(out, count, in, half, .queue = q));
  OK(impel_lower_bound(out, half, in, .queue = q));
  OK(impel_binary_search(out, half, in, .queue = q));
}

static void run_behind_gate(void (*calls)(impel_queue *, impel_range, impel_range, impel_range, impel_range)) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range in = ARRAY(int32_t, N), out = ARRAY(int32_t, N), other = ARRAY(int32_t, N),
                    count = ARRAY(size_t, 1);
  OK(impel_copy(in, impel_iota(N)));
  OK(impel_copy(out, in));
  for (int round = 0; round < 2; round++) { // loading kernels may wait for the device
    const gate closed = round ? close_gate(queue) : (gate){0};
    calls(queue, in, out, other, count);
    OK(round ? open_gate(closed) : impel_queue_wait(queue));
  }
}

TEST(moving_elements) { run_behind_gate(move_elements); }
TEST(folding_and_filtering) { run_behind_gate(fold_and_filter); }
TEST(ordering) { run_behind_gate(order); }
