// Fails a call's first allocation or driver call, then its second, and so on until a run is clean.
//
//   sweep SETTING [EXERCISE...]
//
// Each run is a new process with an empty kernel cache, so the steps that only a first call takes fail too.
#include "exercises.h"
#include "harness.h"
#include "holdings.h"
#include "host.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct setting {
  const char *name;
  impel_place place, on;
  size_t length;
  void (*fail)(long count, bool lasts);
  const char *(*failed)(void);
} setting;

enum { THREADED_LENGTH = 200003, SHORTEST_MESSAGE = 50 };

static const setting settings[] = {
    {"host", {IMPEL_PLACE_HOST, 0}, {0}, THREADED_LENGTH, host_fail_allocation, host_failed_allocation},
    {"device", {IMPEL_PLACE_DEVICE, 0}, {0}, DEVICE_LENGTH, host_fail_allocation, host_failed_allocation},
    {"driver", {IMPEL_PLACE_DEVICE, 0}, {0}, DEVICE_LENGTH, driver_fail_call, driver_failed_call},
    // These also start the driver and move the arrays.
    {"staged",
     {IMPEL_PLACE_HOST, 0},
     {IMPEL_PLACE_DEVICE, 1},
     DEVICE_LENGTH,
     host_fail_allocation,
     host_failed_allocation},
    {"staged_driver",
     {IMPEL_PLACE_HOST, 0},
     {IMPEL_PLACE_DEVICE, 1},
     DEVICE_LENGTH,
     driver_fail_call,
     driver_failed_call},
};

typedef struct run_report {
  char failed_call[64]; // empty if the run was clean
  bool was_overcome;
  holdings held;
} run_report;

static void check_refusal(const setting *how, const workload *data, impel_status status) {
  const bool is_memory = status == IMPEL_ERROR_MEMORY;
  if (how->fail == host_fail_allocation) EXPECT(is_memory);
  EXPECT(is_memory || status == IMPEL_ERROR_DEVICE || status == IMPEL_ERROR_NO_DEVICE || status == IMPEL_ERROR_COMPILE);
  EXPECT(last_error_has("exercises.c:") && strlen(impel_last_error()) >= SHORTEST_MESSAGE);
  if (is_memory) EXPECT(last_error_has("memory") || last_error_has("no room"));
  // Only a driver that fails in the middle of the work may leave the outputs changed.
  EXPECT(workload_is_untouched(data, status == IMPEL_ERROR_DEVICE ? FIRST_OUTPUT : ARRAY_COUNT));
}

static run_report run_once(const setting *how, const exercise *chosen, long count, bool lasts) {
  workload data = workload_make(how->place, how->on, how->length);
  impel_release_scratch();
  how->fail(count, lasts);
  const impel_status status = chosen->run(&data);
  run_report report = {.was_overcome = status == IMPEL_OK};
  if (how->failed()) snprintf(report.failed_call, sizeof report.failed_call, "%s", how->failed());
  how->fail(0, false);

  if (status != IMPEL_OK) {
    EXPECT(report.failed_call[0]);
    if (getenv("IMPEL_LOG")) fprintf(stderr, "%s failed: %s\n", report.failed_call, impel_last_error());
    check_refusal(how, &data, status);
    workload_refill(&data);
    IMPEL_CHECK(chosen->run(&data));
  }
  EXPECT(workload_is_right(&data, chosen));
  workload_free(&data);
  impel_release_scratch();
  report.held = take_holdings();
  return report;
}

static run_report run_in_new_process(const setting *how, const exercise *chosen, long count, bool lasts) {
  char number[32];
  snprintf(number, sizeof number, "%ld", count);
  const char *const arguments[] = {"sweep", how->name, lasts ? "--lasting" : "--once", chosen->name, number, NULL};
  each_cache_file(remove_file);
  int ends[2];
  EXPECT(pipe2(ends, O_CLOEXEC) == 0);
  const bool ok = succeeds(start_self(arguments, ends[1]));
  if (!ok) fprintf(stderr, "To repeat it: sweep %s %s %s %s\n", arguments[1], arguments[2], arguments[3], number);
  run_report report;
  EXPECT(ok && read(ends[0], &report, sizeof report) == sizeof report && close(ends[0]) + close(ends[1]) == 0);
  return report;
}

// What a process holds after a failure and a second try is what it holds after one clean call.
static void require_no_leak(const run_report *report, const run_report *clean, long count) {
  if (strcmp(report->held.text, clean->held.text) != 0)
    test_failed(__FILE__, __LINE__, "After step %ld (%s) failed, the library holds\n  %s, and not\n  %s.", count,
                report->failed_call, report->held.text, clean->held.text);
}

// Returns the number of steps.
static long sweep(const setting *how, const exercise *chosen) {
  printf("%s: ", chosen->name);
  fflush(stdout);
  const run_report clean = run_in_new_process(how, chosen, 0, false);
  for (long count = 1;; count++) {
    run_report report = run_in_new_process(how, chosen, count, false);
    if (!report.failed_call[0]) {
      printf("%ld steps\n", count - 1);
      return count - 1;
    }
    require_no_leak(&report, &clean, count);
    if (!report.was_overcome) continue;
    // The library tried again, or did without. Now the failure stays.
    report = run_in_new_process(how, chosen, count, true);
    require_no_leak(&report, &clean, count);
  }
}

int main(int count, char **arguments) {
  EXPECT(count >= 2);
  const setting *how = settings;
  while (strcmp(how->name, arguments[1]) != 0) EXPECT(++how < settings + COUNT_OF(settings));

  if (count == 5 && arguments[2][0] == '-') {
    const run_report report = run_once(how, exercise_named(arguments[3]), strtol(arguments[4], NULL, 10),
                                       strcmp(arguments[2], "--lasting") == 0);
    return fwrite(&report, sizeof report, 1, stdout) != 1;
  }

  use_new_cache();
  long steps = 0;
  for (int i = 2; i < count; i++) steps += sweep(how, exercise_named(arguments[i]));
  for (const exercise *next = exercises; count == 2 && next->name; next++) steps += sweep(how, next);
  EXPECT(steps > 0);
  return 0;
}
