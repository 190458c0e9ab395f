// Whatever goes wrong on one rank is returned on all, and the next call works.
#include "world.h"

#include <pthread.h>

#define IS_LAST (rank == ranks - 1)

IMPEL_STRUCT(padded, {
  char small;
  double large;
});
IMPEL_OP(padded, later, (padded a, padded b), { return b; });
IMPEL_OP(int, first_of, (int a, int b), { return a; });
IMPEL_LESS(by_last_digit, (int a, int b), { return a % 10 < b % 10; });
IMPEL_LESS(at_random, (int a, int b), { return ((unsigned)a * 2654435761U + (unsigned)b * 40503U) >> 13 & 1; });
IMPEL_LESS_WITH(by_table, (impel_span table;), (int a, int b),
                { return impel_at(int, env.table, a) < impel_at(int, env.table, b); });

static const char *on_last(void) {
  static char text[32];
  snprintf(text, sizeof text, "on rank %d: ", ranks - 1);
  return text;
}

TEST(a_bad_input_on_one_rank_fails_all) {
  const impel_range good = LIST(int, 3, 1, 2), in = IS_LAST ? impel_slice(good, 0, 9) : good, out = ROOM(int, 3);
  impel_range made = impel_iota(77);
  int sum = 77;
  REFUSED(impel_mpi_reduce(&sum, in, WORLD), BOUNDS, "failures.c:", "impel_mpi_reduce: ", on_last(),
          "`in` slices from 0 to 9");
  REFUSED(impel_mpi_inclusive_scan(out, in, WORLD), BOUNDS, on_last(), "`in`");
  REFUSED(impel_mpi_histogram(out, in, 0, 3, WORLD), BOUNDS, on_last(), "`in`");
  REFUSED(impel_mpi_top_k(out, in, WORLD), BOUNDS, on_last(), "`in`");
  REFUSED(impel_mpi_rebalance(&made, in, WORLD), BOUNDS, on_last(), "`in`");
  REFUSED(impel_mpi_sort(&made, in, WORLD), BOUNDS, on_last(), "`in`");
  REFUSED((impel_mpi_sort)(&made, IS_LAST ? NULL : &good, WORLD, NULL), ARGUMENT, on_last(), "never set");
  if (place.kind == IMPEL_PLACE_DEVICE)
    REFUSED(impel_mpi_sort(&made, IS_LAST ? owned(impel_clone(impel_sharded(), good)) : good, WORLD), PLACE, on_last(),
            "sharded");
  EXPECT(sum == 77 && impel_length(made) == 77);
  EXPECT_UNTOUCHED(out, 0);
  OK(impel_mpi_reduce(&sum, good, WORLD));
  EXPECT_EQ(sum, 6 * ranks);
}

TEST(a_bad_output_on_one_rank_changes_none) {
  const impel_range in = LIST(int, 3, 1, 2), room = ROOM(int, 3);
  const impel_range fixed = IS_LAST ? impel_wrap(int, (const int *)impel_address(room), 3) : room;
  impel_range made;
  REFUSED(impel_mpi_inclusive_scan(impel_slice(room, 0, 3 - IS_LAST), in, WORLD), BOUNDS, on_last(), "needs 3, has 2");
  REFUSED(impel_mpi_exclusive_scan(fixed, in, WORLD), READ_ONLY, on_last(), "`fixed`");
  REFUSED(impel_mpi_reduce(fixed, in, WORLD), READ_ONLY, on_last(), "`fixed`");
  REFUSED(impel_mpi_top_k(fixed, in, WORLD), READ_ONLY, on_last(), "`fixed`");
  REFUSED(impel_mpi_histogram(fixed, in, 0, 3, WORLD), READ_ONLY, on_last(), "`fixed`");
  REFUSED(impel_mpi_sort(IS_LAST ? NULL : &made, in, WORLD), ARGUMENT, on_last(), "null pointer");
  EXPECT_UNTOUCHED(room, 0);
}

TEST(refusals_need_the_whole_range) {
  const impel_range in = LIST(int, 3, 1, 2);
  impel_range made;
  int result;
  REFUSED(impel_mpi_reduce(&result, impel_slice(in, 0, 0), WORLD, .op = first_of), ARGUMENT, "is empty", ".init");
  REFUSED(impel_mpi_top_k(ROOM(int, 3 * (size_t)ranks + 1), in, WORLD), BOUNDS, "the ranks together have");
  REFUSED(impel_mpi_histogram(ROOM(uint8_t, 1), ROOM(int, 256 / (size_t)ranks + 1), 0, 1, WORLD), TYPE, "uint8_t");
  REFUSED(impel_mpi_exclusive_scan(in, in, WORLD, .op = first_of), ARGUMENT, ".init");
  REFUSED(impel_mpi_sort(&made, in, WORLD, .values = in), ARGUMENT, "`.values`", "impel_zip");
  REFUSED(impel_mpi_reduce(&result, in, WORLD, .segments = in), ARGUMENT, "`.segments`");
  REFUSED(impel_mpi_reduce(&result, impel_slice(in, 0, 0), WORLD, .descending = true), ARGUMENT, "`.descending");
  REFUSED(impel_mpi_rebalance(&made, in, WORLD, .op = first_of), ARGUMENT, "`.op = first_of`");
  REFUSED(impel_mpi_sort(&made, in, MPI_COMM_NULL), ARGUMENT, "MPI_COMM_NULL");
}

#define DISAGREE(call, status, ...) REFUSED(call, status, on_last(), "the ranks disagree about", __VA_ARGS__)

TEST(ranks_must_mean_the_same_call) {
  const impel_range in = LIST(int, 3, 1, 2), out = ROOM(int, 3);
  impel_range made;
  int sum;
  int64_t wide;
  SKIP_IF(ranks == 1, "one rank has none to disagree with");
  DISAGREE(IS_LAST ? impel_mpi_sort(&made, in, WORLD) : impel_mpi_reduce(&sum, in, WORLD), ARGUMENT, "the call",
           "it has impel_mpi_sort, and rank 0 has impel_mpi_reduce");
  DISAGREE(impel_mpi_sort(&made, IS_LAST ? ROOM(float, 0) : in, WORLD), TYPE, "the type of the input",
           "it has float, and rank 0 has int32_t");
  DISAGREE(IS_LAST ? impel_mpi_reduce(&wide, in, WORLD) : impel_mpi_reduce(&sum, in, WORLD), TYPE,
           "the type of the accumulator", "int64_t");
  DISAGREE(impel_mpi_reduce(&sum, in, WORLD, .op = IS_LAST ? first_of : impel_plus), ARGUMENT, "`.op`", "first_of");
  DISAGREE(impel_mpi_exclusive_scan(out, in, WORLD, .init = impel_value(int, IS_LAST)), ARGUMENT, "`.init`",
           "it has 1, and rank 0 has 0");
  DISAGREE(impel_mpi_sort(&made, in, WORLD, .descending = IS_LAST), ARGUMENT, "`.descending`", "true");
  DISAGREE(impel_mpi_top_k(out, in, WORLD, .less = IS_LAST ? by_last_digit : (impel_function){0}), ARGUMENT, "`.less`",
           "by_last_digit", "built-in");
  DISAGREE(impel_mpi_top_k(impel_slice(out, 0, 2 + IS_LAST), in, WORLD), ARGUMENT, "the length of the output", "3");
  DISAGREE(impel_mpi_histogram(out, in, 0, 3 + IS_LAST, WORLD), ARGUMENT, "the bins", "3 from 0 to 4");
  DISAGREE(impel_mpi_histogram_by_edges(out, in, LIST(int, 0, 1 + IS_LAST, 5), WORLD), ARGUMENT, "the edges",
           "other values");
  EXPECT_UNTOUCHED(out, 0);
}

TEST(padding_is_no_disagreement) {
  padded init, result;
  memset(&init, rank, sizeof init);
  init.small = 1;
  init.large = 2;
  OK(impel_mpi_reduce(&result, ROOM(padded, 0), WORLD, .op = later,
                      .init = impel_value_at(impel_type_of(padded), &init)));
  EXPECT(result.small == 1 && result.large == 2);
}

TEST(a_fault_during_the_work_fails_all) {
  // The last rank's table is long enough for its own key only, so it fails when the keys of others reach it.
  const impel_range table = LIST(int, 0, 1), in = LIST(int, !IS_LAST, !IS_LAST, !IS_LAST);
  const impel_span own_table = impel_span_of(impel_slice(table, 0, IS_LAST ? 1 : 2));
  impel_range sorted;
  if (ranks > 1)
    REFUSED(impel_mpi_sort(&sorted, in, WORLD, .less = impel_bind(by_table, own_table)), BOUNDS, on_last(), "by_table");
  const impel_range gathered = impel_permute(table, LIST(int, 1, IS_LAST ? 5 : 0));
  REFUSED(impel_mpi_rebalance(&sorted, gathered, WORLD), BOUNDS, on_last(), "`gathered`", "is 5");
}

TEST(a_broken_order_loses_no_element) {
  const part own = part_in(UNEVEN, 20000);
  const impel_range in = impel_cast(int, impel_slice(impel_iota(own.length), own.begin, own.end));
  impel_range sorted;
  OK(impel_mpi_sort(&sorted, in, WORLD, .less = at_random, .on = place));
  EXPECT_EQ(part_of(owned(sorted)).length, own.length);
  impel_range again;
  OK(impel_mpi_sort(&again, sorted, WORLD));
  const part dealt = part_of(owned(again));
  const int *numbers = fetched(again);
  for (size_t i = dealt.begin; i < dealt.end; i++) EXPECT_EQ(numbers[i - dealt.begin], i);
}

TEST(full_checking_reaches_the_local_steps) {
  const impel_range keys = owned(impel_clone(place, impel_cast(int, impel_iota(IS_LAST ? 100 : 0))));
  impel_range sorted;
  REFUSED(impel_mpi_sort(&sorted, keys, WORLD, .less = at_random, .check = IMPEL_CHECK_FULL), COMPARATOR, "`keys`");
}

TEST(shards_need_one_place_to_work_in) {
  const impel_place both[] = {place, place};
  const bool has_shards = place.kind == IMPEL_PLACE_DEVICE;
  const impel_range keys =
      owned(has_shards ? impel_alloc_shards(both, int, ((size_t[]){2, 3}), 2) : impel_alloc(place, int, 5));
  impel_range sorted;
  OK(impel_fill(keys, rank));
  if (has_shards) REFUSED(impel_mpi_sort(&sorted, keys, WORLD), PLACE, "sharded", "`.on`");
  OK(impel_mpi_sort(&sorted, keys, WORLD, .descending = true, .on = place));
  EXPECT_ELEMENTS(owned(sorted), fetched(impel_constant(ranks - 1 - rank, 5)), 5);
}

static bool is_network_down;

// Takes the place of MPI's own, as its profiling interface allows.
int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return is_network_down ? MPI_ERR_OTHER : PMPI_Bcast(buffer, count, type, root, comm);
}

TEST(a_failure_of_mpi_is_returned) {
  int sum;
  is_network_down = true;
  const impel_status status = impel_mpi_reduce(&sum, impel_iota(3), WORLD);
  is_network_down = false;
  REFUSED(status, MPI, "MPI_Bcast failed");
  OK(impel_mpi_reduce(&sum, impel_iota(3), WORLD));
  EXPECT_EQ(sum, 3 * ranks);
}

static void *reduce_from_second_thread(void *is_refused) {
  int sum;
  *(bool *)is_refused = impel_mpi_reduce(&sum, impel_iota(3), WORLD) == IMPEL_ERROR_MPI &&
                        strstr(impel_last_error(), "MPI_THREAD_SERIALIZED");
  return NULL;
}

// These tests start MPI with MPI_THREAD_FUNNELED.
TEST(a_thread_that_may_not_call_mpi_is_refused) {
  pthread_t thread;
  bool is_refused = false;
  EXPECT(pthread_create(&thread, NULL, reduce_from_second_thread, &is_refused) == 0 && pthread_join(thread, NULL) == 0);
  EXPECT(is_refused);
}

static int allocations_left, blocks_held;

static void *allocate_some(size_t bytes, void *context IMPEL_UNUSED) {
  if (__atomic_sub_fetch(&allocations_left, 1, __ATOMIC_RELAXED) < 0) return NULL;
  __atomic_add_fetch(&blocks_held, 1, __ATOMIC_RELAXED);
  return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void release_some(void *memory, size_t bytes IMPEL_UNUSED, void *context IMPEL_UNUSED) {
  __atomic_sub_fetch(&blocks_held, 1, __ATOMIC_RELAXED);
  free(memory);
}

enum { REDUCE, SCAN, HISTOGRAM, TOP_K, REBALANCE, SORT, ALGORITHMS };

static impel_status run(int algorithm, impel_range out, impel_range in) {
  impel_range made;
  switch (algorithm) {
  case REDUCE: return impel_mpi_reduce(out, in, WORLD);
  case SCAN: return impel_mpi_exclusive_scan(out, in, WORLD);
  case HISTOGRAM: return impel_mpi_histogram_by_edges(out, in, impel_iota(5), WORLD);
  case TOP_K: return impel_mpi_top_k(out, in, WORLD);
  case REBALANCE: IMPEL_TRY(impel_mpi_rebalance(&made, in, WORLD)); return impel_free(made);
  default: IMPEL_TRY(impel_mpi_sort(&made, in, WORLD)); return impel_free(made);
  }
}

// The first allocation on one rank fails, then the second, and so on until a call is clean.
static void run_out_of_memory(int algorithm, int short_rank, impel_range out, impel_range in) {
  impel_status status = IMPEL_ERROR_MEMORY;
  for (int granted = 0; status != IMPEL_OK; granted++) {
    note_case("rank %d, algorithm %d, %d allocations on rank %d", rank, algorithm, granted, short_rank);
    allocations_left = rank == short_rank ? granted : INT32_MAX;
    OK(impel_set_allocator(impel_host(), &(impel_allocator){allocate_some, release_some, NULL}));
    status = run(algorithm, out, in);
    OK(impel_set_allocator(impel_host(), NULL));
    int failures = status != IMPEL_OK;
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT(status == IMPEL_OK ? failures == 0 && granted > 0 : failures == ranks && status == IMPEL_ERROR_MEMORY);
    EXPECT_EQ(blocks_held, 0);
  }
}

TEST(any_allocation_may_fail_on_one_rank) {
  const impel_range in = owned(impel_clone(place, impel_sequence(-rank, -ranks, 100 + (size_t)rank)));
  const impel_range out = ROOM(int64_t, 100 + (size_t)ranks - 1);
  for (int algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
    run_out_of_memory(algorithm, 0, out, in);
    run_out_of_memory(algorithm, ranks - 1, out, in);
  }
}
