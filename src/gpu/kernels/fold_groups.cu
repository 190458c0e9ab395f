// Each block folds a stretch of the rows in shared memory, and writes a row for each key that it met. A second kernel
// closes the gaps between the blocks' rows.
//
// A block's hash table numbers its keys, and changes only between barriers. So timing decides which number a key gets,
// but never which values meet in a total. Each group has totals for each warp, and as many copies of those as fit, so
// that lanes seldom take turns. If ADDS_ATOMICALLY, the whole block shares the copies.
#include "parts/warp.cuh"

#include "parameters.h"

using Value = Values::Element;
using Code = Either<(KEY_BYTES > sizeof(u32)), u64, u32>;

template <class A> constexpr bool sums_floats = false;
template <> constexpr bool sums_floats<Plus<float>> = true;
using Total = Either<sums_floats<Op>, double, Value>;

constexpr bool COMMUTES = is_present<Neutral>;
constexpr int OWNERS = ADDS_ATOMICALLY ? 1 : THREADS / WARP;
constexpr int ITEMS = least(MOST_ITEMS, MAX_UNROLLED), ROUND = ITEMS * WARP;
constexpr int PACK = COMMUTES ? least(pack_length(most(Keys::widest, Values::widest, 1)), ITEMS) : 1;
constexpr int ROUNDS_BETWEEN_BARRIERS = 32, FEWEST_COPIES_FOR_TURNS = 8;
constexpr u32 EMPTY = ~0u, CLAIMED = EMPTY - 1;

struct Table {
  u32 slots[SLOTS]; // the numbers of groups
  Code codes[GROUPS];
  u32 firsts[GROUPS]; // where a key stands in the block's stretch
  Total totals[OWNERS][CELLS];
  bool are_set[OWNERS][COMMUTES ? 1 : CELLS];
  u32 count;
};

// A total, or none.
struct Partial {
  Total total;
  bool exists;
};

INLINE Total combine(Context context, const Total &a, const Total &b) {
  return Either<sums_floats<Op>, Plus<double>, Op>::apply(context, a, b);
}

// The key's group, or EMPTY. `slot` is then where the key belongs.
INLINE u32 find_group(const Table &table, Code code, u32 &slot) {
  u32 hash =
      sizeof code > sizeof(u32) ? u32((code ^ u64(code) >> 32) * 0xd6e8feb86659fd93ull >> 32) : u32(code) * 0x9e3779b1u;
  hash = (hash ^ hash >> 15) * 0x85ebca6bu;
  for (slot = hash / (0x80000000u / (SLOTS / 2));; slot = (slot + 1) % SLOTS) {
    const u32 group = table.slots[slot];
    if (group == EMPTY || table.codes[group] == code) return group;
  }
}

// A warp's next rows. Each lane has the same ones whatever the alignment.
struct Round {
  Code codes[ITEMS];
  Value values[ITEMS];
  int count;

  static INLINE int offset(int item) { return (item / PACK * WARP + lane_index()) * PACK + item % PACK; }
  template <bool is_whole> INLINE bool has(int item) const { return is_whole || offset(item) < count; }

  template <bool is_whole> INLINE void read(Context context, i64 begin) {
#pragma unroll
    for (int item = 0; item < ITEMS; item += is_whole ? PACK : 1) {
      if constexpr (is_whole) {
        const auto keys = Keys::template read_pack<PACK>(context, begin + offset(item));
        const auto some = Values::template read_pack<PACK>(context, begin + offset(item));
#pragma unroll
        for (int k = 0; k < PACK; k++)
          codes[item + k] = Code(Hash::apply(context, keys[k])), values[item + k] = some[k];
      } else if (has<false>(item)) {
        codes[item] = Code(Hash::apply(context, Keys::read(context, begin + offset(item))));
        values[item] = Values::read(context, begin + offset(item));
      }
    }
  }
};

// Shared memory has no quick 64-bit addition.
template <class T> INLINE void add_atomically(T *total, T value) {
  u32 *halves = (u32 *)total;
  const u32 low = u32(value), before = atomicAdd(halves, low);
  if constexpr (sizeof(T) > sizeof(u32))
    if (const u32 high = u32(u64(value) >> 32) + (before + low < low)) atomicAdd(halves + 1, high);
}

// Lanes with the same cell fold their values in a tree, in their order, and the first of them adds the result.
INLINE void add_with_peers(Context context, Table &table, u32 cell, Total value) {
  const LaneMask peers = __match_any_sync(ALL_LANES, cell);
  LaneMask later = cell == EMPTY ? 0 : peers & ~lanes_below() << 1;
#pragma unroll 1
  for (int rank = count_lanes(peers & lanes_below()); ballot(later != 0); rank /= 2) {
    const Total next = shuffle(value, most(first_lane(later), 0));
    if (rank % 2 != 0) later = 0;
    if (later != 0) value = combine(context, value, next);
    later &= ballot(rank % 2 == 0);
  }
  if (cell != EMPTY && first_lane(peers) == lane_index()) {
    Total &total = table.totals[warp_index()][cell];
    if constexpr (COMMUTES) {
      total = combine(context, total, value);
    } else {
      bool &is_set = table.are_set[warp_index()][cell];
      total = is_set ? combine(context, total, value) : value;
      is_set = true;
    }
  }
  __syncwarp();
}

// All lanes call this. The cell of a row that does not exist is EMPTY.
template <bool is_whole, class T>
INLINE void add_to_cells(Context context, Table &table, const u32 (&cells)[ITEMS], const T (&values)[ITEMS],
                         int copies) {
  if constexpr (ADDS_ATOMICALLY) {
#pragma unroll
    for (int item = 0; item < ITEMS; item++)
      if (is_whole || cells[item] != EMPTY) add_atomically(&table.totals[0][cells[item]], values[item]);
  } else if (COMMUTES && copies >= FEWEST_COPIES_FOR_TURNS) {
    Total *totals = table.totals[warp_index()];
#pragma unroll 1
    for (int first = 0; first < WARP; first += copies) {
      if ((lane_index() & -copies) == first) {
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
          if (is_whole || cells[item] != EMPTY)
            totals[cells[item]] = combine(context, totals[cells[item]], values[item]);
      }
      __syncwarp();
    }
  } else {
#pragma unroll
    for (int item = 0; item < ITEMS; item++) add_with_peers(context, table, cells[item], values[item]);
  }
}

// Does nothing, and returns false, if the table lacks one of the keys.
template <bool is_whole>
INLINE bool fold_round(Context context, Table &table, Round &rows, i64 begin, u32 position, int copies) {
  rows.read<is_whole>(context, begin);
  u32 groups[ITEMS], slot;
  bool misses = false;
#pragma unroll
  for (int item = 0; item < ITEMS; item++) {
    groups[item] = rows.has<is_whole>(item) ? find_group(table, rows.codes[item], slot) : 0;
    misses |= groups[item] == EMPTY;
  }
  if (ballot(misses)) return false;
  u32 cells[ITEMS];
  Total terms[ITEMS];
#pragma unroll
  for (int item = 0; item < ITEMS; item++) {
    const bool exists = rows.has<is_whole>(item);
    if constexpr (EQUAL_KEYS_DIFFER)
      if (exists && position + Round::offset(item) < *(volatile u32 *)&table.firsts[groups[item]])
        atomicMin(&table.firsts[groups[item]], position + Round::offset(item));
    cells[item] = exists ? groups[item] * copies + (lane_index() & (copies - 1)) : EMPTY;
    terms[item] = exists ? Total(rows.values[item]) : Total();
  }
  add_to_cells<is_whole>(context, table, cells, terms, copies);
  return true;
}

// All threads call this. Those that `miss` bring their keys into the table. False if there are too many.
INLINE bool insert_keys(Table &table, const Round &rows, bool miss, u32 position) {
  for (;;) {
    u32 slot = EMPTY, first = 0;
    Code code = 0;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      u32 free_slot;
      if (miss && slot == EMPTY && rows.has<false>(item) && find_group(table, rows.codes[item], free_slot) == EMPTY)
        slot = free_slot, code = rows.codes[item], first = position + Round::offset(item);
    }
    if (!__syncthreads_or(slot != EMPTY)) return true;
    u32 group = 0;
    if (slot != EMPTY && atomicCAS(&table.slots[slot], EMPTY, CLAIMED) == EMPTY) {
      group = atomicAdd(&table.count, 1u);
      if (group < GROUPS) table.codes[group] = code, table.firsts[group] = first;
      atomicExch(&table.slots[slot], group);
    }
    if (__syncthreads_or(group >= GROUPS)) return false;
  }
}

template <class Start> INLINE void clear_totals(Context context, Table &table) {
  for (int k = threadIdx.x; k < OWNERS * CELLS; k += THREADS) {
    if constexpr (COMMUTES)
      table.totals[k / CELLS][k % CELLS] = Total(Start::read(context));
    else
      table.are_set[k / CELLS][k % CELLS] = false;
  }
  __syncthreads();
}

// The fold of every `step`th total of a group.
INLINE Partial fold_cells(Context context, const Table &table, int group, int copies, int first, int step) {
  Partial folded = {};
#pragma unroll 1
  for (int k = first; k < OWNERS * copies; k += step) {
    const int owner = k / copies, cell = group * copies + k % copies;
    if (!COMMUTES && !table.are_set[owner][cell]) continue;
    folded = {folded.exists ? combine(context, folded.total, table.totals[owner][cell]) : table.totals[owner][cell],
              true};
  }
  return folded;
}

INLINE void write_rows(Context context, const Table &table, const grouping_parameters &job, i64 first_row, int count,
                       int copies) {
  Value *values = (Value *)job.values + first_row;
  if (OWNERS * copies > WARP) {
    for (int group = warp_index(); group < count; group += THREADS / WARP) {
      const Total total = warp_reduce(fold_cells(context, table, group, copies, lane_index(), WARP).total, WARP,
                                      [&](const Total &a, const Total &b) { return combine(context, a, b); });
      if (lane_index() == 0) values[group] = Value(total);
    }
  } else {
    for (int group = threadIdx.x; group < count; group += THREADS)
      values[group] = Value(fold_cells(context, table, group, copies, 0, 1).total);
  }
  for (int group = threadIdx.x; group < count; group += THREADS)
    ((Keys::Element *)job.keys)[first_row + group] =
        Keys::read(context, blockIdx.x * job.stretch + table.firsts[group]);
  __syncthreads();
}

// Returns how many rows it wrote, or -1.
INLINE int fold_stretch(Context context, Table &table, const grouping_parameters &job) {
  const i64 block_begin = blockIdx.x * job.stretch, share = job.stretch / (THREADS / WARP);
  const i64 first_row = i64(blockIdx.x) * job.budget, end = least(block_begin + (warp_index() + 1) * share, job.length);
  const bool is_aligned = PACK == 1 || (Keys::is_aligned(context) && Values::is_aligned(context));
  i64 begin = block_begin + warp_index() * share;
  int copies = COMMUTES ? WARP : 1, count = 0, written = 0;
  do {
    Round rows;
    bool miss = false;
#pragma unroll 1
    for (int k = 0; k < ROUNDS_BETWEEN_BARRIERS && begin < end && !miss; k++) {
      const u32 position = u32(begin - block_begin);
      rows.count = int(least<i64>(end - begin, ROUND));
      miss = is_aligned && rows.count == ROUND ? !fold_round<true>(context, table, rows, begin, position, copies)
                                               : !fold_round<false>(context, table, rows, begin, position, copies);
      if (!miss) begin += ROUND;
    }
    if (!__syncthreads_or(miss)) continue;
    if (!insert_keys(table, rows, miss, u32(begin - block_begin))) return -1;
    const int known = count;
    count = table.count;
    const bool is_crowded = count * copies > CELLS;
    if (written + count + (is_crowded ? known : 0) > job.budget) return -1;
    if (!is_crowded) continue;
    if (known > 0) {
      write_rows(context, table, job, first_row + written, known, copies);
      clear_totals<Neutral>(context, table);
    }
    written += known;
    while (count * copies > CELLS) copies /= 2;
  } while (__syncthreads_or(begin < end));
  write_rows(context, table, job, first_row + written, count, copies);
  return written + count;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_fold_groups(const __grid_constant__ Bindings bindings, const grouping_parameters job) {
  static_assert(sizeof(Table) <= SHARED_BYTES);
  const Context context = begin_kernel(bindings);
  Table &table = *(Table *)dynamic_shared_memory();
  for (int k = threadIdx.x; k < SLOTS; k += THREADS) table.slots[k] = EMPTY;
  if (threadIdx.x == 0) table.count = 0;
  clear_totals<Neutral>(context, table);
  const int rows = fold_stretch(context, table, job);
  if (threadIdx.x == 0) job.counts[blockIdx.x] = rows;
}

// Each warp adds up the counts for itself.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_join_groups(const __grid_constant__ Bindings bindings, const grouping_parameters job) {
  const Context context = begin_kernel(bindings);
  i64 before = 0, total = 0;
  bool gave_up = false;
  for (int block = lane_index(); block < job.blocks; block += WARP) {
    const int count = job.counts[block];
    gave_up |= count < 0;
    total += count;
    before += block < blockIdx.x ? count : 0;
  }
  gave_up = ballot(gave_up);
  total = gave_up ? job.length : shuffle(warp_reduce(total, WARP, Add()), 0);
  before = shuffle(warp_reduce(before, WARP, Add()), 0);

  if (total <= job.room && gave_up) {
#pragma unroll(least(MAX_UNROLLED, 4))
    for (i64 i = i64(blockIdx.x) * THREADS + threadIdx.x; i < total; i += i64(gridDim.x) * THREADS) {
      const auto key = Keys::read(context, i);
      OutValues::write(context, i, Values::read(context, i));
      OutKeys::write(context, i, key);
    }
  } else if (total <= job.room && blockIdx.x < job.blocks) {
    const i64 first_row = i64(blockIdx.x) * job.budget;
    for (int k = threadIdx.x, count = job.counts[blockIdx.x]; k < count; k += THREADS) {
      OutKeys::write(context, before + k, ((const Keys::Element *)job.keys)[first_row + k]);
      OutValues::write(context, before + k, ((const Value *)job.values)[first_row + k]);
    }
  }
  if (!is_last_block(context) || threadIdx.x > 0) return;
  post_result<Result>(context, u64(total));
  signal_host(context);
}
