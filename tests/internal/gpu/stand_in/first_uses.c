// first_uses LENGTH NAME...: makes the named calls on device 0, in that order, and prints a hash of all arrays after
// each.
#define _GNU_SOURCE
#include <impel.h>

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

IMPEL_STRUCT(pair, { int32_t first, second; });
IMPEL_MAP(int32_t, halved, (int32_t number), { return number / 2; });
IMPEL_MAP(int32_t, odd_part, (int32_t number), {
  while (number > 0 && number % 2 == 0) number /= 2;
  return number;
});

static size_t length;
static uint32_t *words;     // on the host
static impel_range all;     // the same on the device, and these are its thirds:
static impel_range reals;   // zeros, NaNs and subnormals of both signs
static impel_range numbers; // with repeats
static impel_range spare;
static union {
  int64_t integer;
  size_t count;
  float real;
} answer;

static void sort(void) { IMPEL_CHECK(impel_sort(reals, .values = numbers, .descending = true)); }
static void smallest(void) { IMPEL_CHECK(impel_reduce(&answer.real, reals, .op = impel_min)); }
static void largest(void) { IMPEL_CHECK(impel_reduce(&answer.real, reals, .op = impel_max)); }
static void sum(void) { IMPEL_CHECK(impel_reduce(&answer.integer, impel_reversed(numbers))); }
static void scan_in_place(void) { IMPEL_CHECK(impel_inclusive_scan(numbers, numbers)); }
static void count_runs(void) { IMPEL_CHECK(impel_run_length_encode(numbers, spare, &answer.count, numbers)); }
static void gather(void) { IMPEL_CHECK(impel_copy(spare, impel_permute(numbers, numbers))); }

static void find_largest(void) { IMPEL_CHECK(impel_max_element(&answer.count, reals)); }
static void histogram(void) { IMPEL_CHECK(impel_histogram(impel_slice(spare, 0, 3), numbers, 0, 3)); }
static void search(void) { IMPEL_CHECK(impel_lower_bound(spare, impel_iota(3), numbers)); }
static void merge(void) { IMPEL_CHECK(impel_merge(spare, impel_iota(3), impel_sequence(1, 2, 5))); }
static void sum_segments(void) {
  IMPEL_CHECK(impel_reduce(impel_slice(spare, 0, 4), numbers, .segments = impel_sequence(0, 7, 5)));
}

static void partition(void) {
  const impel_range rejected = impel_wrap(int32_t, (int32_t *)impel_address(all), length);
  IMPEL_CHECK(impel_partition_copy(spare, rejected, &answer.count, impel_iota(length), impel_is_true, .keys = numbers));
}

// The inputs overlap each other, and the output ends inside an array.
static void differences(void) {
  IMPEL_CHECK(
      impel_transform(spare, impel_minus, impel_slice(numbers, 1, length), impel_slice(numbers, 0, length - 1)));
}

static void look_up(void) {
  IMPEL_SCOPED impel_table positions = {0};
  IMPEL_CHECK(impel_table_create(&positions, impel_wrap(int32_t, (int32_t *)impel_address(all), length)));
  IMPEL_CHECK(impel_copy(spare, impel_lookup(positions, numbers)));
}

static void bad_index(void) {
  IMPEL_CHECK(impel_set(numbers, length / 2, -1));
  answer.integer = impel_copy(spare, impel_permute(numbers, numbers));
  puts(impel_last_error());
  IMPEL_CHECK(impel_copy(spare, numbers));
}

// The host must leave these to the GPU.

static void float_sum(void) { IMPEL_CHECK(impel_reduce(&answer.real, reals)); }
static void users_function(void) { IMPEL_CHECK(impel_transform(spare, halved, numbers)); }
static void users_loop(void) { IMPEL_CHECK(impel_transform(spare, odd_part, numbers)); }
static void long_search(void) { IMPEL_CHECK(impel_find(&answer.count, impel_iota((size_t)1 << 29), 5)); }

static void output_with_gaps(void) {
  const impel_range pairs = impel_wrap(pair, (pair *)impel_address(all), length / 2);
  IMPEL_CHECK(impel_copy(impel_field(pairs, second), impel_slice(spare, 0, length / 2)));
}

static void queued(void) {
  impel_queue *queue;
  IMPEL_CHECK(impel_queue_create(&queue, impel_device(0)));
  IMPEL_CHECK(impel_inclusive_scan(numbers, numbers, .queue = queue));
  IMPEL_CHECK(impel_queue_wait(queue));
  IMPEL_CHECK(impel_queue_free(queue));
}

static void rounded_up(void) {
  fesetround(FE_UPWARD);
  smallest();
  fesetround(FE_TONEAREST);
}

// This is more than one thread may take.
static void too_long(void) {
  const impel_range longer = impel_alloc(impel_device(0), int32_t, (1 << 22) + 1);
  IMPEL_CHECK(impel_copy(longer, numbers));
  IMPEL_CHECK(impel_copy(spare, impel_permute(longer, numbers), .threads = 1));
  impel_free(longer);
}

static void fill_arrays(void) {
  static const uint32_t odd_reals[] = {0, 0x80000000, 0x7fc00001, 0xffc00002, 0x7f800003, 1, 2, 0x3f800000};
  uint64_t state = 1;
  for (size_t i = 0; i < 3 * length; i++) {
    state = state * UINT64_C(6364136223846793005) + 1;
    words[i] = i < length ? odd_reals[state >> 61] : (uint32_t)(state >> 62);
  }
  IMPEL_CHECK(impel_copy(all, impel_wrap(uint32_t, words, 3 * length)));
  answer.integer = 0;
}

static uint64_t hash_of_arrays(void) {
  IMPEL_CHECK(impel_copy(impel_wrap(uint32_t, words, 3 * length), all));
  uint64_t hash = 0;
  for (size_t i = 0; i < 3 * length; i++) hash = (hash ^ words[i]) * UINT64_C(0x100000001b3);
  return hash;
}

int main(int argc, char **argv) {
  // clang-format off
#define NAMED(call) {#call, call}
  static const struct { const char *name; void (*make)(void); } calls[] = {
      NAMED(sort), NAMED(smallest), NAMED(largest), NAMED(sum), NAMED(scan_in_place), NAMED(count_runs), NAMED(gather),
      NAMED(find_largest), NAMED(histogram), NAMED(search), NAMED(merge), NAMED(sum_segments), NAMED(partition),
      NAMED(differences), NAMED(look_up), NAMED(bad_index), NAMED(float_sum), NAMED(users_function), NAMED(users_loop),
      NAMED(long_search), NAMED(output_with_gaps), NAMED(queued), NAMED(rounded_up), NAMED(too_long)};
  // clang-format on
  length = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
  if (length == 0 || !(words = malloc(3 * length * sizeof *words))) return EXIT_FAILURE;
  all = impel_alloc(impel_device(0), uint32_t, 3 * length);
  reals = impel_wrap(float, (float *)impel_address(all), length);
  numbers = impel_wrap(int32_t, (int32_t *)impel_address(all) + length, length);
  spare = impel_wrap(int32_t, (int32_t *)impel_address(all) + 2 * length, length);
  for (char **name = argv + 2; *name; name++) {
    size_t k = 0;
    while (strcmp(calls[k].name, *name) != 0)
      if (++k == sizeof calls / sizeof *calls) return EXIT_FAILURE;
    fill_arrays();
    calls[k].make();
    printf("%s %" PRIx64 " %" PRIx64 "\n", *name, (uint64_t)answer.integer, hash_of_arrays());
  }
  const bool has_no_children = waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD;
  return has_no_children ? EXIT_SUCCESS : EXIT_FAILURE;
}
