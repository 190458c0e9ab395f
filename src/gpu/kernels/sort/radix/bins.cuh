// How a block deals a piece's keys out to bins in shared memory, and orders those that share a bin.
// The program binds BIN_CHUNKS and CELLS.
#pragma once
#include "rank.cuh"

constexpr int OWN_BINS = BIN_CHUNKS * sizeof(Chunk) / sizeof(u32); // of each thread
constexpr int BINS = OWN_BINS * THREADS;

// Neighbouring bins make a cell.
constexpr int BINS_PER_CELL = BINS / CELLS;
static_assert(BINS % CELLS == 0);

// Narrow keys without values sort fastest by exchanges between neighbours, if no bin holds more than this.
constexpr int SHORT_BIN = 7;
constexpr bool CAN_EXCHANGE = !HAS_VALUES && sizeof(Code) == sizeof(u32);

// Each counter holds its bin's count, then its start, and when it is filled its end.
struct Bins {
  static constexpr u32 MARK = 1u << 16; // on a filled bin that is not in order

  Chunk zero; // where the first bin starts
  Chunk chunks[BIN_CHUNKS * THREADS];
  u32 unused[WARP]; // for lanes without a key
  u32 crowding;     // how often keys would be compared, roughly; 0 if all bins are short
  u32 marked_crowding;

  INLINE void clear() {
#pragma unroll
    for (int k = 0; k < BIN_CHUNKS; k++) chunks[k * THREADS + threadIdx.x] = {};
    if (threadIdx.x == 0) zero = {}, crowding = marked_crowding = 0;
  }

  INLINE int advance(int bin) { return atomicAdd((u32 *)chunks + bin, 1u); }

  INLINE int end(int bin) const { return u16(((const u32 *)chunks)[bin]); }

  INLINE bool is_marked(int bin) const { return ((const u32 *)chunks)[bin] & MARK; }

  // Returns the bin's count, or 0 if it had its mark already. The bin before may be getting its mark meanwhile.
  INLINE u32 mark(int bin) {
    const u32 before = atomicOr((u32 *)chunks + bin, MARK);
    return before & MARK ? 0 : before - u16(atomicOr((u32 *)chunks + bin - 1, 0u));
  }

  INLINE void turn_counts_into_starts() {
    u32 *own = (u32 *)chunks + threadIdx.x * OWN_BINS;
    auto counts = load_pack<OWN_BINS>(own);
    u32 sum = 0, all_bits = 0, squares = 0;
#pragma unroll
    for (int k = 0; k < OWN_BINS; k++) sum += counts[k], all_bits |= counts[k], squares += counts[k] * counts[k];
    if (all_bits > SHORT_BIN) atomicAdd(&crowding, squares);
    u32 start = sum_before(sum);
#pragma unroll
    for (int k = 0; k < OWN_BINS; k++) {
      const u32 count = counts[k];
      counts[k] = start;
      start += count;
    }
    store_pack(own, counts);
  }
};

struct FinishShared {
  RadixStage stage;
  union {
    Bins bins;
    StableRanks ranks;
  };
  u32 cells[CELLS]; // where each starts among the bins and, in the high half, how far it reaches
};

// Where there are more bins than codes, keys with values share out their code's bins by their origins.
// A map with cells is even only within each cell.
struct BinMap : EvenMap {
  static constexpr int STEP_BITS = 12, GUIDE_BITS = 1; // the fractions of a bin in a step, and in a cell's entry
  u32 origin_step;
  bool has_cells;

  static INLINE BinMap over(CodeRange range, int length) {
    BinMap map = {EvenMap::over(range, BINS), 0};
    if (HAS_VALUES && range.width() < BINS) {
      const u32 code_step = map.fraction(range.lowest + 1);
      map.origin_step = code_step / length;
      map.fit(map.fraction(range.highest) + code_step - 1, BINS);
    }
    return map;
  }

  // Gives each cell bins in proportion to the keys that were counted in it. A barrier completes this.
  INLINE void equalize(FinishShared &shared, int length) {
    const u32 *starts = (const u32 *)shared.bins.chunks;
    const u32 ratio = (((BINS << GUIDE_BITS) - 1u) << 16) / length;
#pragma unroll 1
    for (int cell = threadIdx.x; cell < CELLS; cell += THREADS) {
      const u32 begin = starts[cell * BINS_PER_CELL] * ratio >> 16;
      const u32 end = (cell + 1 < CELLS ? starts[(cell + 1) * BINS_PER_CELL] : length) * ratio >> 16;
      shared.cells[cell] = (end - begin) << 16 | begin;
    }
    scale <<= STEP_BITS, has_cells = true;
  }

  // This is the bin, unless there are cells.
  INLINE u32 steps(Code code, int origin) const {
    return __umulhi(fraction(code) + (HAS_VALUES ? origin * origin_step : 0), scale);
  }

  static INLINE int bin_in_cell(const FinishShared &shared, u32 steps) {
    return place_in_cell<STEP_BITS>(shared.cells, steps / BINS_PER_CELL) >> (16 + GUIDE_BITS);
  }

  INLINE int bin(const FinishShared &shared, Code code, int origin) const {
    return has_cells ? bin_in_cell(shared, steps(code, origin)) : steps(code, origin);
  }
};

// As HeldKeys::each_digit, for bins. A row without a key gets an unused bin.
template <class Visit>
INLINE void each_bin(const FinishShared &shared, const HeldKeys &held, const BinMap &map, Visit visit) {
  const int first_origin = disguised(held.first_origin);
  held.each_digit([&](Code code, int row) { return int(map.steps(code, first_origin + row * WARP)); },
                  [&](const DigitGroup &steps) {
                    if (!map.has_cells) return steps;
                    return for_group([&](int k) {
                      return map.bin_in_cell(shared, least<u32>(steps[k], (BINS << map.STEP_BITS) - 1));
                    });
                  },
                  [&](int bin, int row, bool is_key) { visit(is_key ? bin : BINS + lane_index(), row, is_key); });
}

// The bins of a thread's keys, two in a register. If the keys leave no room for that, their bins are found twice.
constexpr bool HOLDS_BINS = sizeof(Code) * ITEMS <= 80;

struct HeldBins {
  u32 pairs[divide_up(ITEMS, 2)] = {};

  INLINE int at(int row) const { return u16(pairs[row / 2] >> row % 2 * 16); }
};

// Returns the crowding.
INLINE u32 count_bins(FinishShared &shared, const HeldKeys &held, const BinMap &map, HeldBins &found) {
  Bins &bins = shared.bins;
  bins.clear();
  __syncthreads();
  each_bin(shared, held, map, [&](int bin, int row, bool) {
    bins.advance(bin);
    found.pairs[row / 2] += bin << row % 2 * 16;
  });
  __syncthreads();
  bins.turn_counts_into_starts();
  const u32 crowding = bins.crowding;
  __syncthreads();
  return crowding;
}

// Whether a sample shows different keys together in long bins, which have been counted. It overwrites the stage's keys.
INLINE bool has_mixed_crowds(FinishShared &shared, const HeldKeys &held, const BinMap &map) {
  constexpr int LONG_BIN = 12, FEW = THREADS / 32;
  const Code code = held.codes[0];
  const u32 bin = least<u32>(map.steps(code, held.first_origin), BINS - 2), *starts = (const u32 *)shared.bins.chunks;
  const bool takes_part = held.own_rows > 0 && starts[bin + 1] - starts[bin] >= LONG_BIN;
  Code &witness = ((Code *)shared.stage.keys)[bin % u32(THREADS * ITEMS * sizeof(Bits) / sizeof(Code))];
  if (takes_part) atomicExch(&witness, code); // any one of the bin's keys will do
  __syncthreads();
  return __syncthreads_count(takes_part && witness != code) > FEW;
}

INLINE void fill_bins(FinishShared &shared, const HeldKeys &held, const BinMap &map, const HeldBins &found) {
  const auto fill = [&](int bin, int row, bool is_key) {
    const int slot = shared.bins.advance(bin);
    if (is_key) shared.stage.put(slot, Bits(held.codes[row]), held.origin(row));
  };
  if constexpr (HOLDS_BINS)
    held.each_digit([&](Code, int row) { return found.at(least(row, ITEMS - 1)); },
                    [](DigitGroup bins) { return bins; }, fill);
  else
    each_bin(shared, held, map, fill);
}

// Most often a crowd is one key many times over, which is in order as it is. Returns the crowding of the other bins.
INLINE u32 mark_disorder(FinishShared &shared, const BinMap &map, int length) {
  __syncthreads();
#pragma unroll 1
  for (int slot = threadIdx.x + 1; slot < length; slot += THREADS) {
    const Code code = shared.stage.keys[slot];
    if (code >= shared.stage.keys[slot - 1]) continue;
    const u32 count = shared.bins.mark(map.bin(shared, code, 0));
    if (count > SHORT_BIN) atomicAdd(&shared.bins.marked_crowding, count * count);
  }
  __syncthreads();
  return shared.bins.marked_crowding;
}

// Each thread sorts its own slots, along with enough neighbours to hold the whole of every bin that reaches into them.
// The highest code must fill the slots after the last key that such a window reaches.
constexpr int MARGIN = SHORT_BIN - 1, WINDOW = ITEMS + 2 * MARGIN;
static_assert(MARGIN <= 1 + RadixStage::SPARE_KEYS);

INLINE void sort_short_bins(RadixStage &stage) {
  const int first_slot = threadIdx.x * ITEMS - MARGIN;
  Code codes[WINDOW];
#pragma unroll
  for (int k = 0; k < WINDOW; k++) codes[k] = k >= MARGIN || first_slot + k >= 0 ? stage.keys[first_slot + k] : 0;
#pragma unroll
  for (int round = 0; round < SHORT_BIN; round++)
#pragma unroll
    for (int k = round % 2; k + 1 < WINDOW; k += 2) {
      const Code low = least(codes[k], codes[k + 1]);
      codes[k + 1] = most(codes[k], codes[k + 1]);
      codes[k] = low;
    }
  __syncthreads();
#pragma unroll
  for (int k = MARGIN; k < MARGIN + ITEMS; k++) stage.keys[first_slot + k] = Bits(codes[k]);
  __syncthreads();
}

// It compares two keys at a time. The one after the bin's last, or after the piece's, goes before none of them.
INLINE int position_among_bin(const FinishShared &shared, int bin, Code code, int slot) {
  const RadixStage &stage = shared.stage;
  const int begin = shared.bins.end(bin - 1), end = shared.bins.end(bin), origin = stage.origin(slot);
  int position = begin;
#pragma unroll 1
  for (int other = begin; other < end; other += 2) {
#pragma unroll
    for (int k = other; k < other + 2; k++)
      position += is_pair_less(Code(stage.keys[k]), stage.origin(k), code, origin);
  }
  return position;
}
