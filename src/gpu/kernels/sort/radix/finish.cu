// Sorts pieces in shared memory, and writes them home. The program binds COMPARISONS_PER_DIGIT.
//
// Keys go into more bins than there are keys, and then each finds its place among the few that share its bin.
// If keys crowd some bins, the bins are dealt out anew, where the keys are. Failing that, they sort digit by digit.
#include "bins.cuh"
#include "parts/context.cuh"

// All threads get the same answer. The warp's vote shows the compiler that, which saves registers.
INLINE bool is_true_of_any_thread(bool holds) { return __any_sync(ALL_LANES, __syncthreads_or(holds)); }

// Turns the counts of the digits into the slots where they start. A barrier comes before and after.
INLINE void start_digits(StableRanks &ranks) {
  const bool has_digit = threadIdx.x < MAX_BUCKETS;
  const u32 first_slot = sum_before(has_digit ? ranks.total(threadIdx.x) : 0);
  if (has_digit) ranks.start_at(threadIdx.x, first_slot);
}

// Sorts keys that differ in one digit and have no twins. Returns false if the atomic additions would queue up,
// or did not keep their order.
INLINE bool place_by_atomics(FinishShared &shared, const HeldKeys &held, Code lowest, int length) {
  const auto digit_of = [=](Code code, int = 0) { return int(u8(code - lowest)); };
  HeldDigits sample;
#pragma unroll
  for (int row = 0; row < least(ROW_GROUP, ITEMS); row++)
    sample.groups[0] += digit_of(held.codes[row]) << row * DIGIT_BITS;
  if (is_true_of_any_thread(sample.are_crowded())) return false;
  const HeldDigits digits = shared.ranks.count(held, digit_of, [](DigitGroup same) { return same; });
  __syncthreads();
  start_digits(shared.ranks);
  __syncthreads();
  shared.ranks.place_by_atomics(held, digits, shared.stage);
  __syncthreads();

  const auto rank_at = [&](int slot) { return digit_of(shared.stage.keys[slot]) << 16 | shared.stage.origin(slot); };
  const int first = threadIdx.x * ITEMS, count = disguised(length - first);
  int before = rank_at(first), disorder = 0;
#pragma unroll
  for (int k = 1; k <= ITEMS; k++) {
    const int own = rank_at(first + k);
    disorder |= (own - before) & (k - count);
    before = own;
  }
  return !is_true_of_any_thread(disorder < 0);
}

// Sorts by the digits from bit `first_shift` up. If that is not 0, the stage holds the keys sorted by the bits below.
INLINE void place_by_digits(FinishShared &shared, HeldKeys &held, CodeRange range, int first_shift) {
#pragma unroll 1
  for (int shift = first_shift; shift < significant_bits(range.width()); shift += DIGIT_BITS) {
    HeldOrigins origins(held);
    if (shift > 0) {
      __syncthreads();
      held.reload(shared.stage);
      origins.reload(held, shared.stage);
    }
    const auto rank_of = [](Code code, int) { return canonical(code); };
    const HeldDigits digits = shared.ranks.count(held, rank_of, [&](const CodeGroup &codes) {
      return for_group([&](int k) { return int(u8((codes[k] - range.lowest) >> shift)); });
    });
    __syncthreads();
    start_digits(shared.ranks);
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
INLINE Placed place_keys(FinishShared &shared, HeldKeys &held, BinMap &map, int length, bool has_twins) {
  constexpr int LOW_BITS = BINS >= 1 << 13 ? 13 : BINS >= 1 << 12 ? 12 : 11;
  constexpr int MILD_CROWDING = 4; // for each key; it costs less than counting again
  static_assert(BINS >= 1 << LOW_BITS);
  const CodeRange range = map.range;
  const u32 affordable = COMPARISONS_PER_DIGIT * divide_up(significant_bits(range.width()), int(DIGIT_BITS)) * length;
  const bool is_short = MOST_MERGED > 0 && length <= MOST_MERGED, is_alone = gridDim.x == 1;
  const bool has_one_digit = HAS_VALUES && range.width() < MAX_BUCKETS; // which sorts sooner than any bins do
  if (has_one_digit && !has_twins && place_by_atomics(shared, held, range.lowest, length)) return Placed::IN_ORDER;
  int sorted_bits = 0;

  // Keys without values get a last turn, in which the bins sort them by their lowest bits.
  // That saves work, but takes too long for a block that runs alone.
#pragma unroll 1
  while (!has_twins && !has_one_digit) {
    HeldBins found;
    const u32 crowding = count_bins(shared, held, map, found);
    if (crowding > MILD_CROWDING * length && !map.has_cells && sorted_bits == 0 && range.width() >= BINS &&
        has_mixed_crowds(shared, held, map)) {
      map.equalize(shared, length);
      __syncthreads();
#pragma unroll
      for (int row = 0; row < ITEMS; row++) held.codes[row] = disguised(held.codes[row]); // for the reason below
      continue;
    }
    if ((HAS_VALUES || is_short || is_alone) && crowding > affordable) break;
    fill_bins(shared, held, map, found);
    if (sorted_bits > 0) break;
    if (!HAS_VALUES && range.width() < BINS) return Placed::IN_ORDER;
    if (CAN_EXCHANGE && crowding == 0) return Placed::IN_SHORT_BINS;
    if (crowding <= affordable) return Placed::IN_BINS;
    if (mark_disorder(shared, map, length) <= affordable) return Placed::IN_MARKED_BINS;
    held.reload(shared.stage); // or else the compiler keeps what both turns compute, and spills it
    __syncthreads();
    sorted_bits = LOW_BITS;
    map = {{range, CODE_BITS - LOW_BITS, 1 << LOW_BITS}};
  }
  if (is_short && !has_one_digit) {
    held.place_in_order(shared.stage);
    return Placed::AS_LOADED;
  }
  place_by_digits(shared, held, range, sorted_bits);
  return Placed::IN_ORDER;
}

// Two numbers in the halves of a wide key leave a gap, where the low one has leading bits that never change. Keys would
// crowd the few bins that it leaves them, so a piece is sorted with the gap closed. This lies in shared memory.
constexpr bool MAY_HAVE_GAP = sizeof(Code) == sizeof(u64) && !is_float<KeyType>;

struct Gap {
  u32 bits, contents;
  u32 bits_of_warps[WARPS];

  // The first keys of any warp show that most pieces have none.
  static INLINE bool is_ruled_out(const HeldKeys &held) {
    return int(held.codes[0] ^ shuffle(u32(held.codes[0]), 0)) < 0;
  }

  // All threads call this, with the same one of the codes.
  INLINE void close(HeldKeys &held, CodeRange &range, u32 any_code) {
    u32 differences = 1;
#pragma unroll
    for (int row = 0; row < ITEMS; row++) differences |= u32(held.codes[row]) ^ any_code;
    const u32 own = warp_least(u32(__clz(differences)));
    if (lane_index() == 0) bits_of_warps[warp_index()] = own;
    __syncthreads();
    const u32 width = warp_least(bits_of_warps[lane_index() % WARPS]);
    if (threadIdx.x == 0) bits = width, contents = any_code & ~(~0u >> width);
    const auto closed = [=](u64 code) { return Code((code >> 32 << 32 | u32(code) << width) >> width); };
    range = {closed(range.lowest), closed(range.highest)};
#pragma unroll
    for (int row = 0; row < ITEMS; row++) held.codes[row] = closed(held.codes[row]);
  }

  INLINE void clear() {
    if (threadIdx.x == 0) bits = contents = 0;
  }

  // Returns a function that opens the gap in a code.
  INLINE auto opener() const {
    return [width = bits, kept = ~0u >> bits, contents = contents](Code code) {
      return MAY_HAVE_GAP ? Code(u64(code) << width >> 32 << 32 | (u32(code) & kept) | contents) : code;
    };
  }
};

INLINE void prefetch_piece(const sort_arrays &arrays, Piece piece) {
  prefetch_elements(Elements<Bits>(arrays, piece.side, piece.begin), piece.length);
}

template <class Meanwhile> INLINE void sort_piece(const radix_parameters &job, Piece piece, Meanwhile while_loading) {
  auto &shared = shared_memory<FinishShared>();
  const int length = piece.length;
  const Elements<Bits> from(job.arrays, piece.side, piece.begin), to(job.arrays, piece.sorted_side, piece.begin);
  const Coding coding(job.flipped_bits);
  HeldKeys held;
  held.start_loading(from.keys, length);
  shared.stage.start_loading_all_values(from.values, length);
  while_loading();

  bool vote = held.has_twin();
  held.encode_all(coding);
  held.fill_empty_rows();
  __shared__ Gap gap;
  if (MAY_HAVE_GAP) vote = gap.is_ruled_out(held), gap.clear();
  CodeRange range = held.range().over_block(vote);
  // The warp's vote shows the compiler that the warp stays together, which saves registers.
  if (MAY_HAVE_GAP && __any_sync(ALL_LANES, !vote && (range.lowest ^ range.highest) > ~0u))
    gap.close(held, range, coding.encode(from.keys[0]));
  const bool has_twins = !MAY_HAVE_GAP && vote;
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
  if (CAN_EXCHANGE && placed == Placed::IN_SHORT_BINS)
    if (const int slot = length + threadIdx.x; slot < divide_up(length, ITEMS) * ITEMS + MARGIN)
      shared.stage.keys[slot] = Bits(LAST_CODE);
  await_copies();
  __syncthreads();

  const Coding decoding(shuffle(coding.flipped_bits, 0)); // or else the assembler loads them anew for each key
  const auto opened = gap.opener();
  const auto store = [&](i64 position, Code code, int slot) {
    if (!HAS_VALUES || !job.drops_keys || piece.is_merged_later) to.keys[position] = decoding.decode(code);
    if constexpr (HAS_VALUES) to.values[position] = shared.stage.first_value()[shared.stage.origins[slot]];
  };
  if (placed == Placed::IN_BINS || placed == Placed::IN_MARKED_BINS) {
    const bool is_plain = !map.has_cells && !(MAY_HAVE_GAP && gap.bits > 0);
#pragma unroll(HAS_VALUES ? 2 : 1)
    for (int slot = threadIdx.x; slot < length; slot += THREADS) {
      const Code code = shared.stage.keys[slot];
      Code whole = code;
      int bin = map.steps(code, shared.stage.origin(slot));
      if (!is_plain) whole = opened(code), bin = map.has_cells ? map.bin_in_cell(shared, bin) : bin;
      const bool stays = !HAS_VALUES && placed == Placed::IN_MARKED_BINS && !shared.bins.is_marked(bin);
      store(stays ? slot : position_among_bin(shared, bin, code, slot), whole, slot);
    }
  } else {
    if (CAN_EXCHANGE && placed == Placed::IN_SHORT_BINS) sort_short_bins(shared.stage);
    constexpr int JOINT_ROWS = HAS_VALUES ? 6 : ITEMS + 1;
    const int skew = u64(to.keys) / sizeof(Bits) % WARP; // so that warps store whole lines of the cache
#pragma unroll 1
    for (int first = threadIdx.x - skew; first < length; first += JOINT_ROWS * THREADS) {
      const int left = disguised(length - first);
#pragma unroll
      for (int ahead = 0; ahead < JOINT_ROWS * THREADS; ahead += THREADS)
        if (ahead == 0 ? first >= 0 : ahead < left)
          store(i64(first) + ahead, opened(shared.stage.keys[first + ahead]), first + ahead);
      if (!HAS_VALUES) break;
    }
  }
}

// Each block starts with the piece of its own number, and then draws others.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_finish(const __grid_constant__ Bindings bindings, const __grid_constant__ radix_parameters job) {
  __shared__ u32 next;
  __shared__ radix_piece next_piece;
  const u32 count = job.pieces ? job.totals->pieces : 1;
  radix_piece piece =
      job.pieces && blockIdx.x < count ? job.pieces[blockIdx.x] : Piece{0, u32(job.scope.length)}.packed();
  for (u32 index = blockIdx.x; index < count;) {
    sort_piece(job, Piece::of(piece), [&] {
      if (threadIdx.x == 0) {
        const u32 drawn = next = gridDim.x + (count > gridDim.x ? atomicAdd(&job.totals->drawn_pieces, 1u) : 0);
        if (drawn < count) start_copy(&next_piece, job.pieces + drawn);
      }
      if (threadIdx.x == THREADS - 1 && index + job.pieces_ahead < count)
        prefetch_piece(job.arrays, Piece::of(job.pieces[index + job.pieces_ahead]));
    });
    index = next, piece = next_piece;
    __syncthreads();
  }
  end_kernel(begin_kernel(bindings));
}
