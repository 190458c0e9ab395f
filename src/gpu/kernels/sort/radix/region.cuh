// What the kernels of a round share.
#pragma once
#include "parts/context.cuh"
#include "rank.cuh"

// Buckets that join in one piece need not be kept apart, so a tile may store them as one run. Longer runs store faster.
struct BucketStart {
  u64 position;
  u32 run, opens_run;

  INLINE u64 packed() const { return position << 16 | run << 1 | opens_run; }
  static INLINE BucketStart of(u64 bits) { return {bits >> 16, u16(bits) / 2u, u32(bits) & 1}; }
};

// A region's rows in the table: the buckets' starts, the map's guides, one for each stripe, one for each group of
// stripes if there are several, and a narrow one for each tile.
struct Rows {
  u64 *first;
  int buckets, stripes;

  INLINE int groups() const { return stripes > GROUP_STRIPES ? divide_up(stripes, int(GROUP_STRIPES)) : 0; }
  INLINE u64 words(u64 tiles) const { return (2 + stripes + groups()) * buckets + tiles * buckets / 2; }

  INLINE u64 *bucket_starts() const { return in_global_memory(first); }
  INLINE u64 *guides() const { return bucket_starts() + buckets; }
  INLINE u64 *of_stripe(int stripe) const { return bucket_starts() + (2 + stripe) * buckets; }
  INLINE u64 *of_group(int group) const { return of_stripe(stripes + group); }
  INLINE u32 *of_tile(i64 tile) const { return (u32 *)of_group(groups()) + tile * buckets; }
};

INLINE Rows rows_of(const radix_region &region) { return {region.rows, region.bucket_count, region.stripe_count}; }

// As sum_before, for steps that run seldom. Its loops keep it short to compile.
template <class T> INLINE T sum_before_compactly(T number) {
  __shared__ T totals[WARPS];
  T sum = number;
#pragma unroll 1
  for (int distance = 1; distance < WARP; distance *= 2) {
    const T before = shuffle_up(sum, distance);
    if (lane_index() >= distance) sum += before;
  }
  if (lane_index() == WARP - 1) totals[warp_index()] = sum;
  __syncthreads();
#pragma unroll 1
  for (int warp = 0; warp < warp_index(); warp++) sum += totals[warp];
  return sum - number;
}

// Such a round reads the source as if that were home, and writes home as if that were the spare memory.
INLINE bool is_from_source(const radix_parameters &job) { return job.windows.each; }

// The host's bound on a step's tasks may be far too high to launch a block for each.
template <class Work> INLINE void each_own_task(u32 tasks, Work work) {
#pragma unroll 1
  for (u32 index = blockIdx.x; index < tasks; index += gridDim.x) {
    work(index);
    __syncthreads();
  }
}

// A stretch that fits no block is cut into pieces whose length is a power of two, so merges can find runs by their
// bits.
INLINE int piece_bits(const radix_parameters &job) { return significant_bits(u32(job.piece_capacity)) - 1; }

// A tile of a merge lies within one pair of runs.
INLINE int merged_tile_bits(const radix_parameters &job) { return least<int>(piece_bits(job) + 1, LEFTOVER_TILE_BITS); }

INLINE int merge_passes(const radix_parameters &job, u64 length) {
  return significant_bits((length - 1) >> piece_bits(job));
}

// The pieces of a leftover go to the side from which its passes end at home.
INLINE void add_pieces(const radix_parameters &job, u64 begin, u64 length, u32 side, bool is_leftover = false) {
  const int bits = piece_bits(job) + (length <= u64(job.piece_capacity));
  const u64 step = 1 << bits;
  const u32 sorted_side = is_leftover & merge_passes(job, length);
  radix_piece *piece = job.pieces + atomicAdd(&job.totals->pieces, u32((length + step - 1) >> bits));
#pragma unroll 1
  for (u64 done = 0; done < length; done += step)
    *piece++ = Piece{begin + done, u32(least(length - done, step)), side, sorted_side, is_leftover}.packed();
}

constexpr bool MAY_SEARCH_FRACTIONS = sizeof(Code) > sizeof(u32);
constexpr int STEP_BITS = 8; // an interpolated map counts in such fractions of a cell and of a bucket

// Finds the buckets of a region's keys. A cell's guide holds where it starts among the buckets and, in the high half,
// how far it reaches. Splitters lie in shared memory as a binary tree, from entry 1: each at its number with the bits
// reversed. So a level's are neighbours, and a step of a search only sets a bit.
struct Classifier {
  EvenMap even;
  int kind;
  Code *guides;

  INLINE Classifier(const radix_map &map, Code *shared)
      : even{{Code(map.lowest), Code(map.highest)}, map.shift, map.scale}, kind(map.kind), guides(shared) {}

  INLINE bool has_splitters() const { return kind >= MAP_SPLITTERS; }
  INLINE bool has_fractions() const { return MAY_SEARCH_FRACTIONS && kind == MAP_FRACTIONS; }

  // All threads call this, and a barrier completes it.
  INLINE void load_guides(const Rows &rows) const {
    const int bucket = threadIdx.x, in_order = bucket + 1;
    if (kind == MAP_EVEN || in_order > MAX_BUCKETS - has_splitters()) return;
    const int entry = has_splitters() ? __brev(in_order) >> (32 - DIGIT_BITS) : bucket;
    const Code guide = bucket < rows.buckets ? rows.guides()[bucket] : LAST_CODE;
    if (has_fractions())
      ((u32 *)guides)[entry] = guide == LAST_CODE ? ~0u : even.fraction(guide);
    else
      guides[entry] = guide;
  }

  static INLINE int interpolate(const Code *cells, u32 steps) {
    return place_in_cell<STEP_BITS>(cells, steps) >> (16 + STEP_BITS);
  }

  // The first two levels lie in registers.
  template <class T> static INLINE DigitGroup search(const T *tree, const Pack<T, ROW_GROUP> &wanted) {
    const T root = tree[1], left = tree[2], right = tree[3];
    auto paths = for_group([&](int k) { // in bytes
      u32 path = root < wanted[k] ? sizeof(T) : 0;
      add_if_less(path, 2 * sizeof(T), root < wanted[k] ? right : left, wanted[k]);
      return path;
    });
#pragma unroll
    for (u32 level = 4 * sizeof(T); level < MAX_BUCKETS * sizeof(T); level *= 2)
#pragma unroll
      for (int k = 0; k < ROW_GROUP; k++)
        add_if_less(paths[k], level, *(const T *)((const char *)tree + level + paths[k]), wanted[k]);
    return for_group([&](int k) { return int(__brev(paths[k]) / ((1u << (32 - DIGIT_BITS)) / u32(sizeof(T)))); });
  }

  INLINE DigitGroup operator()(const CodeGroup &codes) const {
    if (kind == MAP_SPLITTERS) return search(guides, codes);
    if (has_fractions())
      return search((const u32 *)guides, for_group([&](int k) { return even.fraction(even.clamped(codes[k])); }));
    const DigitGroup found = for_group([&](int k) { return even.bucket(codes[k]); });
    return kind == MAP_EVEN ? found : for_group([&](int k) { return interpolate(guides, found[k]); });
  }

  INLINE bool holds_one_value(const Rows &rows, int bucket) const {
    if (has_splitters()) return rows.guides()[bucket] == (bucket > 0 ? rows.guides()[bucket - 1] + 1 : 0);
    return kind == MAP_EVEN && even.range.width() < Code(rows.buckets) && (bucket > 0 || even.range.lowest == 0) &&
           (bucket < even.bucket(LAST_CODE) || even.range.highest == LAST_CODE);
  }
};
