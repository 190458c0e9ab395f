// How a tile learns, within one kernel, the fold of all tiles before it. The host calls launcher_reserve_board first.
//
// Tiles form groups of 32. A tile's prefix is its group's prefix, then a fold of fixed shape over the totals before it
// in the group. A group's prefix is the fold of the groups' totals from left to right. Timing decides only who
// computes these, so floating-point results have the same bits in every run.
#pragma once
#include "block.cuh"
#include "context.cuh"

// A block's tile. Tiles go out in order, so the ones that a block waits for are always running or done.
struct Ticket {
  u32 tile;
  u32 generation; // differs from that of the kernels before, so the board needs no clearing

  INLINE bool is_last() const { return tile == gridDim.x - 1; }
};

// All threads call this, once.
INLINE Ticket draw_ticket(Context context) {
  if (gridDim.x == 1) return {0, 0};
  __shared__ u64 drawn;
  if (threadIdx.x == 0) {
    u64 *counter = &context.header().state->ticket;
    const u64 ticket = atomicAdd(counter, 1ull);
    if (u32(ticket) == gridDim.x - 1) store_relaxed(counter, ((ticket >> 32) + 1) << 32);
    drawn = ticket;
  }
  __syncthreads();
  return {u32(drawn), u32(drawn >> 32) + 1};
}

// If all blocks run at once, the order of their tiles does not matter. A block then takes the tile of its own number,
// and draws a ticket only for the generation, once its loads are under way.
struct LateTicket : Ticket {
  bool is_late;

  INLINE LateTicket(Context context, bool all_fit)
      : Ticket(all_fit ? Ticket{blockIdx.x, 0} : draw_ticket(context)), is_late(all_fit) {}
  INLINE void complete(Context context) {
    if (is_late) generation = draw_ticket(context).generation;
  }
};

// A value on the board. Each 32-bit piece shares its word with a tag, so a reader needs no fence to trust it.
template <class T> struct Slot {
  static constexpr u32 TORN = 0;
  u64 *words;

  INLINE void post(const T &value, u32 tag) const {
    const auto split = Pieces<T>::of(value);
#pragma unroll
    for (int k = 0; k < split.count; k++) store_relaxed(words + k, u64(tag) << 32 | split.pieces[k]);
  }

  // Returns the tag that all pieces of `value` bear, or TORN.
  INLINE u32 peek(T &value) const {
    Pieces<T> split;
    u64 read[Pieces<T>::count + 1];
#pragma unroll
    for (int k = 0; k < split.count; k += 2) load_relaxed_pair(words + k, read[k], read[k + 1]);
    u32 tag = read[0] >> 32;
#pragma unroll
    for (int k = 0; k < split.count; k++) {
      split.pieces[k] = u32(read[k]);
      if (read[k] >> 32 != tag) tag = TORN;
    }
    value = split.value();
    return tag;
  }
};

// The groups before a tile's own, as a warp sees them: lane k watches the one that lies k + 1 before. A group's slot
// holds first its own total, and later the running total up to its end.
// Hundreds of warps watch the same few slots, and each read slows the others, so a lane reads no more than it must.
template <class T> struct EarlierGroups {
  static constexpr int FIRST_REACH = 8;
  Slot<T> slot;
  int count;
  u32 own_total; // the tag; that of a running total is one more
  T value;
  u32 tag = Slot<T>::TORN;
  int reach = FIRST_REACH, nearest = -1; // how many lanes watch, and the first to see a running total

  INLINE void peek() {
    const bool is_wanted = nearest < 0 ? lane_index() < reach : lane_index() < nearest && tag != own_total;
    if (is_wanted && lane_index() < count) tag = slot.peek(value);
  }

  // Whether there is a running total with nothing missing after it.
  INLINE bool are_known() {
    const int totals = first_lane(~ballot(tag == own_total)); // in a row from lane 0; -1 for all
    nearest = first_lane(ballot(tag == own_total + 1));
    if (totals >= reach) reach *= 2;
    return count == 0 || (nearest >= 0 && totals == nearest);
  }

  template <class Combine> INLINE T fold(Combine combine) const {
    T folded = shuffle(value, nearest);
#pragma unroll 1
    for (int k = nearest - 1; k >= 0; k--) folded = combine(folded, shuffle(value, k));
    return folded;
  }
};

// The folds of the groups before a tile, and of the tiles before it in its group.
template <class T> struct TilePrefix { Prefix<T> groups, tiles; };

// Posts a tile's total, and returns its prefix. One whole warp calls it, with the same `total` in each lane.
// If it `orders_memory`, what earlier tiles did before a barrier and this call comes before what this tile does after
// the call and a barrier. Each post is then a release, and each wait an acquire.
template <bool in_turn, class T, class Combine>
INLINE TilePrefix<T> look_back_in_parts(Context context, Ticket ticket, const T &total, Combine combine,
                                        bool orders_memory = false) {
  if (gridDim.x == 1) return {{total, false}, {total, false}};
  const int lane = lane_index(), group = ticket.tile / WARP, rank = ticket.tile % WARP;
  // Each group's slot follows those of its tiles, so that the slots most in demand lie in different lines.
  const auto slot = [&](i64 of_group, int index) {
    return Slot<T>{context.header().board + (of_group * (WARP + 1) + index) * SLOT_WORDS(sizeof(T))};
  };
  const u32 own_total = 2 * ticket.generation, running_total = own_total + 1;
  // Passes on what any lane has acquired, through the next post of one lane.
  const auto pass_on = [&] {
    if (!orders_memory || rank != WARP - 1) return;
    fence_acquire();
    __syncwarp();
    fence_device();
  };
  if (orders_memory) fence_device();
  if (lane == 0) slot(group, rank).post(total, own_total);

  // Lane k waits for tile k of this group.
  EarlierGroups<T> earlier = {slot(group - 1 - lane, WARP), group, own_total, total};
  T tile_total = total;
  bool has_tile = lane >= rank, has_groups = false;
  while (true) {
    if (!has_tile) has_tile = slot(group, lane).peek(tile_total) == own_total;
    earlier.peek();
    has_groups = earlier.are_known();
    if (__all_sync(ALL_LANES, has_tile)) break;
    spin_pause();
  }
  T scanned;
  if constexpr (in_turn)
    scanned = warp_scan_in_turn(tile_total, rank + 1, combine);
  else
    scanned = warp_scan(tile_total, rank + 1, combine);
  const bool closes_group = rank == WARP - 1 && lane == rank;
  pass_on();
  if (closes_group) slot(group, WARP).post(scanned, group == 0 ? running_total : own_total);

  while (!has_groups) {
    spin_pause();
    earlier.peek();
    has_groups = earlier.are_known();
  }
  Prefix<T> prefix = {total, false};
  if (group > 0) {
    prefix = {earlier.fold(combine), true};
    pass_on();
    if (closes_group) slot(group, WARP).post(combine(prefix.value, scanned), running_total);
  }
  if (orders_memory) fence_acquire();
  return {prefix, {shuffle(scanned, most(rank - 1, 0)), rank > 0}};
}

template <class T, class Combine>
INLINE Prefix<T> look_back(Context context, Ticket ticket, const T &total, Combine combine,
                           bool orders_memory = false) {
  const TilePrefix<T> before = look_back_in_parts<false>(context, ticket, total, combine, orders_memory);
  return before.groups.then(before.tiles, combine);
}
