// Merges short inputs with a thread for each element, which searches the other runs for its place.
// That takes more comparisons than cutting the runs, but few steps in a row.
#include "block_sort.cuh"

// Where `key`, which is keys[own], goes when each MERGE_WAYS runs become one. `run_length` is a power of two.
template <class IsLess>
INLINE int merged_position(const Key *keys, int length, int run_length, int own, const Key &key, IsLess is_less) {
  int ends[MERGE_WAYS - 1]; // of the part of each other run that goes before the key
#pragma unroll
  for (int k = 0; k < MERGE_WAYS - 1; k++) ends[k] = (own ^ (k + 1) * run_length) & -run_length;

  // A last step of 1 lets a whole run be taken.
  int position = (own & -(MERGE_WAYS * run_length)) + (own & (run_length - 1));
#pragma unroll 1
  for (int reach = run_length; reach > 0; reach /= 2) {
    const int step = most(reach / 2, 1);
    Key rivals[MERGE_WAYS - 1];
#pragma unroll
    for (int k = 0; k < MERGE_WAYS - 1; k++) rivals[k] = keys[least(ends[k] + step, length) - 1];
#pragma unroll
    for (int k = 0; k < MERGE_WAYS - 1; k++) {
      const bool wins_ties = ends[k] < own;
      const bool goes_before = ends[k] + step <= length && is_less(choose(wins_ties, key, rivals[k]),
                                                                   choose(wins_ties, rivals[k], key)) != wins_ties;
      if (goes_before) ends[k] += step, position += step;
    }
  }
  return position;
}

INLINE int side_before(const rank_merge_parameters &job, int pass) { return (job.passes - pass) % 2; }

// Sorts each THREADS elements.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_rank_tiles(const __grid_constant__ Bindings bindings, const rank_merge_parameters job) {
  const Context context = begin_kernel(bindings);
  const auto is_less = key_order(context);
  auto &stage = shared_memory<KeyStage>();
  const int begin = blockIdx.x * THREADS, count = least(job.length - begin, THREADS), own = threadIdx.x;
  start_loading(stage, 0, Elements<Key>(job.arrays, HOME, begin), count);
  if constexpr (HAS_VALUES) stage.origins[own] = own;
  __shared__ int claims[THREADS]; // on each slot, by the latest run length
  claims[own] = 0;
  if (blockIdx.x == 0 && own < job.passes) job.drifts[own] = 0;
  await_copies();
  __syncthreads();

#pragma unroll 1
  for (int run_length = 1; run_length < count; run_length *= MERGE_WAYS) {
    const Key key = stage.keys[own];
    const int origin = stage.origin(own);
    const int slot = own < count ? merged_position(stage.keys, count, run_length, own, key, is_less) : own;
    if (__syncthreads_or(atomicExch(&claims[slot], run_length) == run_length)) break; // see block_sort.cuh
    stage.put(slot, key, origin);
    __syncthreads();
  }
  if (own < count) stage.store(Elements<Key>(job.arrays, side_before(job, 0), begin), own, stage.keys[own], own);
  end_kernel(context);
}

// A pass's drift is the change in the sum of the scrambled positions. It is zero unless two elements took one position.
// Returns the first of the passes before `end` that has any, or `end`.
INLINE int first_failed_pass(const rank_merge_parameters &job, int end) {
  const LaneMask failed = ballot(lane_index() < end && job.drifts[lane_index()] != 0);
  return failed ? first_lane(failed) : end;
}

// The passes after a failed one write nothing, so what it read is still whole. The last block brings that home.
INLINE void end_checked_pass(Context context, const rank_merge_parameters &job, u64 drift) {
  drift = block_reduce(drift, THREADS, Add());
  if (threadIdx.x == 0) atomicAdd(job.drifts + job.pass, drift);
  if (job.pass + 1 < job.passes || !is_last_block(context)) return;
  const Elements<Key> home(job.arrays, HOME), spare(job.arrays, SPARE);
  if (side_before(job, first_failed_pass(job, job.passes)) == SPARE) {
#pragma unroll 1
    for (int k = threadIdx.x; k < job.length; k += THREADS) {
      home.keys[k] = spare.keys[k];
      if constexpr (HAS_VALUES) home.values[k] = spare.values[k];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) signal_host(context);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_rank_runs(const __grid_constant__ Bindings bindings, const rank_merge_parameters job) {
  const Context context = begin_kernel(bindings);
  const Elements<Key> from(job.arrays, side_before(job, job.pass)), to(job.arrays, side_before(job, job.pass + 1));
  const int own = blockIdx.x * THREADS + threadIdx.x;
  const Key key = from.keys[least(own, job.length - 1)];
  int position = own;
  const bool is_sound = Less::is_true_order || first_failed_pass(job, job.pass) == job.pass;
  if (own < job.length && is_sound) {
    position = merged_position(from.keys, job.length, THREADS << 2 * job.pass, own, key, key_order(context));
    to.keys[position] = key;
    if constexpr (HAS_VALUES) to.values[position] = from.values[own];
  }
  if constexpr (Less::is_true_order)
    end_kernel(context);
  else
    end_checked_pass(context, job, scrambled(position) - scrambled(own));
}
