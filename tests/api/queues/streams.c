// Queues on the application's streams, and graphs.
#include "application.h"
#include "support.h"

#include <pthread.h>
#include <unistd.h>

enum { N = 100000 };

// Calls the driver as an application does, with the primary context of device 0 current.
#define DECLARE_POINTER(symbol, parameters) cuda_result(*symbol) parameters; // NOLINT(bugprone-macro-parentheses)
static struct {
  EACH_DRIVER_FUNCTION(DECLARE_POINTER)
  EACH_APPLICATION_FUNCTION(DECLARE_POINTER)
} cuda;
#define CUDA(call) EXPECT_EQ(cuda.call, CUDA_SUCCESS)

static void start_application(void) {
  if (cuda.cuInit) return;
#define FIND_POINTER(symbol, parameters) *(void **)&cuda.symbol = driver_symbol(#symbol);
  EACH_DRIVER_FUNCTION(FIND_POINTER)
  EACH_APPLICATION_FUNCTION(FIND_POINTER)
  cuda_context context;
  CUDA(cuDevicePrimaryCtxRetain(&context, 0));
  CUDA(cuCtxPushCurrent_v2(context));
}

static cuda_stream new_stream(void) {
  start_application();
  cuda_stream stream;
  CUDA(cuStreamCreate(&stream, NON_BLOCKING_STREAM));
  return stream;
}

static impel_queue *wrapped(cuda_stream stream) {
  impel_queue *queue;
  OK(impel_queue_wrap(&queue, place, stream));
  return queue;
}

static impel_range pinned_number(int32_t **address) {
  const impel_range made = owned(impel_alloc(impel_pinned(), int32_t, 1));
  OK(impel_host_pointer(address, made));
  return made;
}

TEST(calls_take_their_place_among_the_applications_work) {
  const cuda_stream streams[] = {new_stream(), NULL, (cuda_stream)LEGACY_STREAM, (cuda_stream)PER_THREAD_STREAM,
                                 impel_queue_stream(test_queue(FIRST))};
  const impel_range numbers = ARRAY(int32_t, 100), total = ARRAY(int32_t, 1);
  int32_t *seen;
  pinned_number(&seen);
  for (int k = 0; k < 5; k++) {
    note_case("stream %d", k);
    impel_queue *queue = wrapped(streams[k]);
    *seen = 0;
    dawdle(queue);
    CUDA(cuMemsetD8Async(impel_address(numbers), 0, 100 * sizeof(int32_t), streams[k]));
    OK(impel_transform(numbers, plus(k + 1), numbers, .queue = queue));
    OK(impel_reduce(total, numbers, .queue = queue));
    CUDA(cuMemcpyAsync(seen, impel_address(total), sizeof *seen, streams[k]));
    if (k % 2) CUDA(cuStreamSynchronize(streams[k]));
    if (k % 2 == 0) OK(impel_queue_wait(queue));
    EXPECT_EQ(*seen, 100 * (k + 1));
    OK(impel_queue_free(queue));
  }
  CUDA(cuStreamDestroy_v2(streams[0]));
}

TEST(a_stream_may_go_before_its_queue) {
  cuda_stream stream = new_stream();
  impel_queue *queue = wrapped(stream);
  const impel_range number = LIST(int32_t, 1);
  dawdle(queue);
  OK(impel_transform(number, plus(1), number, .queue = queue));
  CUDA(cuStreamDestroy_v2(stream));
  EXPECT_EQ(first_number(number), 2);
  OK(impel_queue_free(queue));
}

TEST(a_stream_of_another_device_is_refused) {
  cuda_stream stream = new_stream();
  impel_queue *queue;
  if (impel_device_count() > 1)
    REFUSED(impel_queue_wrap(&queue, impel_device(1), stream), PLACE, "not belong to device 1");
  else
    REFUSED(impel_queue_wrap(&queue, impel_device(1), stream), NO_DEVICE, "no device 1");
  CUDA(cuStreamDestroy_v2(stream));
}

typedef struct errand {
  impel_queue *queue;
  impel_range from, to;
  impel_status status;
} errand;

static void *copy_and_wait(void *argument) {
  errand *own = argument;
  own->status = impel_copy(own->to, own->from, .queue = own->queue);
  if (own->status == IMPEL_OK) own->status = impel_queue_wait(own->queue);
  return NULL;
}

TEST(the_per_thread_stream_keeps_its_order_across_threads) {
  start_application();
  int32_t *seen;
  errand other = {wrapped((cuda_stream)PER_THREAD_STREAM), LIST(int32_t, 1), pinned_number(&seen), IMPEL_OK};
  dawdle(other.queue);
  OK(impel_transform(other.from, plus(1), other.from, .queue = other.queue));
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, copy_and_wait, &other) == 0 && pthread_join(thread, NULL) == 0);
  OK(other.status);
  EXPECT_EQ(*seen, 2);
  OK(impel_queue_free(other.queue));
}

static void begin_capture(impel_queue *queue) {
  start_application();
  CUDA(cuStreamBeginCapture_v2(impel_queue_stream(queue), GLOBAL_CAPTURE));
}

static cuda_graph end_capture(cuda_stream stream) {
  cuda_graph graph, instance;
  CUDA(cuStreamEndCapture(stream, &graph));
  CUDA(cuGraphInstantiateWithFlags(&instance, graph, 0));
  CUDA(cuGraphDestroy(graph));
  return instance;
}

static void replay(cuda_graph instance, impel_queue *queue) {
  CUDA(cuGraphLaunch(instance, impel_queue_stream(queue)));
  OK(impel_queue_wait(queue));
}

enum { IN, SHIFTED, KEPT, COUNT, SCANNED, TOTAL };

static void pipeline(impel_queue *queue, const impel_range *a) {
  OK(impel_transform(a[SHIFTED], plus(1), a[IN], .queue = queue));
  OK(impel_sort(a[SHIFTED], .queue = queue));
  OK(impel_copy_if(a[KEPT], a[COUNT], a[SHIFTED], multiple_of(3), .queue = queue));
  OK(impel_sort(impel_take(a[KEPT], a[COUNT]), .descending = true, .queue = queue));
  OK(impel_inclusive_scan(a[SCANNED], impel_take(a[KEPT], a[COUNT]), .queue = queue));
  OK(impel_reduce(a[TOTAL], a[SHIFTED], .queue = queue));
}

static void check_replay(cuda_graph instance, impel_queue *queue, const impel_range *a, size_t values) {
  enum { MOST_VALUES = 3000 };
  const size_t n = impel_length(a[IN]);
  int32_t *in = HOST(int32_t, n), *scanned = HOST(int32_t, n), *tally = HOST(int32_t, MOST_VALUES + 1), total = 0;
  for (size_t i = 0; i < n; i++) {
    in[i] = (int32_t)random_below(values);
    tally[in[i] + 1]++;
    total += in[i] + 1;
  }
  size_t count = 0;
  for (int32_t value = MOST_VALUES, running = 0; value > 0; value -= 3)
    for (int k = 0; k < tally[value]; k++) scanned[count++] = running += value;
  OK(impel_copy(a[IN], impel_wrap(int32_t, in, n)));
  replay(instance, queue);
  EXPECT_EQ(first_number(a[COUNT]), count);
  EXPECT_EQ(first_number(a[TOTAL]), total);
  EXPECT_ELEMENTS(a[SCANNED], scanned, count);
}

TEST(a_graph_replays_on_new_data_and_outlives_its_queue) {
  const size_t n = is_emulated() ? N / 5 : N * 5;
  const impel_range a[] = {ARRAY(int32_t, n), impel_alloc(place, int32_t, n),
                           ARRAY(int32_t, n), ARRAY(size_t, 1),
                           ARRAY(int32_t, n), ARRAY(int32_t, 1)};
  cuda_stream stream = new_stream();
  impel_queue *queue = wrapped(stream), *other = test_queue(FIRST);
  begin_capture(queue);
  pipeline(queue, a);
  cuda_graph instance = end_capture(stream);
  check_replay(instance, queue, a, 3000);
  check_replay(instance, queue, a, 2);

  // Nothing that the graph uses is handed out again.
  pipeline(queue, a);
  OK(impel_queue_free(queue));
  OK(impel_free(a[SHIFTED]));
  impel_release_scratch();
  impel_range bystanders[4];
  for (int k = 0; k < 4; k++) bystanders[k] = ROOM(int32_t, n - 64);
  check_replay(instance, other, a, 3);
  check_replay(instance, other, a, 100);
  for (int k = 0; k < 4; k++) EXPECT_UNTOUCHED(bystanders[k], 0);
  CUDA(cuGraphExecDestroy(instance));
  CUDA(cuStreamDestroy_v2(stream));
}

IMPEL_STRUCT(reference, { const int32_t *target; });
IMPEL_MAP(int32_t, look_up, (reference r), { return *r.target; });

TEST(a_replay_follows_pointers_to_younger_arrays_and_survives_a_null_one) {
  const impel_range references = ARRAY(reference, 1), found = ARRAY(int32_t, 1);
  cuda_stream stream = new_stream();
  impel_queue *queue = wrapped(stream);
  begin_capture(queue);
  OK(impel_transform(found, look_up, references, .queue = queue));
  cuda_graph instance = end_capture(stream);
  for (int32_t round = 0; round < 3; round++) {
    const reference next = {round == 1 ? NULL : impel_address(LIST(int32_t, round))};
    OK(impel_copy(references, impel_wrap(reference, &next, 1)));
    CUDA(cuGraphLaunch(instance, stream));
    if (round == 1) {
      REFUSED(impel_queue_wait(queue), ACCESS, "`look_up`", "is null");
    } else {
      OK(impel_queue_wait(queue));
      EXPECT_LIST(int32_t, found, round);
    }
  }
  CUDA(cuGraphExecDestroy(instance));
  OK(impel_queue_free(queue));
  CUDA(cuStreamDestroy_v2(stream));
}

static size_t lent_bytes;

static void *lend(size_t bytes, void *context) {
  (void)context;
  void *memory = NULL;
  if (cuda.cuMemAlloc_v2(&memory, bytes) == CUDA_SUCCESS) lent_bytes += bytes;
  return memory;
}

static void take_back(void *memory, size_t bytes, void *context) {
  (void)context;
  if (cuda.cuMemFree_v2(memory) == CUDA_SUCCESS) lent_bytes -= bytes;
}

// The driver tells of a graph's end when it gets round to it.
TEST(a_graph_gives_its_memory_back) {
  enum { MOST_TRIES = 5000, PAUSE_US = 1000 };
  start_application();
  impel_queue *queue = test_queue(FIRST);
  OK(impel_set_allocator(place, &(impel_allocator){lend, take_back, NULL}));
  const impel_range numbers = impel_alloc(place, int32_t, N);
  begin_capture(queue);
  OK(impel_rotate(numbers, 1, .queue = queue));
  cuda_graph instance = end_capture(impel_queue_stream(queue));
  OK(impel_set_allocator(place, NULL));
  OK(impel_free(numbers));
  replay(instance, queue);
  EXPECT(lent_bytes >= 2 * sizeof(int32_t) * N);
  CUDA(cuGraphExecDestroy(instance));
  for (int tries = 0; tries < MOST_TRIES && lent_bytes > 0; tries++) {
    usleep(PAUSE_US);
    impel_release_scratch();
  }
  EXPECT_EQ(lent_bytes, 0);
}

TEST(what_cannot_be_captured_leaves_the_capture_whole) {
  impel_queue *queue = test_queue(FIRST), *other = test_queue(SECOND);
  const impel_range numbers = LIST(int32_t, 1, 2, 3), offsets = LIST(int64_t, 0, 3), count = LIST(size_t, 2);
  const impel_range here = owned(impel_clone(impel_host(), numbers)), truth = LIST(bool, false);
  impel_event outside, inside;
  OK(impel_event_record(&outside, other));
  int32_t sum;

  begin_capture(queue);
  OK(impel_transform(numbers, plus(1), numbers, .queue = queue));
  REFUSED(impel_reduce(&sum, numbers, .queue = queue), ARGUMENT, "impel_reduce", "cannot be captured", "`&sum`");
  REFUSED(impel_copy(here, numbers, .queue = queue), ARGUMENT, "cannot be captured", "`here` is on the host");
  REFUSED(impel_sort(numbers, .segments = offsets, .queue = queue), ARGUMENT, "impel_sort", "cannot be captured");
  REFUSED(impel_any_of(truth, numbers, multiple_of(2), .queue = queue), ARGUMENT, "cannot be captured");
  REFUSED(impel_reverse(impel_take(numbers, count), .queue = queue), ARGUMENT, "cannot be captured", "impel_take");
  REFUSED(impel_sort(numbers, .check = IMPEL_CHECK_FULL, .queue = queue), ARGUMENT, "checks fully");
  REFUSED(impel_queue_wait(queue), ARGUMENT, "being captured");
  REFUSED(impel_queue_free(queue), ARGUMENT, "being captured");
  REFUSED(impel_queue_follow(queue, outside), ARGUMENT, "capture");
  OK(impel_event_record(&inside, queue));
  REFUSED(impel_event_wait(inside), ARGUMENT, "capture");
  OK(impel_transform(numbers, plus(10), numbers, .queue = queue));
  cuda_graph instance = end_capture(impel_queue_stream(queue));
  REFUSED(impel_queue_follow(other, inside), ARGUMENT, "capture");

  EXPECT_LIST(int32_t, numbers, 1, 2, 3);
  replay(instance, queue);
  EXPECT_LIST(int32_t, numbers, 12, 13, 14);
  CUDA(cuGraphExecDestroy(instance));
}

TEST(calls_without_the_queue_run_beside_a_capture) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range number = LIST(int32_t, 1);
  begin_capture(queue);
  OK(impel_transform(number, plus(1), number, .queue = queue));
  const impel_range fresh = impel_clone(place, impel_iota(3 * (size_t)N));
  EXPECT_EQ(first_number(impel_reversed(fresh)), 3 * N - 1);
  OK(impel_free(fresh));
  impel_release_scratch();
  cuda_graph instance = end_capture(impel_queue_stream(queue));
  replay(instance, queue);
  EXPECT_LIST(int32_t, number, 2);
  CUDA(cuGraphExecDestroy(instance));
}

TEST(events_fork_and_join_a_capture) {
  impel_queue *queue = test_queue(FIRST), *other = test_queue(SECOND);
  const impel_range left = LIST(int32_t, 1), right = LIST(int32_t, 2);
  impel_event forked, joined;
  begin_capture(queue);
  OK(impel_event_record(&forked, queue));
  OK(impel_queue_follow(other, forked));
  OK(impel_transform(left, plus(10), left, .queue = queue));
  OK(impel_transform(right, plus(100), right, .queue = other));
  OK(impel_event_record(&joined, other));
  OK(impel_queue_follow(queue, joined));
  OK(impel_transform(left, plus_entry(right, 0), left, .queue = queue));
  cuda_graph instance = end_capture(impel_queue_stream(queue));
  replay(instance, queue);
  EXPECT_LIST(int32_t, left, 113);
  CUDA(cuGraphExecDestroy(instance));
}

IMPEL_LESS_WITH(by_entry, (impel_span table;), (int32_t a, int32_t b),
                { return impel_at(int32_t, env.table, a) < impel_at(int32_t, env.table, b); });

TEST(a_sort_that_faults_in_a_replay_changes_nothing) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 7, 5, 6), indices = LIST(int32_t, 0, 1, 3);
  for (int by_order = 0; by_order < 2; by_order++) {
    begin_capture(queue);
    OK(by_order ? impel_sort(indices, .less = impel_bind(by_entry, impel_span_of(numbers)), .queue = queue)
                : impel_sort(impel_permute(numbers, indices), .queue = queue));
    cuda_graph instance = end_capture(impel_queue_stream(queue));
    OK(impel_copy(numbers, LIST(int32_t, 7, 5, 6)));
    OK(impel_set(indices, 2, 3));
    CUDA(cuGraphLaunch(instance, impel_queue_stream(queue)));
    REFUSED(impel_queue_wait(queue), BOUNDS, "the queued impel_sort");
    EXPECT_LIST(int32_t, numbers, 7, 5, 6);
    EXPECT_LIST(int32_t, indices, 0, 1, 3);
    OK(impel_set(indices, 2, 2));
    replay(instance, queue);
    if (by_order)
      EXPECT_LIST(int32_t, indices, 1, 2, 0);
    else
      EXPECT_LIST(int32_t, numbers, 5, 6, 7);
    CUDA(cuGraphExecDestroy(instance));
  }
}

TEST(a_sort_on_a_queue_heeds_only_its_own_faults) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range numbers = LIST(int32_t, 7, 5, 6);
  const impel_range bad[] = {LIST(int32_t, 2, 1, 3), LIST(int32_t, 2, 3, 1)}, good = LIST(int32_t, 0, 1, 2);
  const impel_function order = impel_bind(by_entry, impel_span_of(numbers));
  OK(impel_sort(bad[0], .less = order, .queue = queue));
  OK(impel_sort(good, .less = order, .queue = queue));
  OK(impel_sort(bad[1], .less = order, .queue = queue));
  REFUSED(impel_queue_wait(queue), BOUNDS, "the queued impel_sort");
  EXPECT_LIST(int32_t, bad[0], 2, 1, 3);
  EXPECT_LIST(int32_t, good, 1, 2, 0);
  EXPECT_LIST(int32_t, bad[1], 2, 3, 1);
}

IMPEL_SHARED(static int32_t depth_of(int32_t n) { return n < 2 ? n : 1 + depth_of(n - 1) + depth_of(n - 2) / 1000; });
IMPEL_MAP(int32_t, recursed, (int32_t n), { return depth_of(n); });

TEST(a_recursive_function_is_captured_at_its_first_use) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range depths = LIST(int32_t, 1, 12);
  begin_capture(queue);
  OK(impel_transform(depths, recursed, depths, .queue = queue));
  cuda_graph instance = end_capture(impel_queue_stream(queue));
  replay(instance, queue);
  EXPECT_LIST(int32_t, depths, 1, 12);
  CUDA(cuGraphExecDestroy(instance));
}

TEST(a_fault_in_a_replay_names_the_captured_call) {
  impel_queue *queue = test_queue(FIRST);
  const impel_range table = LIST(int32_t, 50, 60), index = LIST(int32_t, 2), out = ROOM(int32_t, 1);
  begin_capture(queue);
  OK(impel_transform(out, plus_entry(table, 1), index, .queue = queue));
  cuda_graph instance = end_capture(impel_queue_stream(queue));
  CUDA(cuGraphLaunch(instance, impel_queue_stream(queue)));
  REFUSED(impel_queue_wait(queue), BOUNDS, "the queued impel_transform at " __FILE__, "index 2 of a span of length 2");
  OK(impel_set(index, 0, 1));
  replay(instance, queue);
  EXPECT_LIST(int32_t, out, 61);

  OK(impel_set(index, 0, 7));
  CUDA(cuGraphLaunch(instance, impel_queue_stream(queue)));
  CUDA(cuGraphExecDestroy(instance));
  impel_release_scratch();
  REFUSED(impel_queue_wait(queue), BOUNDS, "index 7");
}
