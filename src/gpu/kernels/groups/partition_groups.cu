// Moves the rows into partitions by a hash of their keys, so that a block of fold_partitions.cu meets few keys.
// A survey counts the rows of the finest partitions, and estimates the number of groups by a HyperLogLog sketch. Its
// last block then chooses how many partitions there are, and cuts the long ones into pieces.
// If IS_STABLE, the rows of a partition keep their order.
#include "jobs.h"
#include "moved_rows.cuh"
#include "parts/block.cuh"
#include "peers.cuh"

constexpr int TILE = THREADS * ITEMS, OWNERS = IS_STABLE ? THREADS / WARP : 1;
constexpr int REGISTERS = 1 << SKETCH_BITS, OWN_PARTITIONS = divide_up(PARTITIONS, THREADS);

// It has nothing in common with the hash that picks a table's slot.
INLINE u32 scrambled(Context context, const Key &key, u32 zero = 0) {
  const u64 code = Hash::apply(context, key) ^ zero;
  const u32 high = u32(code >> 32) * 0x9e3779b1u;
  u32 hash = u32(code) ^ (high ^ high >> 15) * 0x85ebca6bu;
  hash = (hash ^ hash >> 16) * 0x7feb352du;
  return (hash ^ hash >> 15) * 0x846ca68bu;
}

// Every thread gets the sum.
template <class T> INLINE T block_total(T value, T &before) {
  __shared__ T total;
  before = block_sum_before(value);
  if (threadIdx.x == THREADS - 1) total = before + value;
  __syncthreads();
  return total;
}

INLINE float estimate_groups(const grouping_plan &plan) {
  float weights = 0, unused = 0, ignored;
  for (int k = threadIdx.x; k < REGISTERS; k += THREADS) {
    const u32 rank = *(const volatile u32 *)&plan.sketch[k];
    weights += 1.0f / (1u << rank);
    unused += rank == 0;
  }
  const float estimate = 0.72f * REGISTERS * REGISTERS / block_total(weights, ignored);
  unused = block_total(unused, ignored);
  return estimate < 2.5f * REGISTERS && unused > 0 ? REGISTERS * logf(REGISTERS / unused) : estimate;
}

INLINE void make_plan(const partition_parameters &job) {
  grouping_plan &plan = *job.plan;
  const float groups = estimate_groups(plan);
  int partitions = job.fewest;
  while (partitions < job.most && groups > float(partitions) * (partitions < job.ample ? job.roomy : job.fitting))
    partitions *= 2;
  if (groups > float(partitions) * job.fitting || groups > 0.875f * job.room) {
    if (threadIdx.x == 0) plan.rows = job.length;
    return;
  }

  // Short pieces balance the blocks, but each piece of a partition writes its groups again.
  const i64 slices = most<i64>(least<i64>(MOST_SLICES / partitions, job.room / (4 * groups + 1)), 1);
  const i64 even = job.length / partitions;
  const int quarters = partitions >= MOST_SLICES && even < SHORTEST_SLICE ? 10 : 5; // many short ones even out
  const i64 longest = least<i64>(most(even / slices, least<i64>(even, SHORTEST_SLICE)) * quarters / 4, LONGEST_STRETCH);
  const int merged = job.most / partitions;

  // The pieces of long partitions come first, since they take their room in order.
  int pieces = 0;
#pragma unroll 1
  for (int cuts = 1; cuts >= 0; cuts--) {
    i64 rows = 0;
#pragma unroll 1
    for (int partition = threadIdx.x; partition - int(threadIdx.x) < partitions; partition += THREADS) {
      i64 length = 0, begin;
#pragma unroll 4
      for (int k = 0; k < merged && partition < partitions; k++)
        length += load_relaxed(&plan.counts[partition * merged + k]);
      const i64 own_pieces = (length > longest) == cuts ? divide_up(length, longest) : 0;
      i64 piece;
      const i64 more_rows = block_total(length, begin), more_pieces = block_total(own_pieces, piece);
      begin += rows, piece += pieces, rows += more_rows, pieces += more_pieces;
      if (partition < partitions) plan.cursors[partition] = begin;
      const i64 step = divide_up(length, most<i64>(own_pieces, 1)), end = begin + length;
#pragma unroll 1
      for (i64 *bound = job.bounds + 2 * piece; bound < job.bounds + 2 * (piece + own_pieces); bound += 2)
        bound[0] = begin, bound[1] = begin = least(begin + step, end);
    }
    if (cuts && threadIdx.x == 0) plan.cut_pieces = pieces;
  }
  if (threadIdx.x == 0) plan.partitions = partitions, plan.pieces = pieces, plan.expected = groups / partitions;
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    impel_survey_groups(const __grid_constant__ Bindings bindings, const partition_parameters job) {
  const Context context = begin_kernel(bindings);
  if (job.has_tried && job.plan->rows < job.length) return;
  __shared__ u32 counts[PARTITIONS], sketch[REGISTERS];
  for (int k = threadIdx.x; k < PARTITIONS; k += THREADS) counts[k] = 0;
  for (int k = threadIdx.x; k < REGISTERS; k += THREADS) sketch[k] = 0;
  __syncthreads();

  const auto note = [&](const Key &key) {
    const u32 hash = scrambled(context, key), rank = __clz(hash << SKETCH_BITS | 1 << (SKETCH_BITS - 1)) + 1;
    atomicAdd(&counts[__umulhi(hash, job.most)], 1u);
    u32 *highest = &sketch[hash >> (32 - SKETCH_BITS)];
    if (rank > load_shared(highest)) atomicMax(highest, rank);
  };
  constexpr int PACK = least(pack_length(most(Keys::widest, 4)), MAX_UNROLLED), PACKS = least(4, MAX_UNROLLED / PACK);
  const i64 end = least((blockIdx.x + 1) * job.stretch, job.length);
  i64 at = blockIdx.x * job.stretch;
#pragma unroll 1
  for (; at + THREADS * PACK * PACKS <= end && Keys::is_aligned(context); at += THREADS * PACK * PACKS) {
    Pack<Key, PACK> packs[PACKS];
#pragma unroll
    for (int k = 0; k < PACKS; k++) packs[k] = Keys::read_pack<PACK>(context, at + (k * THREADS + threadIdx.x) * PACK);
#pragma unroll
    for (int k = 0; k < PACK * PACKS; k++) note(packs[k / PACK][k % PACK]);
  }
#pragma unroll(PACKS)
  for (at += threadIdx.x; at < end; at += THREADS) note(Keys::read(context, at));
  __syncthreads();

  for (int k = threadIdx.x; k < job.most; k += THREADS) {
    atomicAdd(&job.plan->counts[k], u64(counts[k]));
    if constexpr (IS_STABLE) job.block_counts[blockIdx.x * job.most + k] = counts[k];
  }
  for (int k = threadIdx.x; k < REGISTERS; k += THREADS) atomicMax(&job.plan->sketch[k], sketch[k]);
  if (is_last_block(context)) make_plan(job);
}

struct Stage {
  Row rows[TILE];
  Position shifts[PARTITIONS]; // from a row's slot here to its place in the output
  Either<IS_STABLE, u16, u32> counts[OWNERS][PARTITIONS];
};

// A thread's rows of a tile. Each warp has consecutive ones.
struct HeldRows {
  Key keys[ITEMS];
  MovedValue values[ITEMS];
  int reach; // of the tile's rows, from this thread's first on

  INLINE bool has(int item) const { return item * WARP < reach; }

  template <class V> INLINE void read(Context context, i64 begin, int count) {
    const int first = warp_index() * ITEMS * WARP + lane_index();
    reach = count - first;
    begin += first;
#pragma unroll(least(MAX_UNROLLED, ITEMS))
    for (int item = 0; item < ITEMS; item++) {
      if (!has(item)) continue;
      keys[item] = Keys::read(context, begin + item * WARP);
      if constexpr (is_present<V>) values[item] = V::read(context, begin + item * WARP);
    }
    reach = disguised(reach);
  }
};

// Counts the rows in their partitions, and ranks each among those of its owner there. Two ranks share a register.
template <class Count>
INLINE void take_ranks(Context context, const HeldRows &rows, Count *counts, int partitions, u32 *ranks) {
  constexpr int BATCH = ITEMS % 4 == 0 ? 4 : ITEMS % 2 == 0 ? 2 : 1;
#pragma unroll
  for (int first = 0; first < ITEMS; first += BATCH) {
    u32 chosen[BATCH];
    LaneMask peers[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      chosen[k] = __umulhi(scrambled(context, rows.keys[first + k]), partitions);
      if constexpr (IS_STABLE) peers[k] = ballot(rows.has(first + k));
    }
    if constexpr (IS_STABLE) find_peers(peers, chosen, partitions);
#pragma unroll
    for (int k = 0, item = first; k < BATCH; k++, item++) {
      u32 rank = 0;
      if constexpr (IS_STABLE) {
        rank = counts[chosen[k]] + count_lanes(peers[k] & lanes_below());
        __syncwarp();
        if (peers[k] >> lane_index() == 1) counts[chosen[k]] = rank + 1;
        __syncwarp();
      } else if (rows.has(item)) {
        rank = atomicAdd(&counts[chosen[k]], 1u);
      }
      ranks[item / 2] = disguised(ranks[item / 2] | rank << item % 2 * 16);
    }
  }
}

// Neighbouring lanes write neighbouring units, whatever the size of a row.
INLINE void write_tile(Context context, const Stage &stage, const partition_parameters &job, int count,
                       int partitions) {
  constexpr u32 UNITS = sizeof(Row) / sizeof(RowUnit);
#pragma unroll 4
  for (u32 unit = threadIdx.x; unit < count * UNITS; unit += THREADS) {
    const Row row = stage.rows[unit / UNITS];
    const Position place = stage.shifts[__umulhi(scrambled(context, bits_as<Key>(row)), partitions)] + unit / UNITS;
    if (place < Position(job.length)) // unless a key has changed since the survey
      ((Row *)job.rows)[place].units[unit % UNITS] = UNITS == 1 ? row.units[0] : ((const RowUnit *)stage.rows)[unit];
  }
}

// A stable block writes behind the blocks before it.
INLINE void start_cursors(Stage &stage, const partition_parameters &job, Position (&cursors)[OWN_PARTITIONS]) {
  const int partitions = job.plan->partitions, shift = __clz(partitions) - __clz(job.most);
  for (int k = threadIdx.x; k < PARTITIONS; k += THREADS) stage.shifts[k] = k < partitions ? job.plan->cursors[k] : 0;
  __syncthreads();
#pragma unroll 8
  for (int k = threadIdx.x; k < blockIdx.x * job.most; k += THREADS)
    atomicAdd((Unit<sizeof(Position)> *)&stage.shifts[(k & (job.most - 1)) >> shift], job.block_counts[k]);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < OWN_PARTITIONS; k++) cursors[k] = stage.shifts[(k * THREADS + threadIdx.x) % PARTITIONS];
}

// Turns the counts into the first slots, and gives each of a thread's partitions its shift.
INLINE void place_partitions(Stage &stage, grouping_plan &plan, int partitions, Position (&cursors)[OWN_PARTITIONS]) {
  Position shifts[OWN_PARTITIONS] = {};
  u32 own = 0;
#pragma unroll
  for (int k = 0; k < OWN_PARTITIONS; k++) {
    const int partition = k * THREADS + threadIdx.x;
    if (partition >= partitions) break;
    u32 count = 0;
#pragma unroll
    for (int owner = 0; owner < OWNERS; owner++) count += stage.counts[owner][partition];
    shifts[k] = IS_STABLE ? cursors[k] : Position(atomicAdd(&plan.cursors[partition], u64(count)));
    cursors[k] += count;
    own += count;
  }
  u32 slot = block_sum_before(own);
#pragma unroll
  for (int k = 0; k < OWN_PARTITIONS; k++) {
    const int partition = k * THREADS + threadIdx.x;
    if (partition >= partitions) break;
    stage.shifts[partition] = shifts[k] - slot;
#pragma unroll
    for (int owner = 0; owner < OWNERS; owner++) {
      const u32 count = stage.counts[owner][partition];
      stage.counts[owner][partition] = slot;
      slot += count;
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    impel_partition_groups(const __grid_constant__ Bindings bindings, const partition_parameters job) {
  static_assert(sizeof(Stage) <= SHARED_BYTES && TILE < 1 << 16);
  const Context context = begin_kernel(bindings);
  const int partitions = job.plan->partitions;
  if (partitions == 0) return;
  Stage &stage = *(Stage *)dynamic_shared_memory();
  auto *counts = stage.counts[IS_STABLE ? warp_index() : 0];
  Position cursors[OWN_PARTITIONS] = {};
  if constexpr (IS_STABLE) start_cursors(stage, job, cursors);

  // The next tile loads while this one is written, and the first turn has nothing to write.
  const i64 end = least((blockIdx.x + 1) * job.stretch, job.length);
  int count = 0;
  for (i64 begin = blockIdx.x * job.stretch;; begin += TILE) {
    const int next_count = least<i64>(end - begin, TILE);
    HeldRows rows = {};
    rows.read<Values>(context, begin, next_count);
    write_tile(context, stage, job, count, partitions);
    if ((count = next_count) <= 0) return;
    constexpr int PER_WORD = sizeof(u32) / sizeof *counts;
    for (int k = IS_STABLE ? lane_index() : threadIdx.x; k < partitions / PER_WORD; k += IS_STABLE ? WARP : THREADS)
      ((u32 *)counts)[k] = 0;
    __syncthreads();

    u32 ranks[divide_up(ITEMS, 2)] = {};
    take_ranks(context, rows, counts, partitions, ranks);
    // The compiler must compute the partitions again, or else registers spill.
    rows.reach = disguised(rows.reach);
    __syncthreads();
    place_partitions(stage, *job.plan, partitions, cursors);
    __syncthreads();
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      if (!rows.has(item)) continue;
      const u32 partition = __umulhi(scrambled(context, rows.keys[item], disguised(0)), partitions);
      const u32 slot = counts[partition] + u16(ranks[item / 2] >> item % 2 * 16);
      stage.rows[slot] = row_of(rows.keys[item], rows.values[item]);
    }
    __syncthreads();
  }
}
