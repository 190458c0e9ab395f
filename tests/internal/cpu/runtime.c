// Teams in the user's region, in a user's function and after a fork; slow functions, streamed outputs and kept memory.
#include "harness.h"

#include "cpu/runtime/stream.h"
#include "cpu/runtime/team.h"
#include "cpu/runtime/waiting.h"
#include "memory/watchers.h"

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 1 << 19 };

static bool scan_works(void) {
  const impel_type *type = impel_type_of(int64_t);
  int64_t *sums = new_array(LENGTH, sizeof *sums);
  const view in = {.kind = VIEW_SEQUENCE, .type = type, .length = LENGTH, .step = 1}, out = stored(type, sums, LENGTH);
  const function plus = builtin(FUNCTION_PLUS, type);
  RUN(scan, 0, .out = &out, .in = &in, .op = &plus);
  bool is_right = true;
  for (int64_t i = 0; i < LENGTH; i++) is_right &= sums[i] == i * (i + 1) / 2;
  free(sums);
  return is_right;
}

// The span is read after the inner call, whose end must have restored the way out.
IMPEL_MAP_WITH(int32_t, scan_then_read, (impel_span table;), (int64_t i),
               { return scan_works() ? impel_at(int32_t, env.table, i) : -1; });

static void test_call_inside_function(void) {
  int32_t values[] = {4, 5}, results[3];
  _Alignas(16) impel_span table = impel_span_of(impel_wrap(int32_t, values, 2));
  const function reads = users(scan_then_read, &table);
  view positions = {.kind = VIEW_SEQUENCE, .type = impel_type_of(int64_t), .length = 2, .step = 1};
  view in = mapped(&reads, &positions, NULL), out = stored(reads.result, results, 3);
  RUN(copy, 0, .out = &out, .in = &in);
  EXPECT(results[0] == 4 && results[1] == 5);

  in.length = positions.length = 3;
  struct work call = work_on(0);
  EXPECT(cpu_backend.copy(&call, &(copy_job){.out = &out, .in = &in}));
  EXPECT(call.fault.kind == FAULT_SPAN_INDEX && call.fault.value == 2);
}

static void test_team_sizes(void) {
  omp_set_num_threads(7);
  struct work unlimited = work_on(0), limited = work_on(3);
  EXPECT(team_for(&unlimited, 4096, 8).size == 1);
  EXPECT(team_for(&unlimited, INT64_MAX, 8).size == 7);
  EXPECT(team_for(&limited, INT64_MAX, 8).size == 3);
}

// The regions are made up, and lie in the future, so that the pause outlasts the test.
static void test_crowded_cores(void) {
  const int64_t millisecond = 1000000, start = nanoseconds_now() + 3600000 * millisecond;
  const region_times stalled = {start, start + 4 * millisecond, millisecond / 10, 2};
  const region_times busy = {stalled.end, stalled.end + 7 * millisecond, 3 * millisecond, 2};
  note_region(stalled);
  EXPECT(!cores_are_crowded(stalled.end));
  note_region(busy);
  EXPECT(!cores_are_crowded(busy.end));
  note_region((region_times){busy.end, busy.end + 4 * millisecond, 0, 2});
  EXPECT(cores_are_crowded(busy.end + 50 * millisecond) && !cores_are_crowded(busy.end + 1000 * millisecond));

  struct work unlimited = work_on(0), limited = work_on(3);
  EXPECT(team_for(&unlimited, 1 << 20, 8).size == 1);
  EXPECT(team_for(&limited, 1 << 20, 8).size == 3);
  EXPECT(team_for(&unlimited, 1 << 24, 8).size == 7);
}

IMPEL_MAP(int32_t, nap_and_count_threads, (int64_t i), {
  usleep(20);
  return (int32_t)i * 100 + omp_get_num_threads();
});

// A sleep lasts at least as long as asked, so the function is slow on any machine.
static void test_slow_function_gets_help(void) {
  enum { COUNT = 100 };
  int32_t results[COUNT];
  const function nap = users(nap_and_count_threads, NULL);
  view positions = {.kind = VIEW_SEQUENCE, .type = impel_type_of(int64_t), .length = COUNT, .step = 1};
  const view in = mapped(&nap, &positions, NULL), out = stored(nap.result, results, COUNT);
  for (int threads = 1; threads <= 3; threads++) {
    RUN(copy, threads, .out = &out, .in = &in);
    for (int32_t i = 0; i < COUNT; i++) EXPECT(results[i] / 100 == i);
    EXPECT(results[COUNT - 1] % 100 == threads);
  }
}

static void count_threads(worker *self, void *context) {
  _Atomic int *seen = context;
  seen[0]++;
  seen[1] = self->count;
  seen[2] = omp_get_num_threads();
}

static void test_small_team_keeps_the_spare_threads(void) {
  struct work five = work_on(5);
  _Atomic int seen[3] = {0};
  EXPECT(team_run(&(team){.work = &five, .size = 2}, count_threads, seen));
  EXPECT(seen[0] == 2 && seen[1] == 2 && seen[2] == 5);
}

// The output starts and ends inside a cache line, and its neighbours stay as they are.
static void test_streamed_output(void) {
  const int64_t length = STREAMED_BYTES / sizeof(int64_t) + 2;
  int64_t *numbers = new_array(length + 2, sizeof *numbers), *moved = new_array(length, sizeof *moved);
  const view in = {.kind = VIEW_SEQUENCE, .type = impel_type_of(int64_t), .length = length, .first = 1, .step = 1};
  const view out = stored(in.type, numbers + 1, length);
  const function plus = builtin(FUNCTION_PLUS, in.type);
  struct work mover = work_on(0);
  RUN(copy, 0, .out = &out, .in = &in);
  EXPECT(cpu_backend.move_bytes(&mover, moved, impel_host(), out.data, impel_host(), (size_t)length * sizeof *moved));
  RUN(scan, 0, .out = &out, .in = &in, .op = &plus);
  for (int64_t i = 1; i <= length; i++) EXPECT(moved[i - 1] == i && numbers[i] == i * (i + 1) / 2);
  EXPECT(numbers[0] == 0 && numbers[length + 1] == 0);
  free(numbers);
  free(moved);
}

static void test_inside_region(void) {
  for (int levels = 1; levels <= 2; levels++) {
    omp_set_max_active_levels(levels);
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() != 1) EXPECT(scan_works());
  }
}

static void test_after_fork(void) {
  EXPECT(scan_works());
  const pid_t child = fork();
  if (child == 0) _exit(scan_works() ? EXIT_SUCCESS : EXIT_FAILURE);
  int status;
  EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS);
}

static void test_memory(void) {
  enum { HUGE_PAGE = 2 << 20, BYTES = 5 << 20 };
  failure why = {.status = IMPEL_OK};
  char *block = cpu_backend.allocate(impel_host(), BYTES, &why);
  EXPECT(block && (uintptr_t)block % HUGE_PAGE == 0);
  block[BYTES - 1] = 1;
  cpu_backend.release(impel_host(), block, BYTES);
  EXPECT(cpu_backend.allocate(impel_host(), BYTES, &why) == block && block[BYTES - 1] == 1);
  cpu_backend.release(impel_host(), block, BYTES);
  cpu_backend.trim();
  block = cpu_backend.allocate(impel_host(), BYTES, &why);
  EXPECT(block && block[BYTES - 1] == 0);
  cpu_backend.release(impel_host(), block, BYTES);
  EXPECT(!cpu_backend.allocate(impel_host(), SIZE_MAX - 8, &why) && why.status == IMPEL_ERROR_MEMORY);
}

static void test_large_arrays_start_at_different_offsets(void) {
  enum { HUGE_PAGE = 2 << 20, ARRAYS = 20, COLOURED = 16 };
  failure why = {.status = IMPEL_OK};
  char *arrays[ARRAYS];
  for (int turn = 0; turn < 2; turn++) {
    for (int k = 0; k < ARRAYS; k++) {
      EXPECT(arrays[k] = cpu_backend.allocate_array(impel_host(), HUGE_PAGE, &why));
      arrays[k][0] = arrays[k][HUGE_PAGE - 1] = (char)k;
      for (int other = 0; other < k && k < COLOURED; other++)
        EXPECT((uintptr_t)arrays[k] % HUGE_PAGE != (uintptr_t)arrays[other] % HUGE_PAGE);
    }
    for (int k = 0; k < ARRAYS; k++) {
      for (int other = k + 1; other < ARRAYS; other++)
        EXPECT((uintptr_t)arrays[k] + HUGE_PAGE <= (uintptr_t)arrays[other] ||
               (uintptr_t)arrays[other] + HUGE_PAGE <= (uintptr_t)arrays[k]);
      EXPECT(arrays[k][0] == k && arrays[k][HUGE_PAGE - 1] == k);
      cpu_backend.release(impel_host(), arrays[k], HUGE_PAGE);
    }
  }
}

int main(void) {
  memory_is_watched = false; // or a sanitizer would replace the kept blocks that are under test
  test_team_sizes();
  test_slow_function_gets_help();
  test_small_team_keeps_the_spare_threads();
  test_streamed_output();
  test_after_fork();
  test_inside_region();
  test_call_inside_function();
  test_memory();
  test_large_arrays_start_at_different_offsets();
  test_crowded_cores();
  return 0;
}
