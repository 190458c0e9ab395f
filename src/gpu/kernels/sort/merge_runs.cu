// The passes of a stable merge sort, which follow sort_tiles.cu. Each merges four runs into one.
#include "placed_tiles.cuh"

// The four runs that a pass merges into a tile and its neighbours. The last of them may be short or empty.
struct Runs {
  i64 begin, length, run_length;
  i64 rank; // of the tile's first element in their merge

  INLINE Runs(const PlacedTile &tile, int pass) {
    const i64 first_tile = tile.index & -(i64(MERGE_WAYS) << 2 * pass);
    run_length = i64(TILE) << 2 * pass;
    begin = tile.segment_begin + first_tile * TILE;
    length = least(tile.segment_length - first_tile * TILE, MERGE_WAYS * run_length);
    rank = (tile.index - first_tile) * TILE;
  }

  // How many of the first `count` elements, as they lie, belong to a run.
  INLINE i64 part_of(int run, i64 count) const { return most(0ll, least(count - run * run_length, run_length)); }
  INLINE i64 length_of(int run) const { return part_of(run, length); }
  INLINE bool is_at_last_tile() const { return rank + TILE >= length; }
};

INLINE bool is_idle_pass(const merge_sort_parameters &job) { return job.most_passes && job.pass >= *job.most_passes; }

// Whether, of four neighbouring lanes, this is the first with the least key. Under any order, one with a key is.
template <class IsLess> INLINE bool has_least(const Key &key, bool has_key, IsLess is_less) {
  const int own = lane_index();
  const LaneMask neighbours = ((LaneMask(1) << MERGE_WAYS) - 1) << (own & -MERGE_WAYS);
  const LaneMask entrants = ballot(has_key) & neighbours;
  bool beats_all = has_key;
#pragma unroll
  for (int k = 1; k < MERGE_WAYS; k++) {
    const Key rival = shuffle(key, own ^ k);
    const bool wins_ties = own < (own ^ k);
    if (has_key && entrants >> (own ^ k) & 1)
      beats_all &= is_less(choose(wins_ties, rival, key), choose(wins_ties, key, rival)) != wins_ties;
  }
  const LaneMask winners = ballot(beats_all) & neighbours;
  return first_lane(winners ? winners : entrants) == own;
}

constexpr int CUT_BITS = 58; // the number of the pass lies above these
constexpr i64 CUT_MASK = (1ll << CUT_BITS) - 1;

// Four lanes find how many elements of each run go before a tile. Each looks a stride ahead in its run. Fewer than a
// stride of any run go before the least of these keys, so while enough are missing, that whole stride can be taken.
extern "C" __global__ void __launch_bounds__(CUT_THREADS)
    impel_cut_runs(const __grid_constant__ Bindings bindings, const merge_sort_parameters job) {
  const auto is_less = key_order(begin_kernel(bindings));
  const int cut_in_warp = lane_index() / MERGE_WAYS;
  const i64 index = (i64(blockIdx.x) * (CUT_THREADS / WARP) + warp_index()) * CUTS_IN_A_WARP + cut_in_warp;
  if (is_idle_pass(job)) return;
  const PlacedTile tile = PlacedTile::at(job, least(index, tiles_in(job.scope) - 1));
  const bool is_needed = index < tiles_in(job.scope) && job.pass < tile.passes();
  const Runs runs(tile, job.pass);
  const int run = threadIdx.x % MERGE_WAYS;
  const Key *keys = Elements<Key>(job.arrays, tile.side_before(job.pass), runs.begin + run * runs.run_length).keys;

  i64 taken = 0;
  for (i64 missing = is_needed ? runs.rank : 0; __any_sync(ALL_LANES, missing > 0);) {
    const int bits = 63 - __clzll(divide_up(u64(missing), u64(MERGE_WAYS)) | 1);
    const i64 stride = 1ll << bits;

    // A stride serves for up to four steps. Their keys load together, since the wait for memory is most of a step.
    const int steps = least<i64>(MERGE_WAYS, (missing - MERGE_WAYS * (stride - 1) + stride - 1) >> bits);
    const int strides_in_run = least<i64>(steps, (runs.length_of(run) - taken) >> bits);
    Key ahead[MERGE_WAYS] = {};
#pragma unroll
    for (int k = 0; k < MERGE_WAYS; k++)
      if (k < strides_in_run) ahead[k] = keys[taken + (k + 1) * stride - 1];
    int strides_taken = 0;
#pragma unroll 1
    for (int step = 0; step < MERGE_WAYS; step++) {
      const bool takes = has_least(ahead[0], step < steps && strides_taken < strides_in_run, is_less);
#pragma unroll
      for (int k = 1; k < MERGE_WAYS; k++) ahead[k - 1] = choose(takes, ahead[k], ahead[k - 1]);
      strides_taken += takes;
    }
    taken += strides_taken * stride, missing -= steps * stride;
  }
  const i64 next_taken = shuffle_down(taken, MERGE_WAYS);
  if (!is_needed) return;

  // Two warps find the cut at their border. They can disagree if the order changes its answers.
  const u64 mark = u64(job.pass + 1) << CUT_BITS, earlier = atomicExch(&job.cuts[index].taken[run], mark | taken);
  const bool disagrees = earlier >= mark && earlier != (mark | taken);
  const bool crosses = cut_in_warp < CUTS_IN_A_WARP && !runs.is_at_last_tile() && next_taken < taken;
  if (disagrees || crosses) job.have_crossed[index - tile.index] = true;
}

// Loads each run's part of a tile, and notes the slots at which the parts end.
// Cuts cross only if the order contradicts itself. Each tile then takes the elements that lie in it, to lose none.
INLINE void load_parts(KeyStage &stage, const merge_sort_parameters &job, const PlacedTile &tile, u32 index,
                       int *ends) {
  const Runs runs(tile, job.pass);
  const bool is_last = runs.is_at_last_tile(), have_crossed = job.have_crossed[index - tile.index];
  const run_cut from = job.cuts[index], to = job.cuts[index + !is_last];
  int slot = 0;
#pragma unroll
  for (int run = 0; run < MERGE_WAYS; run++) {
    const i64 first = have_crossed ? runs.part_of(run, runs.rank) : from.taken[run] & CUT_MASK;
    const i64 end = is_last        ? runs.length_of(run)
                    : have_crossed ? runs.part_of(run, runs.rank + TILE)
                                   : to.taken[run] & CUT_MASK;
    const int count = end - first;
    const i64 begin = runs.begin + run * runs.run_length + first;
    start_loading(stage, slot, Elements<Key>(job.arrays, tile.side_before(job.pass), begin), count);
    ends[run] = slot += count;
  }
  if constexpr (HAS_VALUES)
    for (int k = threadIdx.x; k < slot; k += THREADS) stage.origins[k] = k;
  await_copies();
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_merge_runs(const __grid_constant__ Bindings bindings, const merge_sort_parameters job) {
  const Context context = begin_kernel(bindings);
  each_own_tile(job, is_idle_pass(job) ? 0 : tiles_in(job.scope), [&](const PlacedTile &tile, u32 index) {
    if (job.pass >= tile.passes()) return;
    auto &stage = shared_memory<KeyStage>();
    int ends[MERGE_WAYS];
    load_parts(stage, job, tile, index, ends);

    // First the two pairs of parts, then the two results.
    const int own_slot = threadIdx.x * ITEMS, first_pair_slots = divide_up(ends[1], ITEMS) * ITEMS;
    MergeShare share = {0, ends[0], ends[1], own_slot};
    if (own_slot >= first_pair_slots) share = {ends[1], ends[2], ends[3], ends[1] + own_slot - first_pair_slots};
#pragma unroll 1
    for (int level = 0; level < 2; level++) {
      share.end_slot = least(share.end, share.first_slot + ITEMS);
      merge_in_stage(stage, share, key_order(context));
      share = {0, ends[1], ends[3], own_slot};
    }
    store_all(stage, Elements<Key>(job.arrays, tile.side_before(job.pass + 1), tile.begin()), ends[3]);
  });
  end_kernel(context);
}
