#include "queued.h"

enum { BURST = 100 }; // few enough that no queue fills up

IMPEL_MAP_WITH(bool, keeps, (uint8_t limit;), (int32_t x), { return (uint8_t)x < env.limit; });

typedef struct burst {
  impel_queue *queue;
  impel_range sum, count;
} burst;

static impel_status call(const trial *stage, const burst *own) {
  const impel_job *job = &stage->ours;
  switch (stage->what->kind) {
  case TRANSFORM: return impel_transform(job->out[0], impel_plus, job->in[0], job->in[1], .queue = own->queue);
  case REDUCE: return impel_reduce(own->sum, job->in[0], .queue = own->queue);
  case SCAN: return impel_inclusive_scan(job->out[0], job->in[0], .queue = own->queue);
  case COPY_IF:
    return impel_copy_if(job->out[0], own->count, job->in[0], impel_bind(keeps, (uint8_t)job->parameter),
                         .queue = own->queue);
  default: return impel_sort(job->out[0], .queue = own->queue);
  }
}

// The first call on a queue gets its scratch.
static impel_status run_burst(trial *stage, const burst *own, double *time_us) {
  IMPEL_TRY(call(stage, own));
  const double start = now_us();
  for (int k = 0; k < BURST; k++) IMPEL_TRY(call(stage, own));
  *time_us = (now_us() - start) / BURST;
  IMPEL_TRY(impel_queue_wait(own->queue));
  if (stage->what->kind == REDUCE) return impel_get(&stage->ours.sum, own->sum, 0);
  return stage->what->kind == COPY_IF ? impel_get(&stage->ours.count, own->count, 0) : IMPEL_OK;
}

impel_status queued_run(trial *stage, double *time_us) {
  const impel_place place = stage->where->place;
  burst own = {.sum = impel_alloc(place, float, 1), .count = impel_alloc(place, size_t, 1)};
  impel_status status = impel_queue_create(&own.queue, place);
  if (status == IMPEL_OK) status = run_burst(stage, &own, time_us);
  impel_queue_free(own.queue);
  impel_free(own.sum, own.count);
  return status;
}
