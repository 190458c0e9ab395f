// What waits for what.
#include "support.h"

enum { N = 1000, SUM = N * (N - 1) / 2 };

static impel_range counting(void) {
  const impel_range made = ARRAY(int32_t, N);
  OK(impel_copy(made, impel_iota(N)));
  return made;
}

static void add_slowly(impel_queue *queue, impel_range numbers, int32_t addend) {
  dawdle(queue);
  OK(impel_transform(numbers, plus(addend), numbers, .queue = queue));
}

static int32_t sum_of(impel_range numbers, impel_queue *queue) {
  int32_t sum = -1;
  OK(impel_reduce(&sum, numbers, .queue = queue));
  return sum;
}

// Loading a kernel may wait for the device, so a gate is closed only in the second round.
TEST(calls_return_before_their_work_and_keep_their_order) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting(), copy = ARRAY(int32_t, N);
  for (int round = 0; round < 2; round++) {
    const gate closed = round ? close_gate(queue) : (gate){0};
    for (int step = 1; step <= 100; step++) OK(impel_transform(numbers, plus(step), numbers, .queue = queue));
    OK(impel_copy(copy, numbers, .queue = queue));
    if (round) OPEN_GATE(closed);
  }
  EXPECT_EQ(sum_of(copy, NULL), SUM + 2 * 5050 * N);
}

// The CPU runs a loop on the caller's threads, so only a GPU can have it behind a gate.
TEST(a_loop_takes_its_turn_on_a_queue) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting();
  int32_t *x = impel_address(numbers), sum = 0;
  for (int round = 0; round < 2; round++) {
    const bool has_gate = round > 0 && impel_queue_stream(queue) != NULL;
    const gate closed = has_gate ? close_gate(queue) : (gate){0};
    OK(impel_transform(numbers, plus(1), numbers, .queue = queue));
    OK(impel_for(i, N, (x), (.queue = queue), { x[i] *= 2; }));
    if (has_gate) OPEN_GATE(closed);
  }
  add_slowly(queue, numbers, 1);
  OK(impel_for(i, N, (x), impel_sum_of(sum), (.queue = queue), { sum += x[i]; }));
  EXPECT_EQ(sum, 4 * SUM + 7 * N);
}

TEST(a_variable_has_its_result_when_the_call_returns) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting();
  add_slowly(queue, numbers, 1);
  EXPECT_EQ(sum_of(numbers, queue), SUM + N);
  add_slowly(queue, numbers, 2);
  size_t count = 0;
  OK(impel_copy_if(numbers, &count, numbers, multiple_of(1002), .queue = queue));
  EXPECT_EQ(count, 1);
}

TEST(a_call_without_a_queue_waits_for_its_arrays) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting(), copy = ARRAY(int32_t, N);
  add_slowly(queue, numbers, 1);
  EXPECT_EQ(first_number(numbers), 1);

  dawdle(queue);
  OK(impel_copy(copy, numbers, .queue = queue));
  OK(impel_transform(numbers, plus(5), numbers)); // it must not overtake the read
  EXPECT_EQ(first_number(copy), 1);

  add_slowly(queue, numbers, 1);
  OK(impel_transform(copy, plus_entry(numbers, 0), copy));
  EXPECT_EQ(first_number(copy), 8);
}

TEST(but_not_for_other_arrays_or_for_other_readers) {
  impel_queue *queue = test_queue(FIRST), *other = test_queue(SECOND);
  const impel_range numbers = counting(), halves = counting(), front = impel_slice(halves, 0, N / 2),
                    back = impel_slice(halves, N / 2, N);
  OK(impel_transform(front, plus(0), front));
  EXPECT_EQ(sum_of(numbers, other), sum_of(halves, NULL));
  const gate closed = close_gate(queue);
  OK(impel_transform(front, plus(1), impel_slice(numbers, 0, N / 2), .queue = queue));
  OK(impel_transform(back, plus(1), back, .queue = other));
  OK(impel_queue_wait(other));
  EXPECT_EQ(first_number(back), N / 2 + 1);
  EXPECT_EQ(sum_of(numbers, NULL), SUM);
  OPEN_GATE(closed);
  EXPECT_EQ(sum_of(halves, NULL), SUM + N);
}

TEST(a_queue_follows_another_that_uses_its_arrays) {
  impel_queue *queues[] = {test_queue(FIRST), test_queue(SECOND)};
  const impel_range numbers = counting(), total = ARRAY(int32_t, 1);
  OK(impel_transform(numbers, plus(0), numbers));
  const gate closed = close_gate(queues[0]);
  for (int step = 0; step < 41; step++) OK(impel_transform(numbers, plus(1), numbers, .queue = queues[step % 2]));
  OPEN_GATE(closed);
  add_slowly(queues[0], numbers, 1);
  OK(impel_reduce(total, numbers, .queue = queues[1]));
  OK(impel_queue_wait(queues[1]));
  EXPECT_EQ(first_number(total), SUM + 42 * N);
}

TEST(more_arrays_than_a_queue_keeps_apart) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting();
  dawdle(queue);
  for (size_t i = 0; i < 200; i++) {
    const impel_range one = impel_slice(numbers, 5 * i, 5 * i + 1);
    OK(impel_transform(one, plus(1), one, .queue = queue));
  }
  EXPECT_EQ(first_number(impel_slice(numbers, 995, N)), 996);
}

// On the emulator, a host queue's thread that waits for a gate would run it.
TEST(events_order_queues_and_the_host) {
  for (int follower = SECOND; follower <= ON_THE_HOST; follower++) {
    impel_queue *first = test_queue(FIRST), *second = test_queue(follower);
    const gate closed = close_gate(first);
    impel_event behind_gate, at_once;
    OK(impel_event_record(&at_once, second));
    OK(impel_event_record(&behind_gate, first));
    if (follower == SECOND || !is_emulated()) OK(impel_queue_follow(second, behind_gate));
    OK(impel_event_wait(at_once));
    OPEN_GATE(closed);

    const impel_range seen = owned(impel_alloc(place.kind == IMPEL_PLACE_HOST ? place : impel_pinned(), int32_t, 1));
    int32_t *number;
    OK(impel_host_pointer(&number, seen));
    for (int round = 1; round <= 4; round++) {
      impel_queue *writer = round % 2 ? first : second, *waiter = round % 2 ? second : first;
      *number = 0;
      add_slowly(writer, seen, round);
      impel_event written;
      OK(impel_event_record(&written, writer));
      if (round <= 2) OK(impel_queue_follow(waiter, written));
      OK(round <= 2 ? impel_queue_wait(waiter) : impel_event_wait(written));
      EXPECT_EQ(*number, round);
    }
  }
}

TEST(an_event_needs_no_freeing_and_outlives_its_queue) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting();
  impel_event oldest, event;
  add_slowly(queue, numbers, 1);
  OK(impel_event_record(&oldest, queue));
  for (int k = 0; k < 100; k++) OK(impel_event_record(&event, queue));
  OK(impel_event_wait(oldest));
  queue = test_queue(FIRST);
  OK(impel_event_wait(event));
  OK(impel_queue_follow(queue, event));
  OK(impel_event_wait((impel_event){0}));
  OK(impel_event_record(&event, NULL));
  OK(impel_queue_follow(NULL, event));
  OK(impel_queue_wait(NULL));
  EXPECT_EQ(first_number(numbers), 1);
}

TEST(freed_while_the_queue_still_reads_it) {
  impel_queue *first = test_queue(FIRST), *second = test_queue(SECOND);
  const size_t n = is_emulated() ? 40000 : 4000000;
  const impel_range total = ARRAY(int32_t, 1);
  for (int round = 0; round < 2; round++) {
    impel_range sevens = impel_alloc(place, int32_t, n);
    OK(impel_fill(sevens, 7));
    dawdle(first);
    OK(impel_reduce(total, sevens, .queue = first));
    OK(round ? impel_resize(&sevens, 1) : impel_free(sevens));
    const impel_range again = impel_alloc(place, int32_t, n);
    OK(impel_fill(again, 0, .queue = second));
    OK(impel_queue_wait(second));
    EXPECT_EQ(first_number(total), 7 * n);
    OK(impel_free(again));
    if (round) OK(impel_free(sevens));
  }
}

TEST(a_resize_keeps_what_the_queue_writes) {
  impel_queue *queue = test_queue(FIRST);
  impel_range numbers = impel_clone(place, counting());
  add_slowly(queue, numbers, 1);
  OK(impel_resize(&numbers, 4 * (size_t)N));
  EXPECT_EQ(sum_of(impel_slice(owned(numbers), 0, N), NULL), SUM + N);
}

TEST(the_host_gets_no_pointer_to_unfinished_work) {
  impel_queue *queue = test_queue(ON_THE_HOST);
  const impel_range numbers = owned(impel_clone(impel_host(), counting()));
  add_slowly(queue, numbers, 1);
  const int32_t *elements;
  OK(impel_host_pointer(&elements, numbers));
  EXPECT_EQ(elements[0], 1);

  int32_t on_the_stack[] = {1, 2};
  add_slowly(queue, impel_wrap(int32_t, on_the_stack, 2), 5);
  EXPECT_EQ(on_the_stack[1], 7);
}

TEST(copies_between_places_keep_their_turn) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting();
  int32_t *here = HOST(int32_t, N);
  add_slowly(queue, numbers, 1);
  OK(impel_copy(impel_wrap(int32_t, here, N), numbers, .queue = queue));
  if (place.kind == IMPEL_PLACE_HOST) OK(impel_queue_wait(queue));
  EXPECT_EQ(here[N - 1], N);
}

TEST(staged_and_pinned_transfers_keep_their_turn) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "it needs a device");
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = counting();
  int32_t *here = HOST(int32_t, N);
  add_slowly(queue, numbers, 2);
  OK(impel_transform(impel_wrap(int32_t, here, N), plus(1), numbers, .queue = queue, .on = place));
  EXPECT_EQ(here[0], 3);

  const impel_range pinned = owned(impel_alloc(impel_pinned(), int32_t, N));
  const gate closed = close_gate(queue);
  OK(impel_copy(pinned, numbers, .queue = queue));
  OK(impel_copy(impel_slice(numbers, 0, 1), impel_slice(pinned, 5, 6), .queue = queue));
  OPEN_GATE(closed);
  EXPECT_EQ(first_number(numbers), 7);
}
