// Errors that come at once, and those that come from a wait.
#include "support.h"

#include <stdatomic.h>

static const char *site_of(int line) {
  static char site[200];
  snprintf(site, sizeof site, "%s:%d", __FILE__, line);
  return site;
}

TEST(argument_errors_come_at_once) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 1, 2, 3), two = ROOM(int32_t, 2);
  const gate closed = close_gate(queue);
  REFUSED(impel_transform(two, plus(1), numbers, .queue = queue), BOUNDS, "needs 3, has 2");
  REFUSED(impel_transform(impel_slice(numbers, 1, 3), plus(1), impel_slice(numbers, 0, 2), .queue = queue), OVERLAP,
          "shares");
  OPEN_GATE(closed);
}

TEST(a_queue_on_another_place_is_refused) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "it needs a device");
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 3, 1, 2);
  REFUSED(impel_sort(numbers, .queue = test_queue(ON_THE_HOST)), PLACE, "`numbers` is on device 0", "runs on the host");
  REFUSED(impel_sort(numbers, .queue = queue, .on = impel_host()), PLACE, "`.on` is the host");
}

TEST(a_queue_that_is_not_one_is_refused) {
  impel_queue *queue;
  REFUSED(impel_queue_create(NULL, place), ARGUMENT, "null");
  REFUSED(impel_queue_create(&queue, impel_device(99)), NO_DEVICE, "");
  EXPECT(queue == NULL);
  REFUSED(impel_queue_wrap(&queue, impel_host(), NULL), PLACE, "impel_queue_create");
  OK(impel_queue_create(&queue, place));
  OK(impel_queue_free(queue));
  REFUSED(impel_sort(LIST(int32_t, 2, 1), .queue = queue), FREED, "the queue was freed");
  REFUSED(impel_queue_wait(queue), FREED, "the queue was freed");
  REFUSED(impel_queue_free(queue), FREED, "the queue was freed");
}

TEST(a_fault_comes_from_the_wait_and_names_its_call) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range table = LIST(int32_t, 50, 60, 70, 80), out = ROOM(int32_t, 4);
  const impel_range good = LIST(int32_t, 3, 0, 1, 1), bad = LIST(int32_t, 3, 0, 4, 1);
  for (int round = 0; round < 2; round++) {
    OK(impel_gather(out, table, good, .queue = queue));
    OK(impel_transform(out, plus_entry(table, 1), good, .queue = queue));
    const int line = __LINE__ + 1;
    OK(impel_gather(out, table, bad, .queue = queue));
    OK(impel_transform(out, plus_entry(table, 9), good, .queue = queue));
    REFUSED(impel_queue_wait(queue), BOUNDS, "impel_queue_wait", "impel_gather", site_of(line), "`bad`", "[2] is 4");
    OK(impel_queue_wait(queue));
  }
  const int line = __LINE__ + 1;
  OK(impel_transform(out, plus_entry(table, 1), bad, .queue = queue));
  REFUSED(impel_queue_wait(queue), BOUNDS, site_of(line), "`add_entry`", "index 4 of a span of length 4");
  OK(impel_gather(out, table, good, .queue = queue));
  OK(impel_queue_wait(queue));
  EXPECT_LIST(int32_t, out, 80, 50, 60, 60);
}

TEST(whatever_waits_hears_of_a_fault) {
  impel_queue *queue = test_queue(FIRST), *other = test_queue(SECOND);
  const impel_range table = LIST(int32_t, 1), out = ROOM(int32_t, 1), unrelated = LIST(int32_t, 5);
  const impel_range doomed = impel_clone(place, table);
  OK(impel_gather(out, table, doomed, .queue = queue));
  impel_event event;
  OK(impel_event_record(&event, queue));
  OK(impel_free(doomed));
  int32_t number;
  REFUSED(impel_event_wait(event), BOUNDS, "the queued impel_gather");
  REFUSED(impel_get(&number, out, 0), BOUNDS, "impel_get", "the queued impel_gather");
  REFUSED(impel_reduce(&number, unrelated, .queue = queue), BOUNDS, "the queued impel_gather");
  OK(impel_get(&number, unrelated, 0));
  OK(impel_copy(unrelated, out, .queue = other));
  REFUSED(impel_queue_wait(other), BOUNDS, "the queued impel_gather");
  REFUSED(impel_queue_wait(queue), BOUNDS, "the queued impel_gather");
  OK(impel_get(&number, out, 0));

  OK(impel_queue_create(&other, place));
  OK(impel_gather(out, table, table, .queue = other));
  REFUSED(impel_queue_free(other), BOUNDS, "impel_queue_free", "the queued impel_gather");
  REFUSED(impel_queue_wait(other), FREED, "the queue was freed");
}

TEST(a_short_output_shows_in_the_wait) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 2, 4, 5, 6), room = ROOM(int32_t, 2), count = ROOM(size_t, 1);
  OK(impel_copy_if(room, count, numbers, multiple_of(2), .queue = queue));
  REFUSED(impel_queue_wait(queue), BOUNDS, "impel_copy_if", "`room`", "needs 3, has 2");
  EXPECT_LIST(size_t, count, 3);
  OK(impel_copy_if(room, count, impel_slice(numbers, 1, 4), multiple_of(2), .queue = queue));
  OK(impel_queue_wait(queue));
  EXPECT_LIST(int32_t, room, 4, 6);
  REFUSED(impel_copy_if(room, count, numbers, multiple_of(2)), BOUNDS, "needs 3, has 2");
  EXPECT_LIST(size_t, count, 3);
}

TEST(full_checking_waits_and_reports_at_once) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 1, 2, 3), out = ROOM(int32_t, 6);
  dawdle(queue);
  OK(impel_copy(impel_slice(numbers, 0, 1), LIST(int32_t, 9), .queue = queue));
  REFUSED(impel_merge(out, numbers, numbers, .queue = queue, .check = IMPEL_CHECK_FULL), UNSORTED, "`numbers`");
}

// An allocator with a single block.
typedef struct shelf {
  char *large;
  size_t large_bytes;
  atomic_bool is_lent, is_empty;
} shelf;

static void *lend(size_t bytes, void *context) {
  shelf *own = context;
  return !own->is_empty && bytes <= own->large_bytes && !atomic_exchange(&own->is_lent, true) ? own->large : NULL;
}

static void take_back(void *memory, size_t bytes, void *context) {
  (void)memory;
  (void)bytes;
  ((shelf *)context)->is_lent = false;
}

TEST(scratch_that_is_short_is_waited_for_or_refused) {
  enum { N = 1000 };
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = ARRAY(int32_t, N), half = impel_slice(numbers, 0, N / 2);
  static shelf stock;
  stock = (shelf){.large = impel_address(ARRAY(int32_t, N)), .large_bytes = N * sizeof(int32_t)};
  OK(impel_copy(numbers, impel_iota(N)));
  dawdle(queue);
  OK(impel_set_allocator(place, &(impel_allocator){lend, take_back, &stock}));
  const impel_status statuses[] = {impel_rotate(half, 0, .queue = queue), impel_rotate(numbers, 1, .queue = queue),
                                   impel_rotate(numbers, 1, .queue = queue), impel_queue_wait(queue)};
  stock.is_empty = true;
  const impel_status starved = impel_rotate(numbers, 1, .queue = queue);
  OK(impel_set_allocator(place, NULL));
  for (int k = 0; k < 4; k++) OK(statuses[k]);
  REFUSED(starved, MEMORY, "Your allocator");
  OK(impel_queue_wait(queue));
  EXPECT(!stock.is_lent);
  EXPECT_LIST(int32_t, numbers, 2, 3, 4);
}
