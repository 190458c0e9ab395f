// All rounds from the job's on, in one kernel. They go on until only pieces are left.
#include "parts/phases.cuh"
#include "radix_count.cuh"
#include "radix_scatter.cuh"
#include "radix_survey.cuh"

INLINE PhasePlan plan_phase(const radix_parameters &job, int phase) {
  const int round = phase / STEPS_PER_ROUND;
  const round_totals &totals = job.totals->rounds[round];
  if (phase % STEPS_PER_ROUND == SURVEY) return {regions_in(job, round), false};
  if (phase % STEPS_PER_ROUND == COUNT) return {totals.stripes, false};
  return {totals.tiles, totals.next_regions == 0};
}

// Stripes go upwards and tiles downwards, so that each step starts with what is still in the cache.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_partition(const __grid_constant__ Bindings bindings, const __grid_constant__ radix_parameters job) {
  __shared__ Phases phases;
  const Context context = begin_kernel(bindings);
  const u32 regions = regions_in(job, job.round);
  if (regions == 0) return;
  phases.begin(job.round * STEPS_PER_ROUND, regions);
  for (Task task; (task = phases.next(context, [&](int phase) { return plan_phase(job, phase); })).phase >= 0;) {
    const int round = task.phase / STEPS_PER_ROUND;
    switch (task.phase % STEPS_PER_ROUND) {
    case SURVEY: take_region(job, task.index, round); break;
    case COUNT: count_stripe(job, job.totals->rounds[round].stripes - 1 - task.index); break;
    default: scatter_tile(job, task.index);
    }
  }
  phases.end(context);
}
