// The length alone cuts the range into blocks. Workers fold them in any order, and the last one folds their totals.
#include "cpu/engines/engines.h"
#include "cpu/engines/parts/exact_sums.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/range_fold.h"
#include "cpu/tiles/short_views.h"

enum { SMALLEST_BLOCK_BYTES = 128 << 10, FEWEST_BLOCK_ELEMENTS = 128, MOST_BLOCKS = 2048 };

typedef struct reduce_state {
  const reduce_job *job;
  range_fold plan;
  int64_t block_length, block_count;
  shared_buffer totals;
} reduce_state;

static void deliver(const operation *with, const reduce_job *job, void *total) {
  if (job->init) combine(with, total, job->init, total);
  scalar_write(job->result, total);
}

static void reduce_blocks(worker *self, void *context) {
  const reduce_state *state = context;
  const operation *with = &state->plan.with;
  void *totals = worker_shared(self, state->totals);
  for (int64_t block; (block = worker_take(self, state->block_count)) >= 0;)
    range_fold_run(&state->plan, self, element_at(totals, block, with->size),
                   part_of(block, state->block_length, state->job->in->length));
  if (!worker_is_last(self)) return;
  if (state->block_count > 1) fold(with, totals, totals, (size_t)state->block_count);
  deliver(with, state->job, totals);
}

LONG_WAY static bool reduce_by_blocks(struct work *work, const reduce_job *job) {
  const view *in = job->in;
  const size_t size = in->type->size;
  team crew = team_for(work, in->length, view_cost(in) + function_cost(job->op));
  reduce_state state = {.job = job, .plan = range_fold_plan(&crew, job->op, in)};
  state.block_length = state.plan.tile_length;
  while (state.block_length * (int64_t)size < SMALLEST_BLOCK_BYTES || state.block_length < FEWEST_BLOCK_ELEMENTS ||
         state.block_length < in->length / MOST_BLOCKS)
    state.block_length *= 2;
  state.block_count = parts_needed(in->length, state.block_length);
  state.totals = team_reserve_shared(&crew, (size_t)state.block_count * size);
  return team_run(&crew, reduce_blocks, &state);
}

bool cpu_reduce(struct work *work, const reduce_job *job) {
  if (job->op->kind == FUNCTION_EXACT_PLUS) return exact_reduce(work, job);
  const view *in = job->in;
  const bool is_stored_tile = view_is_contiguous(in) && in->step <= SHORT_BYTES && in->length * in->step <= TILE_BYTES;
  if (!is_stored_tile && !view_is_short(in)) return reduce_by_blocks(work, job);
  short_buffer spare;
  const operation with = operation_of(work, job->op);
  fold(&with, &spare, read_short_view(work, in, &spare), (size_t)in->length);
  if (!has_faulted(work)) deliver(&with, job, &spare);
  return true;
}
