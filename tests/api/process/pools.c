// Pools hold little more than the peak in use, and still spare a steady program new blocks.
#include "arrays.h"
#include "control.h"

#include <dlfcn.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20, LARGEST = 128 * MEGABYTE, SLACK = 48 * MEGABYTE };

typedef emulator_census census_taker(void);

// Null unless the device is emulated.
static census_taker *emulator(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  census_taker *found;
  *(void **)&found = driver ? dlsym(driver, "emulator_take_census") : NULL;
  return found;
}

// The first number of statm counts mapped pages, so the test need not touch its memory.
static size_t held_bytes(void) {
  if (emulator()) return emulator()().memory_bytes;
  char line[256];
  FILE *file = fopen("/proc/self/statm", "r");
  EXPECT(file && fgets(line, sizeof line, file) && fclose(file) == 0);
  return strtoull(line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static size_t held_when_empty(void) {
  impel_release_scratch();
  return held_bytes();
}

static impel_range bytes_on(impel_place where, size_t bytes) {
  const impel_range array = impel_alloc(where, char, bytes);
  OK(impel_validate(array));
  return array;
}

TEST(falling_and_rising_sizes_leave_no_trail) {
  const impel_place places[] = {place, impel_pinned(), impel_managed(0)};
  for (int k = 0; k < (place.kind == IMPEL_PLACE_HOST ? 1 : 3); k++) {
    const size_t before = held_when_empty();
    for (int step = -7; step <= 7; step++) {
      note_case("%s, step %d", impel_place_name(places[k]), step);
      impel_free(bytes_on(places[k], (size_t)LARGEST / 10 * (size_t)(10 - abs(step))));
      EXPECT(held_bytes() <= before + LARGEST + LARGEST / 4 + SLACK);
    }
  }
}

// Each array holds its own number at both ends, so that blocks which overlapped would show.
TEST(random_sizes_stay_near_the_peak) {
  enum { ARRAYS = 6 };
  impel_range arrays[ARRAYS];
  size_t in_use = 0, peak = 0;
  const size_t before = held_when_empty();
  for (int round = 0; round < 60; round++) {
    const int k = round < ARRAYS ? round : (int)random_below(ARRAYS);
    if (round >= ARRAYS) {
      char first, last;
      OK(impel_get(&first, arrays[k], 0));
      OK(impel_get(&last, arrays[k], impel_length(arrays[k]) - 1));
      EXPECT(first == k && last == k);
      in_use -= impel_length(arrays[k]);
      impel_free(arrays[k]);
    }
    const size_t bytes = 1 + random_below(LARGEST / 4);
    arrays[k] = bytes_on(place, bytes);
    OK(impel_set(arrays[k], 0, (char)k));
    OK(impel_set(arrays[k], bytes - 1, (char)k));
    in_use += bytes;
    if (in_use > peak) peak = in_use;
    EXPECT(held_bytes() <= before + peak + peak / 2 + SLACK);
  }
  for (int k = 0; k < ARRAYS; k++) impel_free(arrays[k]);
}

TEST(scratch_counts_against_a_devices_limit) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "only a device has a limit");
  enum { LENGTH = 100000, BYTES = 4 * LENGTH };
  impel_release_scratch();
  const impel_range keys = owned(impel_clone(place, impel_cast(int32_t, impel_reversed(impel_iota(LENGTH)))));
  int32_t first;
  OK(impel_set_memory_limit(place, BYTES + BYTES / 4));
  const impel_status status = impel_sort(keys);
  OK(impel_set_memory_limit(place, SIZE_MAX));
  REFUSED(status, MEMORY, "impel_set_memory_limit");
  OK(impel_get(&first, keys, 0));
  EXPECT_EQ(first, LENGTH - 1);
  OK(impel_set_memory_limit(place, (size_t)3 * BYTES));
  OK(impel_sort(keys));
  OK(impel_set_memory_limit(place, SIZE_MAX));
  EXPECT_LIST(int32_t, keys, 0, 1, 2);
}

IMPEL_STRUCT(wide, { int32_t fields[20]; });

TEST(other_calls_count_their_scratch_too) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "only a device has a limit");
  enum { LENGTH = 1 << 18, BYTES = 4 * LENGTH, WIDE_LENGTH = BYTES / sizeof(wide) };
  const impel_range numbers = owned(impel_clone(place, impel_cast(int32_t, impel_iota(LENGTH))));
  const impel_range records = impel_wrap(wide, (wide *)impel_address(numbers), WIDE_LENGTH);
  size_t count;
  OK(impel_set_memory_limit(place, BYTES + BYTES / 32));
  REFUSED(impel_lower_bound(impel_discard(int64_t, LENGTH), numbers, numbers), MEMORY, "impel_set_memory_limit");
  REFUSED(impel_unique(records, &count, records), MEMORY, "impel_set_memory_limit");
  OK(impel_set_memory_limit(place, SIZE_MAX));
}

// A new block of the host is all zeroes, and one of the emulator has its own pattern.
TEST(alternating_sizes_reuse_their_memory) {
  const size_t sizes[] = {LARGEST, (size_t)LARGEST / 3 * 2, LARGEST / 3};
  impel_release_scratch();
  for (int k = 0; k < 9; k++) {
    const impel_range array = bytes_on(place, sizes[k % 3]);
    char mark = 7;
    OK(k < 3 ? impel_set(array, 0, mark) : impel_get(&mark, array, 0));
    impel_free(array);
    EXPECT_EQ(mark, 7);
  }
}

TEST(an_array_in_a_larger_block_does_not_push_out_scratch) {
  impel_release_scratch();
  impel_free(bytes_on(place, LARGEST));
  owned(bytes_on(place, LARGEST / 3));
  for (int round = 0; round < 3; round++) {
    const impel_range scratch = bytes_on(place, LARGEST);
    char mark = 7;
    OK(round == 0 ? impel_set(scratch, 0, mark) : impel_get(&mark, scratch, 0));
    impel_free(scratch);
    EXPECT_EQ(mark, 7);
  }
}
