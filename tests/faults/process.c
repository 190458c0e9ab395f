// Forks, exit handlers and long lives. The argument names the place.
#include "holdings.h"
#include "scenarios.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADED_LENGTH = 200003, SECONDS_UNTIL_HUNG = 60 };

static pid_t fork_with_alarm(void) {
  const pid_t child = fork();
  if (child == 0) alarm(SECONDS_UNTIL_HUNG);
  return child;
}

SCENARIO(fork_before_use) {
  const pid_t child = fork_with_alarm();
  require_working(place_named(argument));
  if (child != 0) EXPECT(succeeds(child));
}

SCENARIO(fork_after_use) {
  const impel_place place = place_named(argument);
  require_exercise(exercise_named("sort_keys"), impel_host(), THREADED_LENGTH);
  const impel_range items = impel_clone(place, impel_iota(100));
  int64_t total;
  IMPEL_CHECK(impel_reduce(&total, items));

  const pid_t child = fork_with_alarm();
  if (child == 0 && place.kind == IMPEL_PLACE_DEVICE) {
    REFUSED(impel_reduce(&total, items), NO_DEVICE, "fork");
    REFUSED(impel_validate(impel_alloc(place, int, 1)), NO_DEVICE, "fork");
  } else {
    if (child != 0) EXPECT(succeeds(child));
    IMPEL_CHECK(impel_reduce(&total, items));
    EXPECT(total == 4950);
  }
  for (const exercise *next = exercises; next->name; next++) require_exercise(next, impel_host(), THREADED_LENGTH);
  IMPEL_CHECK(impel_free(items));
  impel_release_scratch();
  if (child == 0) _exit(EXIT_SUCCESS); // a leak check would blame it for the parent's OpenMP threads
}

// The parent has used only the host, so the child may start the devices. Shards and large copies take threads too.
SCENARIO(fork_before_devices) {
  enum { COPIED_LENGTH = 1 << 20 };
  require_exercise(exercise_named("sort_keys"), impel_host(), THREADED_LENGTH);
  const impel_range numbers = impel_clone(impel_host(), impel_iota(COPIED_LENGTH));
  const pid_t child = fork_with_alarm();
  if (child != 0) {
    EXPECT(succeeds(child) && impel_free(numbers) == IMPEL_OK);
    return;
  }
  int64_t last;
  const impel_range shards = impel_alloc(impel_sharded(), int64_t, 100);
  IMPEL_CHECK(impel_fill(shards, 7));
  EXPECT(impel_get(&last, shards, 99) == IMPEL_OK && last == 7);
  const impel_range back = impel_clone(impel_host(), impel_clone(place_named(argument), numbers));
  EXPECT(impel_get(&last, back, COPIED_LENGTH - 1) == IMPEL_OK && last == COPIED_LENGTH - 1);
  _exit(EXIT_SUCCESS);
}

static atomic_bool is_time_to_stop;

static void *keep_busy(void *place) {
  while (!is_time_to_stop) {
    require_exercise(exercise_named("scan"), *(impel_place *)place, 10);
    impel_release_scratch();
  }
  return NULL;
}

// The child inherits no lock that another thread held.
SCENARIO(fork_during_use) {
  enum { FORKS = 200 };
  impel_place place = place_named(argument);
  require_working(place);
  pthread_t other;
  EXPECT(pthread_create(&other, NULL, keep_busy, &place) == 0);
  for (int i = 0; i < FORKS; i++) {
    const pid_t child = fork_with_alarm();
    if (child == 0) {
      require_exercise(exercise_named("select"), impel_host(), 10);
      impel_release_scratch();
      _exit(EXIT_SUCCESS);
    }
    EXPECT(succeeds(child));
  }
  is_time_to_stop = true;
  EXPECT(pthread_join(other, NULL) == 0);
}

static impel_range freed_at_exit, freed_by_destructor;

static void use_and_free(impel_range items) {
  int64_t total;
  EXPECT(impel_reduce(&total, items) == IMPEL_OK && total == 4950 && impel_free(items) == IMPEL_OK);
  impel_release_scratch();
}

static void handle_exit(void) { use_and_free(freed_at_exit); }

// It alone can make the process succeed.
__attribute__((destructor)) static void destruct(void) {
  if (impel_length(freed_by_destructor) == 0) return;
  use_and_free(freed_by_destructor);
  EXPECT(impel_validate(freed_at_exit) == IMPEL_ERROR_FREED && driver_census().memory_bytes == 0);
  _exit(EXIT_SUCCESS);
}

// The handler is registered first, so it runs after any of the library's.
SCENARIO(exit_handlers) {
  EXPECT(atexit(handle_exit) == 0);
  freed_at_exit = impel_clone(place_named(argument), impel_iota(100));
  freed_by_destructor = impel_clone(place_named(argument), impel_iota(100));
  exit(EXIT_FAILURE);
}

IMPEL_MAP_WITH(int64_t, shifted, (int64_t by;), (int64_t x), { return x + env.by; });

// Returns how many calls it made. Captures and lengths differ each time, and one call is refused.
static int make_calls(impel_place place, int64_t round) {
  const size_t length = 1 + (size_t)round % 50;
  int64_t source[50] = {round}, total;
  impel_range items = impel_alloc(place, int64_t, length);
  IMPEL_CHECK(impel_copy(items, impel_wrap(int64_t, source, length)));
  IMPEL_CHECK(impel_resize(&items, length + 1));
  IMPEL_CHECK(impel_set(items, length, 1));
  IMPEL_CHECK(impel_get(&total, items, 0));
  EXPECT(impel_get(&total, impel_slice(items, 0, length + 2), 0) == IMPEL_ERROR_BOUNDS);
  IMPEL_CHECK(impel_append(&items, impel_wrap(int64_t, source, 1)));
  int calls = 7;

  // An emulated kernel takes a hundred times longer than all the above.
  if (place.kind == IMPEL_PLACE_HOST || round % 100 == 0) {
    IMPEL_CHECK(impel_sort(items));
    IMPEL_CHECK(impel_inclusive_scan(items, items, .op = impel_max));
    IMPEL_CHECK(impel_reduce(&total, impel_map(impel_bind(shifted, .by = round), items), .op = impel_max));
    EXPECT(total == 2 * round);
    calls += 3;
  }
  IMPEL_CHECK(impel_free(items));
  return calls + 1;
}

static long resident_pages(void) {
  FILE *file = fopen("/proc/self/statm", "r");
  char line[256], *rest;
  EXPECT(file && fgets(line, sizeof line, file) && fclose(file) == 0 && strtol(line, &rest, 10) > 0);
  return strtol(rest, NULL, 10);
}

SCENARIO(million_calls) {
  enum { WARM_UP_ROUNDS = 1000, CALLS = 1000000, PAGES_OF_NOISE = 256 };
  const impel_place place = place_named(argument);
  int64_t round = 1;
  while (round <= WARM_UP_ROUNDS) make_calls(place, round++);
  const holdings before = take_holdings();
  const long pages_before = resident_pages(), compiles_before = driver_census().compiles;
  for (int calls = 0; calls < CALLS;) calls += make_calls(place, round++);
  const holdings after = take_holdings();
  printf("before: %s\nafter:  %s\n", before.text, after.text);
  fflush(stdout);
  EXPECT(strcmp(before.text, after.text) == 0 && driver_census().compiles == compiles_before);
  EXPECT(resident_pages() - pages_before < PAGES_OF_NOISE);
}
