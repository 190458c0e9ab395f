// Calls from many threads, from a forked child and from exit handlers.
#include "arrays.h"

#include <sys/wait.h>
#include <unistd.h>

IMPEL_MAP_WITH(uint32_t, scrambled, (uint32_t length;), (int64_t i),
               { return (uint32_t)((uint64_t)i * 7919 % env.length); });

static bool sorts_and_fails_on_its_own(uint32_t n) {
  const impel_range keys = impel_clone(place, impel_map(impel_bind(scrambled, n), impel_iota(n)));
  bool equal = false;
  char numbers[64];
  snprintf(numbers, sizeof numbers, "has %u elements", n);
  const bool passes = impel_sort(impel_slice(keys, 0, n + 1)) == IMPEL_ERROR_BOUNDS && impel_sort(keys) == IMPEL_OK &&
                      impel_equal(&equal, keys, impel_iota(n)) == IMPEL_OK && equal &&
                      strstr(impel_last_error(), numbers);
  return impel_free(keys) == IMPEL_OK && passes;
}

TEST(calls_inside_a_parallel_region) {
  const size_t length = long_length(64);
  bool passed[32];
#pragma omp parallel for num_threads(8)
  for (int job = 0; job < 32; job++)
    passed[job] = sorts_and_fails_on_its_own((uint32_t)(length / 7919 * 7919 + 1 + 99 * (size_t)job));
  for (int job = 0; job < 32; job++) EXPECT(passed[job]);
}

static impel_range left_for_exit;
static void free_at_exit(void) { _exit(impel_free(left_for_exit) == IMPEL_OK ? EXIT_SUCCESS : EXIT_FAILURE); }

static bool sums_on(impel_place where, size_t n) {
  uint64_t total = 0;
  return impel_reduce(&total, impel_sequence(1, 1, n), .on = where,
                      .threads = where.kind == IMPEL_PLACE_HOST ? 4 : 0) == IMPEL_OK &&
         total == n * (n + 1) / 2;
}

static bool loop_sums(int64_t n) {
  int64_t total = 0;
  return impel_for(i, n, (), impel_sum_of(total), (.threads = 4), { total += i; }) == IMPEL_OK &&
         total == n * (n - 1) / 2;
}

TEST(a_forked_child_keeps_the_host) {
  enum { MANY = 3000000 };
  left_for_exit = owned(impel_alloc(place, int, 10));
  EXPECT(sums_on(place, 2000) && sums_on(impel_host(), MANY) && loop_sums(MANY));
  const pid_t child = fork();
  if (child == 0) {
    const bool device_is_refused = !sums_on(impel_device(0), 2000) && strstr(impel_last_error(), "fork");
    if (!sums_on(impel_host(), 2000) || !sums_on(impel_host(), MANY) || !loop_sums(MANY) ||
        (place.kind == IMPEL_PLACE_DEVICE && !device_is_refused))
      _exit(EXIT_FAILURE);
    atexit(free_at_exit);
    exit(EXIT_FAILURE);
  }
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  EXPECT(sums_on(place, 2000) && sums_on(impel_host(), MANY));
}
