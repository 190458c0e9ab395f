// Every thread that works for a call takes the caller's rounding and flush modes.
#include "arrays.h"

#include <fenv.h>
#include <float.h>
#include <omp.h>

// Each thread gets a part that is worth waking it for.
enum { LENGTH = 1 << 19, THREADS = 3 };

IMPEL_MAP(float, third, (float x), { return x / 3; });

// Of the three inputs' thirds, rounding upwards changes the first, downwards the second, and flushing the last.
static const float INPUTS[] = {-1, 1, FLT_MIN};

static void round_upwards(void) { fesetround(FE_UPWARD); }
static void round_downwards(void) { fesetround(FE_DOWNWARD); }

#ifdef __x86_64__
static void flush_to_zero(void) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); }
#elif defined(__aarch64__)
static void flush_to_zero(void) { __asm__ volatile("msr fpcr, %0" : : "r"(UINT64_C(1) << 24)); }
#else
static void flush_to_zero(void) { fesetround(FE_TOWARDZERO); } // there is no such mode for single numbers
#endif

// The volatile objects keep the division where it is, among the changes of mode.
static float third_here(volatile float x) {
  const volatile float result = x / 3;
  return result;
}

// The threads exist before the mode changes, since a new thread inherits it. A queued call keeps the mode of the
// moment when it was made.
static void expect_modes_taken(impel_place where, impel_queue *queue) {
  void (*const modes[])(void) = {round_upwards, round_downwards, flush_to_zero};
  const impel_range in = owned(impel_alloc(where, float, LENGTH)), out = owned(impel_alloc(where, float, LENGTH));
  float *results = HOST(float, LENGTH);
  omp_set_num_threads(THREADS);
  for (int k = 0; k < 3; k++) {
    note_case("mode %d", k);
    OK(impel_fill(in, INPUTS[k], .threads = THREADS));
    modes[k]();
    const float expected = third_here(INPUTS[k]);
    const impel_status status = impel_transform(out, third, in, .threads = THREADS, .queue = queue);
    fesetenv(FE_DFL_ENV);
    OK(status);
    OK(impel_queue_wait(queue));
    OK(impel_copy(impel_wrap(float, results, LENGTH), out));
    EXPECT(expected != third_here(INPUTS[k]));
    for (int i = 0; i < LENGTH; i++) EXPECT_EQ(results[i], expected);
  }
}

TEST(workers_take_the_modes) { expect_modes_taken(place, NULL); }

TEST(a_loop_takes_the_modes) {
  const impel_range out = owned(impel_alloc(place, float, LENGTH));
  float *thirds = impel_address(out), *results = HOST(float, LENGTH);
  OK(impel_fill(out, -1, .threads = THREADS));
  round_upwards();
  const impel_status status = impel_for(i, LENGTH, (thirds), (.threads = THREADS), { thirds[i] /= 3; });
  fesetenv(FE_DFL_ENV);
  OK(status);
  OK(impel_copy(impel_wrap(float, results, LENGTH), out));
  for (int i = 0; i < LENGTH; i++) EXPECT_EQ(results[i], -0x1.555554p-2F);
}

TEST(a_queue_takes_the_modes) {
  impel_queue *queue;
  OK(impel_queue_create(&queue, place));
  expect_modes_taken(place, queue);
  OK(impel_queue_free(queue));
}

TEST(shards_take_the_modes) { expect_modes_taken(impel_device_count() > 0 ? impel_sharded() : place, NULL); }

TEST(the_users_threads_get_their_own_modes_back) {
  expect_modes_taken(place, NULL);
  const float expected = third_here(FLT_MIN);
  int changed = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : changed)
  changed += third_here(FLT_MIN) != expected;
  EXPECT_EQ(changed, 0);
}
