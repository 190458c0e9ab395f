#include "exec/queued/step.h"

#include <string.h>

bool step_has_result(const queued_step *planned) {
  switch (planned->kind) {
  case STEP_reduce:
  case STEP_find:
  case STEP_extreme:
  case STEP_select:
  case STEP_reduce_runs: return true;
  case STEP_merge: return planned->merge.rule != MERGE_ALL;
  default: return false;
  }
}

void step_aim(queued_step *planned, void *result) {
  switch (planned->kind) {
  case STEP_reduce: planned->reduce.result = result; break;
  case STEP_find: planned->find.position = result; break;
  case STEP_extreme: planned->extreme.position = result; break;
  case STEP_select: planned->select.count = result; break;
  case STEP_reduce_runs: planned->reduce_runs.count = result; break;
  case STEP_merge: planned->merge.count = result; break;
  default: break;
  }
}

static bool is_small(const view *range) { return !range || range->type->size <= MAX_DEFERRED_BYTES; }

bool step_suits_a_stream(const queued_step *planned) {
  switch (planned->kind) {
  case STEP_reduce: return is_small(planned->reduce.in);
  case STEP_scan: return is_small(planned->scan.in);
  case STEP_reduce_runs: return is_small(planned->reduce_runs.values);
  case STEP_reduce_segments: return is_small(planned->reduce_segments.in);
  default: return true;
  }
}

bool step_run(const backend *engines, work *task, const queued_step *planned) {
#define RUN_ENGINE(engine) \
  case STEP_##engine: return engines->engine(task, &planned->engine);
  switch (planned->kind) {
    EACH_ENGINE(RUN_ENGINE)
  case STEP_move: break;
  }
  const impel_place here = {IMPEL_PLACE_DEVICE, task->device}; // the host's back end never asks
  return engines->move_bytes(task, planned->move.to, here, planned->move.from, here, planned->move.bytes);
}

enum { MAX_LIMITED_VIEWS = 3 };

// The views that are as long as the input. The first is the input itself, and the others may be null.
typedef struct limited_views {
  const view *each[MAX_LIMITED_VIEWS];
} limited_views;

static limited_views views_under_limit(const queued_step *planned) {
  switch (planned->kind) {
  case STEP_copy: return (limited_views){{planned->copy.in, planned->copy.out, planned->copy.mask}};
  case STEP_scan: return (limited_views){{planned->scan.in, planned->scan.out, planned->scan.runs.keys}};
  case STEP_select: return (limited_views){{planned->select.in, planned->select.keep}};
  case STEP_sort: return (limited_views){{planned->sort.keys, planned->sort.values}};
  default: return (limited_views){{planned->reduce.in}};
  }
}

// Engines never get an empty input.
static void answer_for_nothing(const queued_step *planned) {
  if (planned->kind == STEP_select) *planned->select.count = 0;
  if (planned->kind == STEP_reduce)
    memcpy(planned->reduce.result, planned->reduce.empty, planned->reduce.in->type->size);
}

// Engines know a view that stands twice in a job by its address, so the views themselves are shortened.
bool step_run_limited(const backend *engines, work *task, const queued_step *planned, uint64_t count) {
  const limited_views views = views_under_limit(planned);
  if (count >= (uint64_t)views.each[0]->length) return step_run(engines, task, planned);
  if (count == 0) {
    answer_for_nothing(planned);
    return true;
  }
  int64_t lengths[MAX_LIMITED_VIEWS] = {0};
  for (int k = 0; k < MAX_LIMITED_VIEWS; k++) {
    if (!views.each[k]) continue;
    lengths[k] = views.each[k]->length;
    ((view *)views.each[k])->length = (int64_t)count;
  }
  const bool ok = step_run(engines, task, planned);
  for (int k = MAX_LIMITED_VIEWS - 1; k >= 0; k--)
    if (views.each[k]) ((view *)views.each[k])->length = lengths[k];
  return ok;
}
