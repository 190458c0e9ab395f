// Each block folds a piece of the rows in shared memory, and writes a row for each key that it met.
//
// A block's hash table numbers its keys. Timing decides which number a key gets, but never which values meet in a
// total. Each group has totals for each warp, and as many copies of those as fit, so that lanes seldom take turns.
// If IS_ATOMIC, the whole block shares the copies.
#pragma once
#include "jobs.h"
#include "parts/look_back.cuh"
#include "peers.cuh"

using Value = Values::Element;
using Code = Either<(KEY_BYTES > sizeof(u32)), u64, u32>;

template <class A> constexpr bool sums_floats = false;
template <> constexpr bool sums_floats<Plus<float>> = true;
using Total = Either<sums_floats<Op>, double, Value>;

constexpr bool COMMUTES = is_present<Neutral>;
constexpr int WARPS = THREADS / WARP, OWNERS = IS_ATOMIC ? 1 : WARPS;
constexpr int ITEMS = least(MOST_ITEMS, MAX_UNROLLED), ROUND = ITEMS * WARP;
constexpr int PACK = COMMUTES ? least(pack_length(most(Keys::widest, Values::widest, 1)), ITEMS) : 1;
constexpr int ROUNDS_BETWEEN_BARRIERS = 32, FEWEST_COPIES = 8, ROWS_FOR_ATOMIC_COPIES = 256;
constexpr u32 EMPTY = 0xffff, CLAIMED = EMPTY - 1; // what a slot holds instead of a group

struct Table {
  u32 buckets[BUCKETS]; // of two slots, of which the low one fills first
  Code codes[GROUPS];
  u32 firsts[CODE_IS_KEY ? 1 : GROUPS]; // where a key stands in the block's piece
  Total totals[OWNERS][CELLS];
  bool are_set[OWNERS][COMMUTES ? 1 : CELLS];
  u32 count;
};

INLINE Table &shared_table() { return *(Table *)dynamic_shared_memory(); }

INLINE Total combine(Context context, const Total &a, const Total &b) {
  return Either<sums_floats<Op>, Plus<double>, Op>::apply(context, a, b);
}

INLINE u32 home_bucket(Code code) {
  const u32 hash =
      sizeof code > sizeof(u32) ? u32((code ^ u64(code) >> 32) * 0xd6e8feb86659fd93ull >> 32) : u32(code) * 0x9e3779b1u;
  return (hash ^ hash >> 15) * 0x85ebca6bu / (0x80000000u / (BUCKETS / 2));
}

INLINE bool holds(u32 slot, Code code) {
  return (slot < CLAIMED) & (load_shared(&shared_table().codes[slot < CLAIMED ? slot : 0]) == code);
}

// A lane claims a slot, writes the group's code, and releases it by writing the group to the slot. Readers acquire
// the bucket before they look at a code. All writes are atomics, so a later change of a bucket passes the release on.
//
// Returns the key's group, which is `capacity` if the table is full. All lanes call this, and stay together.
INLINE u32 find_or_insert(bool is_sought, Code code, u32 position, u32 capacity) {
  Table &table = shared_table();
  u32 group = 0;
  for (u32 at = home_bucket(code); ballot(is_sought);) {
    if (!is_sought) continue;
    const u32 bucket = load_shared(&table.buckets[at]), low = u16(bucket), high = bucket >> 16;
    fence_acquire_block();
    const bool is_low = holds(low, code);
    const int shift = low == EMPTY ? 0 : 16;
    group = is_low ? low : high;
    is_sought = !(is_low | holds(high, code));
    if (high < CLAIMED) at = (at + 1) % BUCKETS;
    if (is_sought && (low == CLAIMED || high == CLAIMED)) spin_pause();
    if (!is_sought || high != EMPTY || low == CLAIMED ||
        atomicCAS(&table.buckets[at], bucket, bucket ^ (EMPTY ^ CLAIMED) << shift) != bucket)
      continue;
    is_sought = false;
    group = least(atomicAdd(&table.count, 1u), capacity);
    if (group < capacity) {
      atomicExch(&table.codes[group], code);
      if constexpr (!CODE_IS_KEY) atomicExch(&table.firsts[group], position);
      fence_block();
    }
    atomicExch(&table.buckets[at], group < capacity ? bucket ^ (EMPTY ^ group) << shift : bucket);
  }
  return group;
}

// A warp's next rows. Each lane has the same ones whatever the alignment.
struct Round {
  Code codes[ITEMS];
  Value values[ITEMS];
  u32 present; // a bit for each item
  int items;   // no lane has a later one

  static INLINE int offset(int item) { return (item / PACK * WARP + lane_index()) * PACK + item % PACK; }
  INLINE bool has(int item) const { return present >> item & 1; }

  INLINE void read_whole(Context context, i64 begin) {
    present = ~0u, items = ITEMS;
#pragma unroll
    for (int item = 0; item < ITEMS; item += PACK) {
      const auto keys = Keys::template read_pack<PACK>(context, begin + offset(item));
      const auto some = Values::template read_pack<PACK>(context, begin + offset(item));
#pragma unroll
      for (int k = 0; k < PACK; k++) codes[item + k] = Code(Hash::apply(context, keys[k])), values[item + k] = some[k];
    }
  }

  // Reads the rows from `low` up to `high`, which count from `begin`.
  INLINE void read_part(Context context, i64 begin, int low, int high) {
    *this = {};
    items = divide_up(high, WARP * PACK) * PACK;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      if (offset(item) < low || offset(item) >= high) continue;
      present |= 1 << item;
      codes[item] = Code(Hash::apply(context, Keys::read(context, begin + offset(item))));
      values[item] = Values::read(context, begin + offset(item));
    }
  }
};

// Shared memory has no quick 64-bit addition.
template <class T> INLINE void fold_atomically(Plus<T>, T *total, T value) {
  u32 *halves = (u32 *)total;
  const u32 low = u32(value), before = atomicAdd(halves, low);
  if constexpr (sizeof(T) > sizeof(u32))
    if (const u32 high = u32(u64(value) >> 32) + (before + low < low)) atomicAdd(halves + 1, high);
}

// Most values change no minimum or maximum.
template <class T> using Word = Either<(T(-1) < 0), Either<sizeof(T) == sizeof(i64), i64, int>, Unit<sizeof(T)>>;
template <class T, class Layout> INLINE void fold_atomically(Min<T, Layout>, T *total, T value) {
  if (value < load_shared(total)) atomicMin((Word<T> *)total, value);
}
template <class T, class Layout> INLINE void fold_atomically(Max<T, Layout>, T *total, T value) {
  if (value > load_shared(total)) atomicMax((Word<T> *)total, value);
}

// Lanes with the same cell fold their values in a tree, in their order, and the first of them adds the result.
INLINE void add_with_peers(Context context, u32 cell, bool exists, LaneMask peers, Total value) {
  Table &table = shared_table();
  LaneMask later = exists ? peers & ~lanes_below() << 1 : 0;
#pragma unroll 1
  for (int rank = count_lanes(peers & lanes_below()); ballot(later != 0); rank /= 2) {
    const Total next = shuffle(value, most(first_lane(later), 0));
    if (rank % 2 != 0) later = 0;
    if (later != 0) value = combine(context, value, next);
    later &= ballot(rank % 2 == 0);
  }
  if (exists && (peers & lanes_below()) == 0) {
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

// If a quarter of the first items have one cell, each lane folds its own rows of that cell before the warp does.
// Returns a bit for each item that is done. All lanes call this.
template <class Start>
INLINE u32 add_common_cell(Context context, const Round &rows, const u32 (&cells)[ITEMS], LaneMask first_peers) {
  const int leader = first_lane(ballot(rows.has(0) && count_lanes(first_peers) >= WARP / 4));
  if (leader < 0) return 0;
  const u32 cell = shuffle(cells[0], leader);
  Total total = Total(Start::read(context));
  u32 done = 0;
#pragma unroll
  for (int item = 0; item < ITEMS; item++)
    if (rows.has(item) && cells[item] == cell)
      total = combine(context, total, Total(rows.values[item])), done |= 1 << item;
  total = warp_reduce(total, WARP, [&](const Total &a, const Total &b) { return combine(context, a, b); });
  Total &kept = shared_table().totals[warp_index()][cell];
  if (lane_index() == 0) kept = combine(context, kept, total);
  __syncwarp();
  return done;
}

// All lanes call this.
template <class F, class Start>
INLINE void add_to_cells(Context context, const Round &rows, const u32 (&cells)[ITEMS], int copies) {
  Total *totals = shared_table().totals[IS_ATOMIC ? 0 : warp_index()];
  if constexpr (IS_ATOMIC) {
#pragma unroll
    for (int item = 0; item < ITEMS; item++)
      if (rows.has(item)) fold_atomically(F(), &totals[cells[item]], rows.values[item]);
  } else if (COMMUTES && copies > 1) {
#pragma unroll 1
    for (int first = 0; first < WARP; first += copies) {
      if ((lane_index() & -copies) == first) {
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
          if (rows.has(item)) totals[cells[item]] = combine(context, totals[cells[item]], Total(rows.values[item]));
      }
      __syncwarp();
    }
  } else {
    LaneMask peers[ITEMS];
#pragma unroll
    for (int item = 0; item < ITEMS; item++) peers[item] = ballot(rows.has(item));
    __syncwarp(); // so that the count covers the groups of all lanes
    find_peers(peers, cells, shuffle(load_shared(&shared_table().count), 0));
    u32 left = rows.present;
    if constexpr (is_present<Start>) left &= ~add_common_cell<Start>(context, rows, cells, peers[0]);
#pragma unroll
    for (int item = 0; item < ITEMS; item++)
      if (item < rows.items)
        add_with_peers(context, cells[item], left >> item & 1, peers[item], Total(rows.values[item]));
  }
}

// Brings the keys into the table, and returns the highest of their groups, or `capacity` once the table is full.
// Nearly all keys are in their home buckets.
INLINE u32 find_groups(const Round &rows, u32 (&groups)[ITEMS], u32 position, u32 capacity) {
  u32 strays = 0, highest = 0;
#pragma unroll
  for (int item = 0; item < ITEMS; item++)
    groups[item] = load_shared(&shared_table().buckets[home_bucket(rows.codes[item])]);
  fence_acquire_block();
#pragma unroll
  for (int item = 0; item < ITEMS; item++) strays |= !holds(u16(groups[item]), rows.codes[item]) << item;
  if (ballot(strays != 0)) {
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      const bool is_high = holds(strays >> item & 1 ? groups[item] >> 16 : EMPTY, rows.codes[item]);
      if (is_high) groups[item] >>= 16, strays ^= 1 << item;
    }
#pragma unroll 1
    for (strays &= rows.present; ballot(strays != 0); strays &= strays - 1) {
      const int stray = __ffs(strays) - 1;
      Code code = rows.codes[0];
#pragma unroll
      for (int item = 1; item < ITEMS; item++) code = item == stray ? rows.codes[item] : code;
      const u32 group = find_or_insert(stray >= 0, code, position + Round::offset(stray), capacity);
#pragma unroll
      for (int item = 0; item < ITEMS; item++) groups[item] = item == stray ? group : groups[item];
      if (ballot(group >= capacity)) return capacity;
    }
  }
#pragma unroll
  for (int item = 0; item < ITEMS; item++)
    highest = most(highest, groups[item] = rows.has(item) ? u16(groups[item]) : 0);
  return highest;
}

// If a group's number is not below `limit`, it folds nothing and returns false.
INLINE bool fold_round(Context context, const Round &rows, u32 position, u32 capacity, u32 limit, int copies) {
  Table &table = shared_table();
  u32 groups[ITEMS];
  if (ballot(find_groups(rows, groups, position, capacity) >= limit)) return false;
#pragma unroll
  for (int item = 0; item < ITEMS; item++) {
    if constexpr (EQUAL_KEYS_DIFFER) {
      u32 *first = &table.firsts[groups[item]];
      if (rows.has(item) && position + Round::offset(item) < load_shared(first))
        atomicMin(first, position + Round::offset(item));
    }
    groups[item] = groups[item] * copies + (lane_index() & (copies - 1));
  }
  add_to_cells<Op, Neutral>(context, rows, groups, copies);
  return true;
}

// The cells count on from owner to owner.
template <class Start> INLINE void clear_cell(Context context, int cell) {
  if constexpr (COMMUTES)
    ((Total *)shared_table().totals)[cell] = Total(Start::read(context));
  else
    ((bool *)shared_table().are_set)[cell] = false;
}

// The fold of a cell over its owners.
INLINE Total total_of(Context context, int cell) {
  const Table &table = shared_table();
  Prefix<Total> folded = {};
#pragma unroll(COMMUTES && sizeof(Total) <= sizeof(u64) ? OWNERS : 1)
  for (int owner = 0; owner < OWNERS; owner++)
    if (COMMUTES || table.are_set[owner][cell])
      folded = folded.then(table.totals[owner][cell],
                           [&](const Total &a, const Total &b) { return combine(context, a, b); });
  return folded.value;
}

// Folds all totals of each group into one, and lays the groups out with `fewer` copies. All threads call this.
INLINE void merge_copies(Context context, int count, int copies, int fewer) {
  Table &table = shared_table();
  for (int cell = threadIdx.x; cell - int(threadIdx.x) < count * copies; cell += THREADS) {
    Total total = {};
    if (cell < count * copies) {
      total = total_of(context, cell);
#pragma unroll 1
      for (int owner = 0; owner < OWNERS; owner++) clear_cell<Neutral>(context, owner * CELLS + cell);
    }
#pragma unroll 1
    for (int distance = 1; distance < copies; distance *= 2)
      total = combine(context, total, shuffle_down(total, distance));
    __syncthreads();
    if (cell < count * copies && (cell & (copies - 1)) == 0) table.totals[0][cell / copies * fewer] = total;
  }
  __syncthreads();
}

// Leaves each group with one copy, and returns how many groups there are, or -1. `base` is `begin` rounded down.
//
// A warp stops at a group that has no cells yet. Where the copies decide which values meet, that is any group that
// the last barrier did not see, so the warps stop at the same rows in every run.
INLINE int fold_piece(Context context, i64 base, i64 piece_begin, i64 piece_end, int capacity, int expected) {
  const u32 share = divide_up<u32>(piece_end - base, THREADS) * WARP;
  const u32 skipped = piece_begin - base, end = least<u32>((warp_index() + 1) * share, piece_end - base);
  const bool is_aligned = PACK == 1 || (Keys::is_aligned(context) && Values::is_aligned(context));
  const bool copies_pay = !IS_ATOMIC || piece_end - piece_begin > expected * ROWS_FOR_ATOMIC_COPIES;
  int copies = COMMUTES && expected * FEWEST_COPIES <= CELLS && copies_pay ? WARP : 1;
  u32 at = warp_index() * share, limit = copies > 1 ? 0 : capacity;
  for (bool goes_on = true; goes_on;) {
    bool stops = false;
#pragma unroll 1
    for (int k = 0; k < ROUNDS_BETWEEN_BARRIERS && at < end && !stops; k++) {
      Round rows;
      if (is_aligned && at >= skipped && end - at >= ROUND)
        rows.read_whole(context, base + at);
      else
        rows.read_part(context, base + at, at < skipped ? skipped : 0, least<u32>(end - at, ROUND));
      stops = !fold_round(context, rows, at, capacity, limit, copies);
      if (!stops) at += ROUND;
    }
    goes_on = __syncthreads_or(at < end);
    const int count = shared_table().count;
    if (count > capacity) return -1;
    int fewer = goes_on ? copies : 1;
    while (count * fewer > CELLS) fewer = fewer > FEWEST_COPIES ? fewer / 2 : 1;
    if constexpr (COMMUTES)
      if (fewer < copies) merge_copies(context, least<int>(count, limit), copies, fewer);
    copies = fewer;
    limit = IS_ATOMIC || copies == 1 ? least(CELLS / copies, capacity) : count;
    __syncthreads();
  }
  return shared_table().count;
}

template <class Key> INLINE Key key_of(Context context, i64 base, int group) {
  if constexpr (CODE_IS_KEY)
    return Key(shared_table().codes[group]);
  else
    return Keys::read(context, base + shared_table().firsts[group]);
}

// Gives a piece room for its rows. The first warp calls this, and thread 0 learns where the room begins.
//
// Rows of one key must keep their order, so the first `ordered` pieces look back. Each of the others is a whole
// partition, which takes the next free rows behind those, so a short one need not wait for a long one.
INLINE i64 take_rows(Context context, const folding_parameters &job, Ticket ticket, u32 pieces, i64 own) {
  constexpr int ROW_BITS = 50;
  const u32 ordered = job.bounds ? job.plan->cut_pieces : pieces;
  i64 first = 0;
  u64 done = 1, rows = own;
  if (ticket.tile < ordered) {
    const Prefix<i64> before = look_back(context, ticket, own, Add());
    if (before.exists) first = before.value;
    if (ticket.tile < ordered - 1) return first;
    done = ordered, rows += first;
  }
  if (threadIdx.x > 0) return 0;
  if (ordered < pieces) {
    while (ticket.tile >= ordered && load_relaxed(&job.plan->taken) >> ROW_BITS < ordered) spin_pause();
    const u64 taken = atomicAdd(&job.plan->taken, done << ROW_BITS | rows);
    first += taken % (1ull << ROW_BITS), done += taken >> ROW_BITS;
  }
  if (done == pieces) post_result<Result>(context, u64(job.plan->rows = least(first + own, job.length)));
  return first;
}

// A block that gives up counts as many rows as the whole input has.
INLINE void fold_and_write(Context context, const folding_parameters &job, Ticket ticket, u32 pieces) {
  Table &table = shared_table();
  const i64 begin = job.bounds ? job.bounds[2 * ticket.tile] : ticket.tile * job.stretch, base = begin & -i64(WARP);
  const i64 end = job.bounds ? job.bounds[2 * ticket.tile + 1] : least(begin + job.stretch, job.length);
  for (int k = threadIdx.x; k < BUCKETS; k += THREADS) table.buckets[k] = EMPTY << 16 | EMPTY;
  for (int k = threadIdx.x; k < OWNERS * CELLS; k += THREADS) clear_cell<Neutral>(context, k);
  if (threadIdx.x == 0) table.count = 0;
  __syncthreads();
  const int count = fold_piece(context, base, begin, end, job.capacity, job.bounds ? job.plan->expected : 0);

  __shared__ i64 first_row;
  if (warp_index() == 0) {
    const i64 first = take_rows(context, job, ticket, pieces, count < 0 ? job.length : count);
    if (threadIdx.x == 0) first_row = first;
  }
  __syncthreads();
  if (first_row + count > job.room) return;
  for (int group = threadIdx.x; group < count; group += THREADS) {
    OutKeys::write(context, first_row + group, key_of<Keys::Element>(context, base, group));
    OutValues::write(context, first_row + group, Value(total_of(context, group)));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_fold_groups(const __grid_constant__ Bindings bindings, const folding_parameters job) {
  static_assert(sizeof(Table) <= SHARED_BYTES);
  const Context context = begin_kernel(bindings);
  const Ticket ticket = draw_ticket(context);
  const u32 pieces = job.bounds ? job.plan->pieces : gridDim.x;
  if (ticket.tile < pieces) fold_and_write(context, job, ticket, pieces);
  if (pieces == 0 && ticket.tile == 0 && threadIdx.x == 0) post_result<Result>(context, u64(job.plan->rows));
  end_kernel(context);
}
