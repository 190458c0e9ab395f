// How a block holds a tile's keys in registers, and gives each its slot among keys that are grouped by a digit.
// The program binds THREADS and ITEMS.
#pragma once
#include "keys.cuh"
#include "sort/stable_ranks.cuh"

constexpr int WARPS = THREADS / WARP;
constexpr int ROW_GROUP = 4; // rows that go together, with no branch between them
static_assert(THREADS >= MAX_BUCKETS, "each bucket has a thread");
static_assert(ITEMS <= 32, "each row has a bit in a word");

// Narrow values lie as far from the start of a line as they did in global memory, so that they load in whole lines.
constexpr int LINE_BYTES = 128;
constexpr bool LOADS_CHUNKS = HAS_VALUES && sizeof(Value) == VALUE_ALIGNMENT;
constexpr bool CAN_HOLD_POSITIONS = LOADS_CHUNKS && (sizeof(Value) == sizeof(u32) || sizeof(Value) == sizeof(u64));

// A tile in shared memory. Keys move about in it and remember their origins. Values lie still until they leave.
struct RadixStage {
  static constexpr int SLOTS = THREADS * ITEMS + 1; // one is to spare
  static constexpr int SPARE_KEYS = 5;
  static constexpr int VALUES_PER_LINE = LOADS_CHUNKS ? LINE_BYTES / sizeof(Value) : 1;
  alignas(Chunk) Value values[HAS_VALUES ? SLOTS + VALUES_PER_LINE : 1];
  alignas(Chunk) Bits keys[SLOTS + SPARE_KEYS];
  u16 skipped_values; // it also keeps a look at the origin before the first in bounds
  u16 origins[HAS_VALUES ? SLOTS : 1];

  INLINE const Value *first_value() const { return values + (LOADS_CHUNKS ? skipped_values : 0); }
  INLINE int origin(int slot) const { return HAS_VALUES ? origins[slot] : slot; }

  INLINE void put(int slot, Bits key, int from) {
    keys[slot] = key;
    if constexpr (HAS_VALUES) origins[slot] = from;
  }

  INLINE void start_loading_all_values(const Value *from, int count) {
    if constexpr (LOADS_CHUNKS) {
      constexpr int PER_CHUNK = sizeof(Chunk) / sizeof(Value);
      const int first = u64(from) / sizeof(Value) % VALUES_PER_LINE, head = least(count, -first & (PER_CHUNK - 1));
      const int chunks = (count - head) / PER_CHUNK, tail = head + chunks * PER_CHUNK;
#pragma unroll 1
      for (int k = threadIdx.x - (first + head) / PER_CHUNK; k < chunks; k += THREADS)
        if (k >= 0) start_copy((Chunk *)(values + first + head) + k, (const Chunk *)(from + head) + k);
      const int single = int(threadIdx.x) < head ? threadIdx.x : threadIdx.x - head + tail;
      if (single < count) start_copy((ValueUnit *)values + first + single, (const ValueUnit *)from + single);
      if (threadIdx.x == 0) skipped_values = first;
    } else if constexpr (HAS_VALUES) {
      start_block_copy(values, from, count);
    }
  }

  // Makes the values the positions of their keys.
  INLINE void number_values(i64 first_position, int count) {
    using Position = Either<sizeof(Value) == sizeof(u64), u64, u32>;
#pragma unroll 2
    for (int k = threadIdx.x; k < count; k += THREADS) ((Position *)values)[k] = first_position + k;
    if (threadIdx.x == 0) skipped_values = 0;
  }

  template <class Index> INLINE void store(Elements<Bits> to, Index position, Bits key, int slot) const {
    to.keys[position] = key;
    if constexpr (HAS_VALUES) to.values[position] = first_value()[origins[slot]];
  }
};

using CodeGroup = Pack<Code, ROW_GROUP>;
using DigitGroup = Pack<int, ROW_GROUP>;

template <class Make> INLINE auto for_group(Make make) {
  Pack<decltype(make(0)), ROW_GROUP> group;
#pragma unroll
  for (int k = 0; k < ROW_GROUP; k++) group[k] = make(k);
  return group;
}

// Each warp holds consecutive keys in rows of one a lane. A short tile has fewer rows, so that all warps share it.
struct HeldKeys {
  Code codes[ITEMS]; // as loaded they are bits, until encode_all
  int rows, own_rows, first_origin;

  // A thread without keys gets the tile's last in its first row.
  INLINE void start_loading(const Bits *keys, int length) {
    rows = divide_up(u32(length), u32(THREADS));
    first_origin = warp_index() * rows * WARP + lane_index();
    own_rows = least(rows, (length - first_origin + WARP - 1) >> 5);
    const Bits *own = keys + least(first_origin, length - 1);
    const int reach = disguised(own_rows * WARP); // the assembler would keep all comparisons with `own_rows` for later
#pragma unroll
    for (int row = 0; row < ITEMS; row++) codes[row] = row == 0 || row * WARP < reach ? own[row * WARP] : 0;
  }

  INLINE void encode_all(Coding coding) {
#pragma unroll
    for (int row = 0; row < ITEMS; row++) codes[row] = coding.encode(Bits(codes[row]));
  }

  // Repeats the first key, so that those rows do not count in the range.
  INLINE void fill_empty_rows() {
    const int reach = disguised(own_rows * 2); // as above
#pragma unroll
    for (int row = 1; row < ITEMS; row++) codes[row] = row * 2 < reach ? codes[row] : codes[0];
  }

  INLINE int origin(int row) const { return first_origin + row * WARP; }

  template <class Visit> INLINE void each(Visit visit) const {
    const int held_rows = disguised(own_rows);
#pragma unroll
    for (int row = 0; row < ITEMS; row++)
      if (row < held_rows) visit(codes[row], row);
  }

  // Calls visit(digit, row, is_key), with the digits that `digits_of` gives a group of prepare(code, row). It also
  // visits some rows in which this thread has no key, which costs less than a branch around each atomic operation.
  template <class Prepare, class DigitsOf, class Visit>
  INLINE void each_digit(Prepare prepare, DigitsOf digits_of, Visit visit) const {
    const int held_rows = disguised(own_rows);
#pragma unroll
    for (int first = 0; first < ITEMS; first += ROW_GROUP) {
      if (first >= rows) break;
      const DigitGroup digits =
          digits_of(for_group([&](int k) { return prepare(codes[least(first + k, ITEMS - 1)], first + k); }));
#pragma unroll
      for (int row = first; row < least(first + ROW_GROUP, ITEMS); row++)
        visit(digits[row - first], row, row < held_rows);
    }
  }

  // Holds all the warp's codes. The high halves of wide ones cost less to compare, and do if they differ enough.
  INLINE CodeRange range() const {
    if constexpr (sizeof(Code) == sizeof(u64)) {
      constexpr u32 WIDE_ENOUGH = 1 << 10;
      u32 lowest = ~0u, highest = 0;
#pragma unroll
      for (int row = 0; row < ITEMS; row++) {
        const u32 high = canonical(codes[row]) >> 32;
        lowest = least(lowest, high), highest = most(highest, high);
      }
      lowest = warp_least(lowest), highest = ~warp_least(~highest);
      if (highest - lowest >= WIDE_ENOUGH) return {Code(u64(lowest) << 32), Code(u64(highest) << 32 | ~0u)};
    }
    CodeRange range;
#pragma unroll
    for (int row = 0; row < ITEMS; row++) range.include(canonical(codes[row]));
    return range;
  }

  // Whether this thread holds a key that equals others but can be told from them. It looks at the keys as loaded.
  INLINE bool has_twin() const {
    bool found = false;
#pragma unroll
    for (int row = 0; row < ITEMS; row++) found |= is_nan_as_loaded(codes[row]) | (codes[row] == SIGN_BIT);
    return is_float<KeyType> && found;
  }

  // Both return a bit for each row. `holds` sees the keys as loaded.
  INLINE u32 rows_with_keys() const { return u32((1ull << most(own_rows, 0)) - 1); }

  template <class Holds> INLINE u32 rows_where(Holds holds) const {
    u32 found = 0;
#pragma unroll
    for (int row = 0; row < ITEMS; row++) found |= u32(holds(Bits(disguised(codes[row])))) << row;
    return found & rows_with_keys();
  }

  template <class S> INLINE void reload(const S &stage) {
#pragma unroll
    for (int row = 0; row < ITEMS; row++) codes[row] = stage.keys[origin(row)];
  }

  template <class S> INLINE void place_in_order(S &stage) const {
    each([&](Code code, int row) { stage.put(origin(row), Bits(code), origin(row)); });
  }
};

// The digits of a thread's keys, a group in a register.
struct HeldDigits {
  u32 groups[divide_up(ITEMS, ROW_GROUP)] = {};

  INLINE int at(int row) const { return u8(groups[row / ROW_GROUP] >> row % ROW_GROUP * DIGIT_BITS); }

  // Whether many lanes of the warp have the same digits, so that their atomic operations would queue up.
  INLINE bool are_crowded() const {
    constexpr u32 MOST_REPEATS = ROW_GROUP * WARP / 4;
    const u32 differences = groups[0] ^ shuffle_up(groups[0], 1);
    const u32 repeats = __popc(~(((differences & 0x7f7f7f7f) + 0x7f7f7f7f) | differences) & 0x80808080);
    // Without the vote, CUDA 12.0's assembler fears that the warp may split, and runs out of registers.
    return __any_sync(ALL_LANES, warp_sum(repeats) > MOST_REPEATS);
  }
};

// The origins of a thread's keys, two in a register.
struct HeldOrigins {
  static constexpr int PAIRS = divide_up(ITEMS, 2);
  u32 pairs[PAIRS];

  // Of keys that are held as they were loaded.
  INLINE explicit HeldOrigins(const HeldKeys &held) {
#pragma unroll
    for (int k = 0; k < PAIRS; k++) pairs[k] = held.origin(2 * k) * 0x10001 + (WARP << 16);
  }

  INLINE void reload(const HeldKeys &held, const RadixStage &stage) {
#pragma unroll
    for (int k = 0; k < PAIRS; k++)
      pairs[k] = stage.origin(held.origin(2 * k)) | stage.origin(held.origin(least(2 * k + 1, ITEMS - 1))) << 16;
  }

  INLINE int at(int row) const { return u16(pairs[row / 2] >> row % 2 * 16); }
};

// Moves the entries that follow the first `count` to the front.
template <int count, class T, int length> INLINE void drop_first(T (&entries)[length]) {
#pragma unroll
  for (int k = count; k < length; k++) entries[k - count] = entries[k];
}

// Ranks keys so that those with one digit keep their order: count, barrier, start_at, barrier, place.
struct StableRanks {
  u32 cursors[WARPS + 1][MAX_BUCKETS]; // the last row is for lanes without a key

  template <class Prepare, class DigitsOf>
  INLINE HeldDigits count(const HeldKeys &held, Prepare prepare, DigitsOf digits_of) {
    u32 *own = cursors[warp_index()];
#pragma unroll
    for (int k = 0; k < MAX_BUCKETS / WARP; k++) own[k * WARP + lane_index()] = 0;
    __syncwarp();
    HeldDigits digits;
    held.each_digit(prepare, digits_of, [&](int digit, int row, bool is_key) {
      atomicAdd(&cursors[0][0] + (is_key ? warp_index() * MAX_BUCKETS + digit : WARPS * MAX_BUCKETS), 1u);
      digits.groups[row / ROW_GROUP] += digit << row % ROW_GROUP * DIGIT_BITS;
    });
    return digits;
  }

  INLINE u32 total(int digit) const {
    u32 sum = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) sum += cursors[warp][digit];
    return sum;
  }

  INLINE void start_at(int digit, u32 slot) { start_cursors(cursors, digit, slot); }

  // Lanes without a key come after all that have one, so the slots that they take are nobody's.
  INLINE u32 take_slot(int digit) { return ::take_slot(cursors[warp_index()], digit); }

  // The same if all lanes have one digit, as in keys that are nearly sorted.
  INLINE u32 take_row_of_slots(int digit) {
    u32 &cursor = cursors[warp_index()][digit];
    const u32 slot = cursor + lane_index();
    __syncwarp();
    if (lane_index() == 0) cursor = slot + WARP;
    __syncwarp();
    return slot;
  }

  // For keys that are held as they were loaded.
  template <class DigitAt, class S> INLINE void place(const HeldKeys &held, DigitAt digit_at, S &stage) {
    const int held_rows = disguised(held.own_rows);
#pragma unroll
    for (int row = 0; row < ITEMS; row++) {
      if (row % ROW_GROUP == 0 && row >= held.rows) break;
      const u32 slot = take_slot(digit_at(row));
      if (row < held_rows) stage.put(slot, Bits(held.codes[row]), held.origin(row));
    }
  }

  // The same by one atomic addition a key, which takes a third of the instructions. GPUs serve the lanes that meet at a
  // cursor in order, but none promises to, so the caller has to check the origins.
  template <class S> INLINE void place_by_atomics(const HeldKeys &held, const HeldDigits &digits, S &stage) {
    held.each_digit([&](Code, int row) { return digits.at(row); }, [](DigitGroup same) { return same; },
                    [&](int digit, int row, bool is_key) {
                      const u32 slot = atomicAdd(&cursors[0][0] + (is_key ? warp_index() * MAX_BUCKETS + digit
                                                                          : WARPS * MAX_BUCKETS + lane_index()),
                                                 1u);
                      if (is_key) stage.put(slot, Bits(held.codes[row]), held.origin(row));
                    });
  }

  // The keys move up through the registers, which uses them up but keeps the code small enough to compile quickly.
  template <bool expects_crowds = false, class S>
  INLINE void place_compactly(HeldKeys &held, HeldDigits digits, HeldOrigins origins, S &stage) {
#pragma unroll 1
    for (int first_row = 0; first_row < held.rows; first_row += ROW_GROUP) {
      const bool are_alike = expects_crowds && __all_sync(ALL_LANES, digits.groups[0] == shuffle(digits.groups[0], 0));
#pragma unroll
      for (int k = 0; k < least(ROW_GROUP, ITEMS); k++) {
        const u32 slot = are_alike ? take_row_of_slots(digits.at(k)) : take_slot(digits.at(k));
        if (first_row + k < held.own_rows) stage.put(slot, Bits(held.codes[k]), origins.at(k));
      }
      drop_first<ROW_GROUP>(held.codes);
      drop_first<1>(digits.groups);
      drop_first<ROW_GROUP / 2>(origins.pairs);
    }
  }
};
