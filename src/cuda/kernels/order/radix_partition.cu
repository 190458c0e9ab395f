// Cuts regions into buckets of neighbouring keys, round after round, until only pieces are left.
#include "order/radix_count.cuh"
#include "order/radix_scatter.cuh"
#include "order/radix_survey.cuh"
#include "phases.cuh"

// The phases of a round. Their tasks are regions, chunks and tiles.
enum { SURVEY, COUNT, SCATTER, PHASES_PER_ROUND };

INLINE PhasePlan plan_phase(round_totals &totals, int phase) {
  const round_totals counted = totals;
  if (phase % PHASES_PER_ROUND == COUNT) return {counted.chunks, false};
  if (phase % PHASES_PER_ROUND == SCATTER) return {counted.tiles, counted.next_regions == 0};
  totals = {};
  return {counted.next_regions, false};
}

// The host clears the totals only if there is a list.
INLINE void take_region(const radix_parameters &job, u32 index, int round) {
  const long_segment *list = round > 0 ? job.next_regions : job.scope.listed;
  if (!list && threadIdx.x == 0) *job.totals = {};
  const long_segment extent = list ? list[index] : long_segment{0, job.scope.length, 0};
  if (extent.length > PIECE_CAPACITY)
    survey_region(job, extent, index, round);
  else if (threadIdx.x == 0)
    add_pieces(job, extent.begin, extent.length, HOME);
}

// Chunks go upwards and tiles downwards, so that each phase starts with what is still in the cache.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_partition(const __grid_constant__ Bindings bindings, const __grid_constant__ radix_parameters job) {
  __shared__ Phases phases;
  const Context context = begin_kernel(bindings);
  const auto plan = [&](int phase) { return plan_phase(job.totals->round, phase); };
  phases.begin(segments_in(job.scope));
  for (Task task; (task = phases.next(context, plan)).phase >= 0;) {
    switch (task.phase % PHASES_PER_ROUND) {
    case SURVEY: take_region(job, task.index, task.phase / PHASES_PER_ROUND); break;
    case COUNT: count_chunk(job, job.totals->round.chunks - 1 - task.index); break;
    default: scatter_tile(job, task.index, [&] { phases.draw_ahead(context); });
    }
  }
  phases.end(context);
}
