// Usage: host_mistakes CASE [LENGTH]. Each case but `none` makes one mistake with an array, for host_mistakes.sh.
#include <impel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t length = 3;

static volatile int *filled(impel_range array) {
  IMPEL_CHECK(impel_fill(array, 1));
  return impel_address(array);
}

static void read_past_the_end(void) { printf("%d\n", filled(impel_alloc(impel_host(), int, length))[length]); }

// A pool would hand the same block to the second array.
static void read_after_free(void) {
  const impel_range array = impel_alloc(impel_host(), int, length);
  volatile int *stale = filled(array);
  impel_free(array);
  filled(impel_alloc(impel_host(), int, length));
  printf("%d\n", stale[0]);
}

static void read_pinned_after_free(void) {
  const impel_range first = impel_alloc(impel_pinned(), int, length);
  impel_free(first);
  const impel_range second = impel_alloc(impel_pinned(), int, length);
  volatile int *stale = filled(second);
  printf("%d in use\n", stale[length - 1]);
  fflush(stdout);
  impel_free(second);
  printf("%d\n", stale[0]);
}

static void read_spare_room(void) {
  impel_range array = impel_alloc(impel_host(), int, length);
  IMPEL_CHECK(impel_resize(&array, length - 1));
  printf("%d\n", filled(array)[length - 1]);
}

static void read_recycled_values(void) {
  const impel_range array = impel_alloc(impel_host(), int, length);
  filled(array);
  impel_free(array);
  if (*(volatile int *)impel_address(impel_alloc(impel_host(), int, length)) == 1) puts("one");
}

static void read_device_memory(void) { printf("%d\n", filled(impel_alloc(impel_device(0), int, length))[0]); }

static void write_new_device_memory(void) {
  *(volatile int *)impel_address(impel_alloc(impel_device(0), int, length)) = 1;
}

IMPEL_MAP_WITH(int, next_of, (const int *numbers;), (int64_t i), { return env.numbers[i + 1]; });

static void overrun_on_a_device(void) {
  const impel_range array = impel_alloc(impel_device(0), int, length);
  int sum;
  IMPEL_CHECK(impel_fill(array, 1));
  IMPEL_CHECK(impel_reduce(&sum, impel_map(impel_bind(next_of, impel_address(array)), impel_iota(length))));
}

static void use_well(impel_place place) {
  impel_range array = impel_clone(place, impel_cast(int, impel_reversed(impel_iota(length))));
  const impel_range kept = impel_alloc_like(array, 2 * length + 1);
  int last;
  size_t count;
  IMPEL_CHECK(impel_append(&array, impel_iota(1)));
  IMPEL_CHECK(impel_append(&array, impel_iota(1)));
  IMPEL_CHECK(impel_sort(array));
  IMPEL_CHECK(impel_unique(kept, &count, array));
  IMPEL_CHECK(impel_inclusive_scan(array, array, .op = impel_max));
  IMPEL_CHECK(impel_get(&last, array, length + 1));
  if (count != length || last != (int)length - 1) exit(EXIT_FAILURE);
  if (place.kind != IMPEL_PLACE_DEVICE && filled(array)[length + 1] != 1) exit(EXIT_FAILURE);
  impel_free(array, kept);
}

static impel_range freed_at_exit;
static void free_at_exit(void) { impel_free(freed_at_exit); }

static void make_no_mistake(void) {
  const impel_place places[] = {impel_host(), impel_pinned(), impel_managed(0), impel_device(1)};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) use_well(places[i]);
  impel_release_scratch();
  use_well(impel_device(1));
  freed_at_exit = impel_alloc(impel_host(), int, length);
  atexit(free_at_exit);
}

// The child leaves the arrays of its parent to the parent.
static void leak(void) {
  for (int i = 0; i < 2; i++) impel_alloc(impel_device(1), double, length);
  impel_alloc(impel_host(), char, length);
  if (fork() == 0) exit(EXIT_SUCCESS);
  wait(NULL);
}

static void give_up(void) { IMPEL_CHECK(impel_sort(impel_alloc(impel_host(), int, length))); }

static const struct {
  const char *name;
  void (*run)(void);
} cases[] = {{"past_the_end", read_past_the_end},
             {"after_free", read_after_free},
             {"pinned_after_free", read_pinned_after_free},
             {"spare_room", read_spare_room},
             {"recycled", read_recycled_values},
             {"device_read", read_device_memory},
             {"device_write", write_new_device_memory},
             {"device_overrun", overrun_on_a_device},
             {"leak", leak},
             {"give_up", give_up},
             {"none", make_no_mistake}};

int main(int argc, char **argv) {
  if (argc > 2) length = strtoul(argv[2], NULL, 10);
  for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
    if (strcmp(argv[1], cases[i].name) != 0) continue;
    cases[i].run();
    return EXIT_SUCCESS;
  }
  return EXIT_FAILURE;
}
