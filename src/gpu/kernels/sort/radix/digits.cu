// Sorts narrow keys by one digit after another, from the lowest up. That takes as long however the keys are spread.
//
// The first phase counts all digits. In each other one, a tile learns where its keys go from the tiles before it.
#include "parts/phases.cuh"
#include "rank.cuh"

constexpr int DIGITS = sizeof(Bits);
constexpr int FIRST_SIDE = DIGITS % 2 == 0 ? HOME : SPARE; // from which the passes end at home

INLINE int digit_of(Code code, int pass) { return u8(code >> pass * DIGIT_BITS); }

// Halves are held as they were loaded, and keep their digits between the steps of a pass. Other keys are held as codes.
constexpr bool ARE_HALVES = is_float<KeyType> && sizeof(Bits) == 2;

// Equal keys have one rank.
INLINE Code rank_of(Code held) {
  if constexpr (!ARE_HALVES) return canonical(held);
  const Code size = held & (SIGN_BIT - 1);
  return size > INFINITE_BITS ? LAST_CODE : (held >= SIGN_BIT) != DESCENDING ? SIGN_BIT - size : SIGN_BIT + size;
}

struct DigitTile {
  u32 index, begin;
  int length;

  INLINE DigitTile(const radix_parameters &job, u32 number)
      : index(number), begin(number * job.digits.tile_length),
        length(least(u32(job.scope.length) - begin, u32(job.digits.tile_length))) {}
};

// A thread's column of the board has a word for each tile. It holds first how many of the tile's keys have the thread's
// digit, and later the position at which they end. Its two high bits tell which, and whether the pass is odd.
struct BoardColumn {
  static constexpr u32 NUMBER = (1u << DIGIT_POSITION_BITS) - 1, IS_END = NUMBER + 1, IS_ODD = 2 * IS_END;
  static constexpr int REACH = 4; // tiles that a thread looks at together
  volatile u32 *own;
  u32 parity;

  INLINE BoardColumn(const radix_parameters &job, u32 tile, int pass)
      : own(in_global_memory(job.digits.board) + tile * MAX_BUCKETS + threadIdx.x), parity(pass % 2 ? IS_ODD : 0) {}

  INLINE void post_count(u32 count) const { *own = parity | count; }
  INLINE void post_end(u32 end) const { *own = parity | IS_END | (end & NUMBER); }

  // The first tile posts its end at once, so no search goes past it.
  INLINE u32 end_before(int tiles_before) const {
    u32 sum = 0;
    for (int added = 0;;) {
      u32 words[REACH];
#pragma unroll
      for (int k = 0; k < REACH; k++) words[k] = own[-least(added + k + 1, tiles_before) * MAX_BUCKETS] ^ parity;
      u32 stop = 0;
#pragma unroll
      for (int k = 0; k < REACH; k++) {
        if (stop <= NUMBER) stop = words[k];
        if (stop <= NUMBER) sum += stop, added++;
      }
      if (stop >= IS_ODD)
        spin_pause();
      else if (stop >= IS_END)
        return sum + (stop & NUMBER);
    }
  }
};

// Counts every `stride`-th tile, and readies its row of the board.
INLINE void count_digits(const radix_parameters &job, u32 first_tile, u32 stride) {
  auto &counts = shared_memory<u32[DIGITS][MAX_BUCKETS]>();
  if (threadIdx.x < MAX_BUCKETS)
    for (int pass = 0; pass < DIGITS; pass++) counts[pass][threadIdx.x] = 0;
  __syncthreads();

#pragma unroll 1
  for (u32 index = first_tile; index < u32(job.digits.tile_count); index += stride) {
    const DigitTile tile(job, index);
    const Elements<Bits> from(job.arrays, HOME, tile.begin);
    HeldKeys held;
    held.start_loading(from.keys, tile.length);
    if (threadIdx.x == 0 && index + stride < u32(job.digits.tile_count) - 1)
      prefetch_array(from.keys + stride * tile.length, tile.length);
    if (threadIdx.x < MAX_BUCKETS) BoardColumn(job, index, -1).post_count(0);
    if constexpr (FIRST_SIDE == SPARE) {
      const Elements<Bits> to(job.arrays, SPARE, tile.begin);
#pragma unroll 4
      for (int k = threadIdx.x; k < tile.length; k += THREADS) to.keys[k] = from.keys[k], to.values[k] = from.values[k];
    }
    held.each([&](Code bits, int) {
      const Code code = rank_of(ARE_HALVES ? bits : Coding(job.flipped_bits).encode(Bits(bits)));
#pragma unroll
      for (int pass = 0; pass < DIGITS; pass++) atomicAdd(&counts[pass][digit_of(code, pass)], 1u);
    });
  }
  __syncthreads();
  if (threadIdx.x < MAX_BUCKETS)
    for (int pass = 0; pass < DIGITS; pass++)
      atomicAdd(&job.digits.counts[pass * MAX_BUCKETS + threadIdx.x], counts[pass][threadIdx.x]);
}

// Where the keys with this thread's digit start.
INLINE u32 start_of_digit(const radix_parameters &job, int pass) {
  return sum_before(threadIdx.x < MAX_BUCKETS ? job.digits.counts[pass * MAX_BUCKETS + threadIdx.x] : 0);
}

struct PassShared {
  RadixStage stage;
  StableRanks ranks;
};

INLINE void sort_tile_by_digit(const radix_parameters &job, const DigitTile &tile, int pass) {
  __shared__ u32 slot_to_position[MAX_BUCKETS];
  PassShared &shared = shared_memory<PassShared>();
  const int side = (FIRST_SIDE + pass) % 2, digit = threadIdx.x;
  const Elements<Bits> from(job.arrays, side, tile.begin), to(job.arrays, !side);
  const auto digits_of = [&](const CodeGroup &codes) {
    return for_group([&](int k) { return digit_of(codes[k], pass); });
  };
  HeldKeys held;
  held.start_loading(from.keys, tile.length);
  shared.stage.start_loading_all_values(from.values, tile.length);
  if (threadIdx.x == 0 && tile.index + job.digits.tiles_ahead < u32(job.digits.tile_count) - 1)
    prefetch_elements(Elements<Bits>(job.arrays, side, tile.begin + job.digits.tiles_ahead * tile.length), tile.length);
  u32 position = tile.index == 0 ? start_of_digit(job, pass) : 0;

  // The counts go out first, so that later tiles find them once they have ranked their own keys.
  if constexpr (!ARE_HALVES) held.encode_all(Coding(job.flipped_bits));
  const HeldDigits digits = shared.ranks.count(
      held, [](Code code, int) { return rank_of(code); }, digits_of);
  __syncthreads();
  const BoardColumn column(job, tile.index, pass);
  const bool has_digit = digit < MAX_BUCKETS;
  const u32 count = has_digit ? shared.ranks.total(digit) : 0;
  if (has_digit && tile.index == 0) column.post_end(position + count);
  if (has_digit && tile.index > 0) column.post_count(count);
  const u32 first_slot = sum_before(count);
  if (has_digit) shared.ranks.start_at(digit, first_slot);
  __syncthreads();

  const int same_pass = disguised(pass);
  shared.ranks.place(
      held, [&](int row) { return ARE_HALVES ? digits.at(row) : digit_of(rank_of(held.codes[row]), same_pass); },
      shared.stage);
  if (has_digit && tile.index > 0) {
    position = column.end_before(tile.index);
    column.post_end(position + count);
  }
  if (has_digit) slot_to_position[digit] = position - first_slot;
  await_copies();
  __syncthreads();

#pragma unroll 4
  for (int slot = threadIdx.x; slot < tile.length; slot += THREADS) {
    const Code code = shared.stage.keys[slot];
    shared.stage.store(to, slot_to_position[digit_of(rank_of(code), pass)] + slot,
                       ARE_HALVES ? Bits(code) : Coding(job.flipped_bits).decode(code), slot);
  }
}

// If the rounds were launched before this, it works only where they left the keys to it.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_digits(const __grid_constant__ Bindings bindings, const __grid_constant__ radix_parameters job) {
  if (job.totals && !job.totals->goes_by_digits) return;
  __shared__ Phases phases;
  const Context context = begin_kernel(bindings);
  const u32 tiles = job.digits.tile_count;
  const auto plan = [&](int phase) { return PhasePlan{tiles, phase == DIGITS}; };
  phases.begin(0, gridDim.x);
  for (Task task; (task = phases.next(context, plan)).phase >= 0;) {
    if (task.phase == 0)
      count_digits(job, task.index, gridDim.x);
    else
      sort_tile_by_digit(job, DigitTile(job, tiles - 1 - task.index), task.phase - 1);
  }
  phases.end(context);
}
