// Sorts pieces in shared memory, and writes them home. The program binds BIN_CHUNKS and COMPARISONS_PER_DIGIT.
//
// Keys go into more bins than there are keys, and then each finds its place among the few that share its bin.
// Keys that crowd some bins are sorted digit by digit instead.
#include "parts/context.cuh"
#include "radix_rank.cuh"

constexpr int OWN_BINS = BIN_CHUNKS * sizeof(Chunk) / sizeof(u32); // of each thread
constexpr int BINS = OWN_BINS * THREADS;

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

  INLINE int advance(int bin, bool is_key) {
    return atomicAdd((u32 *)chunks + (is_key ? bin : BINS + lane_index()), 1u);
  }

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
};

// Where there are more bins than codes, keys with values share out their code's bins by their origins.
struct BinMap : EvenMap {
  u32 origin_step;

  static INLINE BinMap over(CodeRange range, int length) {
    BinMap map = {EvenMap::over(range, BINS), 0};
    if (HAS_VALUES && range.width() < BINS) {
      const u32 code_step = map.fraction(range.lowest + 1);
      map.origin_step = code_step / length;
      map.fit(map.fraction(range.highest) + code_step - 1, BINS);
    }
    return map;
  }

  INLINE int bin(Code code, int origin) const {
    return __umulhi(fraction(code) + (HAS_VALUES ? origin * origin_step : 0), scale);
  }
};

template <class Visit> INLINE void each_bin(const HeldKeys &held, const BinMap &map, Visit visit) {
  const int first_origin = disguised(held.first_origin);
  held.each_digit([&](Code code, int row) { return map.bin(code, first_origin + row * WARP); },
                  [](const DigitGroup &bins) { return bins; }, visit);
}

// Returns the crowding.
INLINE u32 count_bins(Bins &bins, const HeldKeys &held, const BinMap &map) {
  bins.clear();
  __syncthreads();
  each_bin(held, map, [&](int bin, int, bool is_key) { bins.advance(bin, is_key); });
  __syncthreads();
  bins.turn_counts_into_starts();
  const u32 crowding = bins.crowding;
  __syncthreads();
  return crowding;
}

INLINE void fill_bins(FinishShared &shared, const HeldKeys &held, const BinMap &map) {
  each_bin(held, map, [&](int bin, int row, bool is_key) {
    const int slot = shared.bins.advance(bin, is_key);
    if (is_key) shared.stage.put(slot, Bits(held.codes[row]), held.origin(row));
  });
}

// Most often a crowd is one key many times over, which is in order as it is. Returns the crowding of the other bins.
INLINE u32 mark_disorder(FinishShared &shared, const BinMap &map, int length) {
  __syncthreads();
#pragma unroll 1
  for (int slot = threadIdx.x + 1; slot < length; slot += THREADS) {
    const Code code = shared.stage.keys[slot];
    if (code >= shared.stage.keys[slot - 1]) continue;
    const u32 count = shared.bins.mark(map.bucket_inside(code));
    if (count > SHORT_BIN) atomicAdd(&shared.bins.marked_crowding, count * count);
  }
  __syncthreads();
  return shared.bins.marked_crowding;
}

// Each thread sorts its own slots, along with enough neighbours to hold the whole of every bin that reaches into them.
INLINE void sort_short_bins(RadixStage &stage, int length) {
  constexpr int MARGIN = SHORT_BIN - 1, WINDOW = ITEMS + 2 * MARGIN;
  const int first_slot = threadIdx.x * ITEMS - MARGIN;
  Code codes[WINDOW];
#pragma unroll
  for (int k = 0; k < WINDOW; k++) {
    const int slot = first_slot + k;
    codes[k] = slot < length ? 0 : LAST_CODE;
    if (slot < length && (k >= MARGIN || slot >= 0)) codes[k] = stage.keys[slot];
  }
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

// Sorts by the digits from bit `first_shift` up. If that is not 0, the stage holds the keys sorted by the bits below.
INLINE void place_by_digits(FinishShared &shared, HeldKeys &held, CodeRange range, int first_shift) {
#pragma unroll 1
  for (int shift = first_shift; shift < significant_bits(range.width()); shift += DIGIT_BITS) {
    if (shift > 0) {
      __syncthreads();
      held.reload(shared.stage);
    }
    const HeldOrigins origins(held, [&](int slot) { return shift == 0 ? slot : shared.stage.origin(slot); });
    const HeldDigits digits = shared.ranks.count(held, [&](const CodeGroup &codes) {
      return for_group([&](int k) { return int(u8((codes[k] - range.lowest) >> shift)); });
    });
    __syncthreads();
    const bool has_digit = threadIdx.x < MAX_BUCKETS;
    const u32 first_slot = sum_before(has_digit ? shared.ranks.total(threadIdx.x) : 0);
    if (has_digit) shared.ranks.start_at(threadIdx.x, first_slot);
    __syncthreads();
    shared.ranks.place_compactly(held, digits, origins, shared.stage);
  }
}

// Wide keys have many digits. A few of them sort sooner if each searches the neighbouring run, level by level.
constexpr int MERGED_ROWS = 4;
constexpr int MOST_MERGED = sizeof(Code) > sizeof(u32) ? MERGED_ROWS *THREADS : 0;

INLINE void place_by_merging(RadixStage &stage, int length) {
#pragma unroll 1
  for (int run = 1; run < length; run *= 2) {
    __syncthreads();
    Code codes[MERGED_ROWS];
    int slots[MERGED_ROWS], origins[MERGED_ROWS], ends[MERGED_ROWS]; // of what goes before in the other run
#pragma unroll
    for (int row = 0; row < MERGED_ROWS; row++) {
      slots[row] = least<int>(row * THREADS + threadIdx.x, length - 1), ends[row] = (slots[row] ^ run) & -run;
      codes[row] = stage.keys[slots[row]], origins[row] = stage.origin(slots[row]);
    }
#pragma unroll 1
    for (int reach = run; reach > 0; reach /= 2)
#pragma unroll
      for (int row = 0; row < MERGED_ROWS; row++) {
        const int end = ends[row] + most(reach / 2, 1), last = least(end, length) - 1;
        const bool goes_before = is_pair_less(canonical(stage.keys[last]), last, canonical(codes[row]), slots[row]);
        if (goes_before && end <= length) ends[row] = end;
      }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < MERGED_ROWS; row++) {
      const int others = ends[row] - ((slots[row] ^ run) & -run);
      if (row * THREADS + int(threadIdx.x) < length)
        stage.put((slots[row] & ~run) + others, Bits(codes[row]), origins[row]);
    }
  }
}

enum class Placed { AS_LOADED, IN_ORDER, IN_SHORT_BINS, IN_BINS, IN_MARKED_BINS };

// Uses up the held keys. Twins need the digits' stable ranks, since their codes do not tell their order.
INLINE Placed place_keys(FinishShared &shared, HeldKeys &held, const BinMap &spread, int length, bool has_twins) {
  constexpr int LOW_BITS = BINS >= 1 << 13 ? 13 : BINS >= 1 << 12 ? 12 : 11;
  static_assert(BINS >= 1 << LOW_BITS);
  const CodeRange range = spread.range;
  const u32 affordable = COMPARISONS_PER_DIGIT * divide_up(significant_bits(range.width()), int(DIGIT_BITS)) * length;
  const bool is_short = MOST_MERGED > 0 && length <= MOST_MERGED, is_alone = gridDim.x == 1;
  const bool has_one_digit = HAS_VALUES && range.width() < MAX_BUCKETS; // which sorts sooner than any bins do
  int sorted_bits = 0;

  // Keys without values get a second turn, in which the bins sort them by their lowest bits.
  // That saves work, but takes too long for a block that runs alone.
#pragma unroll 1
  for (BinMap map = spread; !has_twins && !has_one_digit; map = {{range, CODE_BITS - LOW_BITS, 1 << LOW_BITS}}) {
    const u32 crowding = count_bins(shared.bins, held, map);
    if ((HAS_VALUES || is_short || is_alone) && crowding > affordable) break;
    fill_bins(shared, held, map);
    if (sorted_bits > 0) break;
    if (!HAS_VALUES && range.width() < BINS) return Placed::IN_ORDER;
    if (CAN_EXCHANGE && crowding == 0) return Placed::IN_SHORT_BINS;
    if (crowding <= affordable) return Placed::IN_BINS;
    if (mark_disorder(shared, map, length) <= affordable) return Placed::IN_MARKED_BINS;
    held.reload(shared.stage); // or else the compiler keeps what both turns compute, and spills it
    __syncthreads();
    sorted_bits = LOW_BITS;
  }
  if (is_short && !has_one_digit) {
    held.place_in_order(shared.stage);
    return Placed::AS_LOADED;
  }
  place_by_digits(shared, held, range, sorted_bits);
  return Placed::IN_ORDER;
}

INLINE void prefetch_piece(const sort_arrays &arrays, Piece piece) {
  prefetch_elements(Elements<Bits>(arrays, piece.side, piece.begin), piece.length);
}

template <class Meanwhile> INLINE void sort_piece(const sort_arrays &arrays, Piece piece, Meanwhile while_loading) {
  auto &shared = shared_memory<FinishShared>();
  const int length = piece.length;
  const Elements<Bits> from(arrays, piece.side, piece.begin), to(arrays, HOME, piece.begin);
  HeldKeys held;
  held.start_loading(from.keys, length);
  shared.stage.start_loading_all_values(from.values, length);
  while_loading();

  bool has_twins = held.has_twin();
  held.encode_all();
  held.fill_empty_rows();
  const CodeRange range = held.range().over_block(has_twins);
  BinMap map = {};
  Placed placed = Placed::IN_ORDER;
  if (range.width() == 0) {
    held.place_in_order(shared.stage);
  } else {
    map = BinMap::over(range, length);
    placed = place_keys(shared, held, map, length, has_twins);
  }
  if (MOST_MERGED > 0 && placed == Placed::AS_LOADED) place_by_merging(shared.stage, length);
  if (placed == Placed::IN_BINS || placed == Placed::IN_MARKED_BINS)
    if (threadIdx.x == 0) shared.stage.put(length, Bits(LAST_CODE), length);
  await_copies();
  __syncthreads();

  if (placed == Placed::IN_BINS || placed == Placed::IN_MARKED_BINS) {
#pragma unroll 1
    for (int slot = threadIdx.x; slot < length; slot += THREADS) {
      const Code code = shared.stage.keys[slot];
      const int bin = map.bin(code, shared.stage.origin(slot));
      const bool stays = !HAS_VALUES && placed == Placed::IN_MARKED_BINS && !shared.bins.is_marked(bin);
      shared.stage.store(to, stays ? slot : position_among_bin(shared, bin, code, slot), decode(code), slot);
    }
  } else {
    if (CAN_EXCHANGE && placed == Placed::IN_SHORT_BINS) sort_short_bins(shared.stage, length);
#pragma unroll 4
    for (int slot = threadIdx.x; slot < length; slot += THREADS)
      shared.stage.store(to, slot, decode(shared.stage.keys[slot]), slot);
  }
}

// Each block starts with the piece of its own number, and then draws others.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_finish(const __grid_constant__ Bindings bindings, const __grid_constant__ radix_parameters job) {
  __shared__ u32 next;
  const u32 count = job.pieces ? job.totals->pieces : 1;
  const auto piece_at = [&](u32 index) { return bits_as<Piece>(radix_piece(job.pieces[index])); };
  for (u32 index = blockIdx.x; index < count;) {
    sort_piece(job.arrays, job.pieces ? piece_at(index) : Piece{0, u64(job.scope.length), HOME}, [&] {
      if (threadIdx.x == 0) next = gridDim.x + (count > gridDim.x ? atomicAdd(&job.totals->drawn_pieces, 1u) : 0);
      if (threadIdx.x == THREADS - 1 && index + job.pieces_ahead < count)
        prefetch_piece(job.arrays, piece_at(index + job.pieces_ahead));
    });
    index = next;
    __syncthreads();
  }
  end_kernel(begin_kernel(bindings));
}
