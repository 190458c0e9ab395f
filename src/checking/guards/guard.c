#include "checking/guards/guard.h"

#include "checking/guards/constants.h"
#include "checking/guards/diagnosis.h"
#include "gpu/runtime/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// On the device, the report is followed by the earlier constants and the regions.
typedef struct guard {
  struct guard *next;
  guard_report report, *on_device;
  const void **earlier_constants;
  region_table table;
} guard;

static bool upload(launcher *run, guard *armed, size_t constant_bytes, program *kernels) {
  const region_table *table = &armed->table;
  const size_t table_bytes = table->count * sizeof *table->regions;
  armed->on_device =
      pool_take(run->gpu, IMPEL_PLACE_DEVICE, sizeof armed->report + constant_bytes + table_bytes, run->work->why);
  if (!armed->on_device) return false;
  char *constants = (char *)(armed->on_device + 1), *regions = constants + constant_bytes;
  guard_words words = {.regions = (guard_region *)regions,
                       .region_count = table->count,
                       .earlier_constants = constants,
                       .report = armed->on_device};
  memcpy(words.likely, table->likely, sizeof words.likely);
  memcpy(kernels->arguments.words, &words, sizeof words);
  return launcher_copy(run, armed->on_device, &armed->report, sizeof armed->report) &&
         launcher_copy(run, constants, armed->earlier_constants, constant_bytes) &&
         (table_bytes == 0 || launcher_copy(run, regions, table->regions, table_bytes));
}

bool guard_arm(launcher *run, program *kernels) {
  size_t constant_bytes = 0;
  guard *armed = malloc(sizeof *armed);
  if (armed) {
    *armed =
        (guard){run->guards, .report.lowest = UINT64_MAX, .earlier_constants = constants_of(run->gpu, &constant_bytes)};
    run->guards = armed;
  }
  if (!armed || !armed->earlier_constants)
    return fail(run->work->why, IMPEL_ERROR_MEMORY, "The host is out of memory for a kernel's guards.");
  return regions_collect(&armed->table, kernels, run->gpu->index, run->work->why) &&
         upload(run, armed, constant_bytes, kernels);
}

// The words for a report's element and for its count. Either may be empty.
typedef struct tally {
  char element[48], count[96];
} tally;

static tally tally_of(const launcher *run, const guard_report *report) {
  tally words = {"", ""};
  const bool has_element = report->lowest <= INT64_MAX;
  if (has_element)
    snprintf(words.element, sizeof words.element, ", element %llu",
             report->lowest + (uint64_t)run->work->first_element);
  if (report->count > 1)
    snprintf(words.count, sizeof words.count, " This is %s of %llu faults.", has_element ? "the lowest" : "one",
             report->count);
  return words;
}

static bool report_pointer(const launcher *run, const guard *tripped) {
  static const char *const uses[] = {[USE_READ] = "read", [USE_WRITE] = "write", [USE_ATOMIC] = "atomic update"};
  const guard_report *report = &tripped->report;
  const fault *first = &report->first;
  char deed[64] = "call";
  if (first->position != USE_CALL)
    snprintf(deed, sizeof deed, "%s of %llu byte%s", uses[first->position], (unsigned long long)first->limit,
             first->limit == 1 ? "" : "s");
  const tally words = tally_of(run, report);
  text cause = {0};
  diagnose(&cause, report, &tripped->table, run->gpu->index);
  fail(run->work->why, IMPEL_ERROR_ACCESS, "invalid %s in %s%s: address 0x%llx %s%s", deed, report->site, words.element,
       (unsigned long long)first->value, cause.out_of_memory ? "is out of reach." : cause.data, words.count);
  text_free(&cause);
  return false;
}

// The call words a fault of any other kind. An assert's own statement is the C library's text, which says nothing.
static void hand_over(const launcher *run, const guard_report *report, fault *raised) {
  static _Thread_local char scene[GUARD_SITE_BYTES + 2 * sizeof(tally)];
  const tally words = tally_of(run, report);
  const char *quote = report->first.kind == FAULT_ASSERTION ? strstr(report->site, ", at `") : NULL;
  snprintf(scene, sizeof scene, "That was in %.*s%s.%s", quote ? (int)(quote - report->site) : GUARD_SITE_BYTES,
           report->site, words.element, words.count);
  *raised = report->first;
  run->work->fault_scene = scene;
}

bool guards_collect(launcher *run, bool ok, fault *raised) {
  for (guard *each = run->guards; ok && each; each = each->next)
    ok = launcher_copy(run, &each->report, each->on_device, sizeof each->report);
  ok = launcher_wait(run) && ok;

  // Later programs work on what the first fault left.
  const guard *first = NULL;
  for (const guard *each = run->guards; ok && each; each = each->next)
    if (each->report.count > 0) first = each;
  if (first && first->report.first.kind == FAULT_POINTER)
    ok = report_pointer(run, first);
  else if (first)
    hand_over(run, &first->report, raised);

  while (run->guards) {
    guard *done = run->guards;
    run->guards = done->next;
    if (done->report.constants) constants_add(run->gpu, done->report.constants);
    pool_give_back(done->on_device);
    free(done->earlier_constants);
    regions_free(&done->table);
    free(done);
  }
  return ok;
}
