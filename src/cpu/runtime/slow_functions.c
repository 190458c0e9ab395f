#include "cpu/runtime/slow_functions.h"

#include "cpu/runtime/team.h"
#include "cpu/runtime/waiting.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/functions.h"

enum {
  PARTS = 64,
  SLOW_PART_NANOSECONDS = 2000,
  SLOW_TILE_NANOSECONDS = 100000, // worth waking threads for
  TIMED_PARTS = 2,                // one alone may have met a cold cache or a page fault
};

typedef struct application {
  struct work *work;
  const function *applied;
  void *out;
  const void *const *in;
  int64_t count, part;
  _Atomic int64_t claimed;
} application;

static void apply_between(const application *job, interval own) {
  const function *applied = job->applied;
  const void *in[IMPEL_MAX_INPUTS];
  for (int k = 0; k < applied->arity; k++) in[k] = element_at(job->in[k], own.begin, applied->parameters[k]->size);
  apply_function(job->work, applied, job->out ? element_at(job->out, own.begin, applied->result->size) : NULL, in,
                 (size_t)(own.end - own.begin));
}

static void apply_parts(worker *self, void *context) {
  application *job = context;
  for (int64_t part; (part = worker_claim(self, &job->claimed)) * job->part < job->count;)
    apply_between(job, part_of(part, job->part, job->count));
}

static bool part_is_slow(const application *job, int64_t part) {
  const int64_t start = nanoseconds_now();
  apply_between(job, part_of(part, job->part, job->count));
  const int64_t taken = nanoseconds_now() - start;
  return taken >= SLOW_PART_NANOSECONDS && taken * job->count >= SLOW_TILE_NANOSECONDS * job->part;
}

bool apply_with_help(struct work *work, const function *applied, void *out, const void *const *in, size_t count) {
  application job = {work, applied, out, in, (int64_t)count, parts_needed((int64_t)count, PARTS), TIMED_PARTS};
  int64_t timed = 0;
  bool is_slow = true;
  while (is_slow && timed < TIMED_PARTS) is_slow = part_is_slow(&job, timed++);
  if (is_slow) {
    // Outputs are already written, so a lack of memory must not fail the call.
    struct work helpers_work = {.threads = work->threads, .why = &(failure){.status = IMPEL_OK}};
    const int64_t parts_left = parts_needed(job.count, job.part) - TIMED_PARTS;
    const team helpers = {.work = &helpers_work, .size = (int)part_length(0, team_limit(work), parts_left)};
    if (team_run(&helpers, apply_parts, &job)) return true;
  }
  apply_between(&job, (interval){timed * job.part, job.count});
  return is_slow;
}
