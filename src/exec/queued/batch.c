#include "exec/queued/batch.h"

#include "core/process/threads.h"
#include "exec/queued/limit.h"

typedef struct kept_job {
  any_job job;
  struct kept_job *next;
} kept_job;

struct batch {
  errand errand;
  impel_queue *queue;
  const call_origin *origin;
  kept_job *first, **last;
  int threads;
  thread_settings callers;
  struct block *blocks;
  atomic_int owners; // of the blocks, which hold this struct too
};

batch *batch_begin(call *c, impel_queue *queue, const call_origin *origin) {
  c->arena_used = sizeof c->arena; // the arena is gone by the time that the jobs run
  batch *made = call_memory(c, sizeof *made);
  if (made) *made = (batch){.queue = queue, .origin = origin, .last = &made->first, .owners = 1};
  return made;
}

bool batch_add(batch *jobs, call *c, const any_job *job) {
  kept_job *kept = call_memory(c, sizeof *kept);
  if (!kept) return false;
  *kept = (kept_job){*job, NULL};
  *jobs->last = kept;
  jobs->last = &kept->next;
  return true;
}

static void release(batch *jobs) {
  if (--jobs->owners == 0) blocks_free(jobs->blocks);
}

static void run_jobs(errand *self, late_failure *late) {
  batch *jobs = (batch *)self;
  const impel_place place = jobs->queue->place;
  struct work work = {.device = place.device, .threads = jobs->threads, .why = &late->why};
  thread_settings_adopt(&jobs->callers);
  for (const kept_job *each = jobs->first; each && late_is_ok(late); each = each->next) {
    job_run_within_limit(backend_of(place), &work, &each->job);
    late->fault = work.fault;
  }
  late->culprit = jobs->origin;
  release(jobs);
}

uint64_t batch_submit(batch *jobs, call *c) {
  if (!jobs->first || !call_is_ok(c)) return 0;
  jobs->errand = (errand){.run = run_jobs, .held_bytes = blocks_bytes(c->blocks)};
  jobs->threads = c->work.threads;
  jobs->callers = thread_settings_now();
  jobs->owners++;
  return runner_submit(jobs->queue->thread, &jobs->errand);
}

void batch_end(batch *jobs, call *c) {
  jobs->blocks = c->blocks;
  c->blocks = NULL;
  release(jobs);
}
