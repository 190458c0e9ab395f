#include "checking/guards/guard.h"

#include "checking/guards/answers.h"
#include "checking/guards/diagnosis.h"
#include "checking/guards/regions.h"
#include "gpu/jit/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool measure_stack(const module *loaded, guard_words *words, failure *why) {
  size_t limit = 0;
  if (!driver_check(driver.cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE), "measure the stacks", why)) return false;
  words->stack_bytes = limit > loaded->frame_bytes ? limit - loaded->frame_bytes : 0;
  return true;
}

// A proof by indices never reaches into the array before. gpu/engines/parts/aliasing.c relies on that.
static guard_capture armed(const gpu *device, guard_capture given) {
  bool starts_array = false;
  const guard_region region = region_of_captured(device, given.region, &starts_array);
  const uint64_t offset = given.region.begin - region.begin, size = given.length;
  if (size == 0 || offset > region.bytes) return (guard_capture){.region = region};
  const uint64_t before = starts_array ? 0 : offset / size;
  return (guard_capture){region, before, before + (region.bytes - offset) / size};
}

bool guards_arm(const gpu *device, program *kernels, const struct work *work) {
  static atomic_ullong launch_count;
  const module *loaded = kernels->module;
  guard_words *words = (guard_words *)&kernels->arguments.words[loaded->guard_word];
  words->launch = atomic_fetch_add_explicit(&launch_count, 1, memory_order_relaxed) + 1;
  guard_capture *captured = (guard_capture *)(words + 1);
  for (unsigned k = 0; k < words->captured_count; k++) captured[k] = armed(device, captured[k]);
  return (loaded->stack_slack == 0 || measure_stack(loaded, words, work->why)) &&
         (!loaded->looks_up || answers_prepare(device, words, work->checks_fully, work->why));
}

// ---- Reports

// The words for a fault's element and for its count. Either may be empty.
typedef struct tally {
  char element[48], count[96];
} tally;

static tally tally_of(const struct work *work, const fault_report *report) {
  tally words = {"", ""};
  const uint64_t lowest = ~report->precedence;
  const bool has_element = lowest <= INT64_MAX;
  if (has_element)
    snprintf(words.element, sizeof words.element, ", element %llu", (unsigned long long)lowest + work->first_element);
  if (report->count > 1)
    snprintf(words.count, sizeof words.count, " This is %s of %s%llu faults.", has_element ? "the lowest" : "one",
             report->refusals >= MAX_REFUSALS ? "at least " : "", report->count);
  return words;
}

// The function that met a fault.
typedef struct culprit {
  const user_function *user;
  const translation *translated;
} culprit;

static void find_label(culprit met_by, int number, char label[LABEL_BYTES]) {
  if (met_by.user && number != 0) translation_label(met_by.user, met_by.translated, abs(number), label);
}

static void report_pointer(const struct work *work, culprit met_by, const fault *met, const fault_report *report,
                           const char *site) {
  static const char *const uses[] = {[USE_READ] = "read", [USE_WRITE] = "write", [USE_ATOMIC] = "atomic update"};
  const refused_access access = unpack_access(report->access);
  char deed[64] = "call";
  if (access.use != USE_CALL)
    snprintf(deed, sizeof deed, "%s of %llu byte%s", uses[access.use], (unsigned long long)met->site,
             met->site == 1 ? "" : "s");
  char object[LABEL_BYTES] = "a variable";
  find_label(met_by, access.object, object);
  text cause = {0};
  diagnose(&cause, met, access, object, work->device);
  const tally words = tally_of(work, report);
  fail(work->why, IMPEL_ERROR_ACCESS, "invalid %s in %s%s: %s%s", deed, site, words.element,
       cause.out_of_memory ? "the address is out of reach." : cause.data, words.count);
  text_free(&cause);
}

static void report_stack(const struct work *work, const fault *met, const fault_report *report, const char *site) {
  const tally words = tally_of(work, report);
  fail(work->why, IMPEL_ERROR_LIMIT,
       "stack overflow in %s%s: the recursion needs more than the %lld bytes that each thread has. Write it as a loop, "
       "or raise the device's cudaLimitStackSize.%s",
       site, words.element, met->limit, words.count);
}

// The call words a fault of any other kind. An assert's own statement is the C library's text, which says nothing.
static void hand_over(struct work *work, const fault *met, const fault_report *report, const char *site) {
  static _Thread_local char scene[LABEL_BYTES + 2 * sizeof(tally)];
  const tally words = tally_of(work, report);
  const char *quote = met->kind == FAULT_ASSERTION ? strstr(site, ", at `") : NULL;
  snprintf(scene, sizeof scene, "That was in %.*s%s.%s", (int)(quote ? (size_t)(quote - site) : strlen(site)), site,
           words.element, words.count);
  work->fault = *met;
  work->fault_scene = scene;
}

void guards_explain(struct work *work, const module *met_in, fault met, const fault_report *report) {
  culprit met_by = {0};
  if (met_in) met_by.user = module_function(met_in, met.subject, &met_by.translated);
  met.subject = met_by.user ? met_by.user->id : 0;
  char site[LABEL_BYTES] = "a function";
  find_label(met_by, (int)report->statement, site);
  if (met.kind == FAULT_POINTER)
    report_pointer(work, met_by, &met, report, site);
  else if (met.kind == FAULT_STACK)
    report_stack(work, &met, report, site);
  else
    hand_over(work, &met, report, site);
}
