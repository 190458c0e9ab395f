// What users see of shards and limits, and what they are refused.
#include "ways.h"

#include <math.h>
#include <stdatomic.h>

IMPEL_MAP_WITH(int32_t, look_up, (impel_span table;), (int64_t i), { return impel_at(int32_t, env.table, i); });
IMPEL_EFFECT_WITH(mark, (impel_writable_span marks;), (int32_t x), { impel_at(int32_t, env.marks, x) = 1; });
IMPEL_LESS(is_at_most, (int32_t a, int32_t b), { return a <= b; });
IMPEL_OP(int32_t, adds_square, (int32_t a, int32_t b), { return a + b * b; });

// 0 to 9, in shards of 3, 0, 6 and 1.
static impel_range ten_numbers(void) {
  enter_way(SHARDED);
  const impel_place devices[] = {nth_device(3), nth_device(0), nth_device(1), nth_device(2)};
  const impel_range numbers = owned(impel_alloc_shards(devices, int32_t, ((const size_t[]){3, 0, 6, 1}), 4));
  OK(impel_copy(numbers, impel_wrap(int32_t, ((const int32_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), 10)));
  return numbers;
}

static bool lies_on(impel_range range, impel_place expected) {
  return impel_place_of(range).kind == expected.kind && impel_place_of(range).device == expected.device;
}

TEST(each_shard_is_an_ordinary_range) {
  const impel_range numbers = ten_numbers(), third = impel_shard(numbers, 2);
  EXPECT(impel_shard_count(numbers) == 4 && lies_on(numbers, impel_sharded()) && !impel_address(numbers));
  EXPECT(impel_length(third) == 6 && lies_on(third, nth_device(1)) && impel_address(third));
  EXPECT(impel_length(impel_shard(numbers, 1)) == 0 && lies_on(impel_shard(numbers, 1), nth_device(0)));
  EXPECT_LIST(int32_t, third, 3, 4, 5, 6, 7, 8);
  EXPECT(impel_shard_count(third) == 1 && impel_address(impel_shard(third, 0)) == impel_address(third));
  REFUSED(impel_validate(impel_shard(numbers, 4)), BOUNDS, "shard 4 of a range that has 4");

  const impel_range odd = impel_shard(impel_stride(impel_reversed(numbers), 2), 2);
  EXPECT_EQ(impel_length(odd), 3);
  EXPECT_LIST(int32_t, odd, 7, 5, 3);

  const impel_range twin = owned(impel_alloc_like(numbers, 10));
  OK(impel_copy(twin, numbers));
  EXPECT(impel_length(impel_shard(twin, 2)) == 6 && lies_on(impel_shard(twin, 2), nth_device(1)));
  size_t position;
  OK(impel_max_element(&position, impel_shard(impel_map(impel_plus, numbers, twin), 2)));
  EXPECT_EQ(position, 5);

  int32_t element;
  OK(impel_set(numbers, 9, 90));
  OK(impel_get(&element, impel_reversed(numbers), 0));
  EXPECT_EQ(element, 90);
  OK(impel_reduce(impel_slice(twin, 4, 5), numbers));
  EXPECT_LIST(int32_t, impel_shard(twin, 2), 3, 126, 5);
  OK(impel_free(numbers));
  REFUSED(impel_validate(third), FREED, "freed at", "rules.c");
  REFUSED(impel_validate(impel_shard(numbers, 2)), FREED, "freed at");
}

TEST(the_sharded_place_shares_evenly) {
  enter_way(SHARDED);
  const size_t devices = (size_t)impel_device_count();
  const impel_range numbers = owned(impel_clone(impel_sharded(), impel_sequence(1, 1, 50)));
  EXPECT_EQ(impel_shard_count(numbers), devices);
  for (size_t i = 0; i < devices; i++)
    EXPECT(lies_on(impel_shard(numbers, i), nth_device(i)) &&
           impel_length(impel_shard(numbers, i)) - 50 / devices <= 1);
  int64_t total;
  OK(impel_reduce(&total, numbers));
  EXPECT_EQ(total, 1275);
  char printed[64] = "";
  FILE *file = fmemopen(printed, sizeof printed, "w");
  OK(impel_print(file, impel_slice(numbers, 11, 15)));
  fclose(file);
  EXPECT(strcmp(printed, "[12, 13, 14, 15]\n") == 0);
}

IMPEL_EFFECT_WITH(meet, (int32_t * arrived;), (int32_t x), {
  if (x % 6 != 3 && x != 0) return;
  impel_atomic_add(env.arrived, 1);
  while (impel_atomic_add(env.arrived, 0) < 3) continue;
});

// An element of each shard waits for those of the others, so this ends only if all run at once.
TEST(devices_work_at_the_same_time) {
  const char *devices = getenv("IMPEL_DEVICES");
  SKIP_IF(!devices || strncmp(devices, "sim:", 4) != 0, "only simulated devices are sure to run kernels together");
  const impel_range numbers = ten_numbers(), counter = owned(impel_clone(impel_pinned(), impel_constant(0, 1)));
  OK(impel_for_each(impel_bind(meet, impel_address(counter)), numbers));
  EXPECT_LIST(int32_t, counter, 3);
}

TEST(other_calls_refuse_shards_by_name) {
  impel_range numbers = ten_numbers();
  const impel_range here = impel_wrap(int32_t, HOST(int32_t, 10), 10), offsets = impel_sequence(0, 5, 3);
  size_t count;
  int32_t *pointer;
  REFUSED(impel_unique(numbers, &count, numbers), PLACE, "impel_unique", "`numbers` is sharded", "impel_shard");
  REFUSED(impel_sort(numbers, .segments = offsets), PLACE, "`numbers` is sharded", "`.segments`");
  REFUSED(impel_inclusive_scan(numbers, numbers, .keys = impel_iota(10)), PLACE, "is sharded");
  REFUSED(impel_reverse(here, .on = impel_sharded()), PLACE, "`.on = impel_sharded()` is sharded");
  REFUSED(impel_inclusive_scan(here, numbers), PLACE, "`here` is on the host", "`.on = impel_sharded()`");
  REFUSED(impel_host_pointer(&pointer, numbers), PLACE, "`numbers` is on the shards' devices");
  REFUSED(impel_resize(&numbers, 20), PLACE, "impel_resize", "shards lie on several");
  REFUSED(impel_set_allocator(impel_sharded(), NULL), PLACE, "needs one place");
  REFUSED(impel_transform(here, impel_bind(look_up, impel_span_of(numbers)), impel_iota(10)), PLACE, "a sharded range");
  REFUSED(impel_for_each(impel_bind(mark, impel_writable_span_of(here)), numbers, .on = impel_sharded()), PLACE,
          "several devices would write", "`.marks`");
  REFUSED(impel_count(&count, impel_permute(numbers, numbers), 1), PLACE, "each device needs all of it");
  REFUSED(impel_copy(impel_slice(numbers, 2, 8), impel_shard(numbers, 2)), OVERLAP, "is a part of shard 2");
  REFUSED(impel_free(impel_shard(numbers, 2)), ARGUMENT, "is a view");
  REFUSED(impel_validate(impel_alloc_shards((impel_place[]){impel_host()}, int, &(size_t){1}, 1)), PLACE,
          "shard 0 is to lie on the host");
  REFUSED(impel_validate(impel_alloc_shards(&place, int, &(size_t){1}, 0)), LIMIT, "0 shards");

  // On one place, any call takes them.
  OK(impel_reverse(numbers, .on = impel_host()));
  EXPECT_LIST(int32_t, numbers, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

TEST(divided_calls_wait_for_queues) {
  const impel_range numbers = ten_numbers(), third = impel_shard(numbers, 2);
  impel_queue *queue;
  OK(impel_queue_create(&queue, impel_place_of(third)));
  int32_t total;
  OK(impel_fill(third, 100, .queue = queue));
  OK(impel_reduce(&total, numbers));
  EXPECT_EQ(total, 612);
  REFUSED(impel_fill(numbers, 1, .queue = queue), PLACE, "`numbers` is on the shards' devices, but the queue runs on");
  REFUSED(impel_fill(numbers, 1, .queue = queue, .on = impel_sharded()), PLACE, "Give both one place");
  OK(impel_queue_free(queue));

  enter_way(STREAMED);
  OK(impel_queue_create(&queue, place));
  const size_t n = streamed_length(4);
  const impel_range data = SPREAD(int32_t, NULL, n), sum = owned(impel_alloc(place, int32_t, 1));
  OK(impel_fill(data, 3, .queue = queue, .on = place));
  OK(impel_reduce(sum, data, .queue = queue, .on = place));
  OK(impel_queue_free(queue));
  EXPECT_LIST(int32_t, sum, (int32_t)(3 * n));
  enter_way(WAYS);
}

TEST(a_limit_holds_until_it_is_lifted) {
  enter_way(STREAMED);
  const size_t n = streamed_length(4);
  REFUSED(impel_validate(impel_alloc(place, int32_t, n)), MEMORY, "impel_set_memory_limit allows");
  REFUSED(impel_validate(impel_alloc_shards(((impel_place[]){place, place}), int32_t, ((size_t[]){n / 2, n / 2}), 2)),
          MEMORY, "impel_set_memory_limit allows");
  for (size_t round = 1; round < 5; round++) {
    const impel_range most = impel_alloc(place, int32_t, n / 2 + round * n / 16);
    OK(impel_validate(most));
    OK(impel_free(most));
  }
  REFUSED(impel_set_memory_limit(impel_host(), 1), ARGUMENT, "only a device");
  enter_way(WAYS);
  OK(impel_validate(owned(impel_alloc(place, int32_t, n))));
}

TEST(what_cannot_stream_says_so) {
  enter_way(STREAMED);
  const size_t n = streamed_length(4);
  const int32_t *in = random_elements(kit_of_size(4), n);
  const impel_range data = SPREAD(int32_t, in, n);
  size_t count;
  REFUSED(impel_unique(data, &count, data, .on = place), MEMORY, "impel_unique", "This call cannot stream");
  REFUSED(impel_inclusive_scan(data, data, .keys = impel_iota(n), .on = place), MEMORY, "This call cannot stream");
  REFUSED(impel_count(&count, impel_permute(data, impel_iota(n)), 1, .on = place), MEMORY,
          "any element of `impel_permute(data, impel_iota(n))`, so that cannot stream");
  REFUSED(impel_count(&count, impel_map(impel_bind(look_up, impel_span_of(data)), impel_iota(n)), 1, .on = place),
          MEMORY, "the span `.table`", "cannot stream");
  EXPECT_ELEMENTS(data, in, n);

  const kit *large = kit_of_size(1000);
  REFUSED(impel_sort(spread(large->type, NULL, 4 * streamed_length(1000)), .less = large->by_key, .on = place), MEMORY,
          "too few to stream");
  enter_way(WAYS);
}

TEST(streamed_floats_are_grouped_alike_at_any_thread_count) {
  enter_way(STREAMED);
  const size_t n = streamed_length(4);
  float *in = HOST(float, n), sums[2];
  for (size_t i = 0; i < n; i++) in[i] = 0.3F;
  for (int k = 0; k < 2; k++) OK(impel_reduce(&sums[k], impel_wrap(float, in, n), .on = place, .threads = k));
  EXPECT(sums[0] == sums[1] && fabs(sums[0] / (0.3F * (double)n) - 1) < 1e-4);
  enter_way(WAYS);
}

// These need many more kernels, and no part of them belongs to a back end.
static bool kernels_are_slow(void) { return getenv("IMPEL_TEST_FEW_TYPES") != NULL; }

TEST(broken_functions_are_found_by_full_checking_and_else_stay_in_bounds) {
  EACH_WAY {
    const size_t n = streamed_length(4);
    int32_t *in = HOST(int32_t, n + 1), total;
    for (size_t i = 0; i < n; i++) in[i] = 2 + (int32_t)random_below(3);
    const impel_range data = SPREAD(int32_t, in, n + 1), all_but_last = impel_slice(data, 0, n);
    REFUSED(impel_sort(all_but_last, .less = is_at_most, .on = way_on, .check = IMPEL_CHECK_FULL), COMPARATOR,
            "before itself");
    if (kernels_are_slow()) continue;
    REFUSED(impel_reduce(&total, data, .op = adds_square, .on = way_on, .check = IMPEL_CHECK_FULL), OPERATOR,
            "not associative");
    OK(impel_sort(all_but_last, .less = is_at_most, .on = way_on, .check = IMPEL_CHECK_DEFAULT));
    EXPECT_LIST(int32_t, impel_slice(data, n, n + 1), 0);
  }
}

// Each key is its position. The orders are `<` with some NaNs, `<=` with many ties, and one that answers at random.
IMPEL_LESS_WITH(is_broken, (int how;), (uint32_t a, uint32_t b), {
  if (env.how == 0) return a % 999 != 5 && b % 999 != 5 && a * 2654435761U < b * 2654435761U;
  return env.how == 1 ? a * 7919 % 5 <= b * 7919 % 5 : (a * 2654435761U + b) * 2246822519U >> 31;
});

TEST(a_broken_order_loses_no_element) {
  for (int how = 0; how < (kernels_are_slow() ? 1 : 3); how++) EACH_WAY {
      const size_t n = streamed_length(8);
      uint32_t *in = HOST(uint32_t, n);
      for (size_t i = 0; i < n; i++) in[i] = (uint32_t)i;
      const impel_range keys = SPREAD(uint32_t, in, n), values = SPREAD(uint32_t, in, n);
      OK(impel_sort(keys, .values = values, .less = impel_bind(is_broken, how), .on = way_on,
                    .check = IMPEL_CHECK_DEFAULT));
      const uint32_t *sorted = fetched(keys);
      bool *is_seen = HOST(bool, n);
      for (size_t i = 0; i < n; i++) {
        EXPECT(sorted[i] < n && !is_seen[sorted[i]]);
        is_seen[sorted[i]] = true;
      }
      EXPECT_ELEMENTS(values, sorted, n);
    }
}

TEST(a_sort_keeps_what_a_cast_drops) {
  EACH_WAY {
    const size_t n = streamed_length(8) | 1;
    double *in = HOST(double, n), *expected = HOST(double, n);
    for (size_t i = 0; i < n; i++) in[2 * i % n] = expected[i] = (double)i + 0.25;
    const impel_range keys = SPREAD(double, in, n);
    OK(impel_sort(impel_cast(int, keys), .on = way_on));
    EXPECT_ELEMENTS(keys, expected, n);
  }
}

// An allocator that carves blocks out of one array, and fails once when it is told to.
typedef struct carver {
  char *memory;
  size_t bytes;
  atomic_size_t used;
  atomic_int blocks_until_failure;
} carver;

static void *carve(size_t bytes, void *context) {
  carver *from = context;
  const size_t begin = atomic_fetch_add(&from->used, (bytes + 255) / 256 * 256);
  return --from->blocks_until_failure == 0 || begin + bytes > from->bytes ? NULL : from->memory + begin;
}

static void leave_carved(void *memory, size_t bytes, void *context) { (void)memory, (void)bytes, (void)context; }

TEST(a_sort_that_runs_out_of_memory_loses_nothing) {
  enum { N = 40 };
  enter_way(SHARDED);
  const impel_place devices[] = {place, place};
  const impel_range keys = owned(impel_alloc_shards(devices, int32_t, ((size_t[]){N / 2, N / 2}), 2));
  const impel_range values = owned(impel_alloc_like(keys, N));
  carver source = {.bytes = 8 << 20};
  source.memory = impel_address(owned(impel_alloc(place, char, source.bytes)));
  int32_t in[N];
  for (int i = 0; i < N; i++) in[i] = i * 7 % N;

  bool was_rescued = false;
  for (int doomed = 1; source.blocks_until_failure <= 0; doomed++) {
    OK(impel_copy(keys, impel_wrap(int32_t, in, N)));
    OK(impel_copy(values, keys));
    source.used = 0;
    source.blocks_until_failure = doomed;
    OK(impel_set_allocator(place, &(impel_allocator){carve, leave_carved, &source}));
    const impel_status status = impel_sort(keys, .values = values, .threads = 1);
    const bool has_moved = status == IMPEL_OK || strstr(impel_last_error(), "No element is lost");
    OK(impel_set_allocator(place, NULL));
    EXPECT(status == (source.blocks_until_failure > 0 ? IMPEL_OK : IMPEL_ERROR_MEMORY));
    was_rescued |= has_moved && status != IMPEL_OK;

    const int32_t *left = fetched(keys);
    uint64_t seen = 0;
    for (int i = 0; i < N; i++) seen |= UINT64_C(1) << left[i];
    EXPECT(seen == (UINT64_C(1) << N) - 1 && (has_moved || memcmp(left, in, sizeof in) == 0));
    EXPECT_ELEMENTS(values, left, N);
  }
  EXPECT(was_rescued);
}
