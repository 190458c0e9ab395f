// Sorts keys of one or two bytes that have no values: it counts how often each occurs, and writes them anew.
// The program binds PARTS, since a block may have counters for only a part of the keys.
//
// Zeros and NaNs are twins, which are equal but can be told apart. If they differ, they are set aside in their order.
#include "parts/phases.cuh"
#include "radix/keys.cuh"

constexpr int CODES = LAST_CODE + 1, OWN_CODES = CODES / PARTS;
constexpr int KEYS_PER_CHUNK = sizeof(Chunk) / sizeof(Bits);
using KeyPack = Pack<Bits, KEYS_PER_CHUNK>;

enum { ZEROS, NANS, TWIN_KINDS };
constexpr bool HAS_TWINS = is_float<KeyType>;
static_assert(!HAS_TWINS || PARTS == TWIN_KINDS, "each part counts one kind");

// The keys that lie in whole chunks, and the few before and after them.
struct Body {
  Bits *keys;
  u32 length, head, chunks;

  INLINE explicit Body(const counting_parameters &job)
      : keys(Elements<Bits>(job.arrays, HOME).keys), length(job.length),
        head(-u32(u64(keys) / sizeof(Bits)) % KEYS_PER_CHUNK), chunks((length - head) / KEYS_PER_CHUNK) {}

  INLINE u32 position_of(u32 chunk) const { return head + chunk * KEYS_PER_CHUNK; }

  // Each of a few threads gets one of the keys outside. The others get `length` or more.
  INLINE u32 own_outsider() const {
    return threadIdx.x < head ? threadIdx.x : threadIdx.x - head + position_of(chunks);
  }
};

// The first and the last tile also hold the keys outside the body.
INLINE u32 start_of_tile(const counting_parameters &job, const Body &body, u32 tile) {
  if (tile == 0 || tile == job.tile_count) return tile == 0 ? 0 : body.length;
  return body.position_of(least(tile * job.tile_chunks, body.chunks));
}

// How many of the two keys in a word are twins of a kind. An addition carries into the sign if a key is large enough.
INLINE u32 twins_in(u32 word, int kind) {
  constexpr u32 BOTH = 0x10001, SIGNS = u32(SIGN_BIT) * BOTH;
  const u32 sums = (word & ~SIGNS) + (SIGN_BIT - 1 - (kind == NANS ? INFINITE_BITS : 0)) * BOTH;
  return __popc((kind == NANS ? sums : ~sums) & SIGNS);
}

INLINE bool is_twin(Bits key, int kind) { return kind == ZEROS ? is_zero_as_loaded(key) : is_nan_as_loaded(key); }

// The low half has the bits that are set in some twin of the kind, and the high half those that are clear in some.
INLINE bool twins_differ(u32 seen) { return seen & seen >> 16; }

INLINE void count_keys(const counting_parameters &job, u32 part, u32 first_tile, u32 stride) {
  auto &counts = shared_memory<u32[OWN_CODES + 1]>(); // the last is for the keys of other parts
#pragma unroll 4
  for (int k = threadIdx.x; k < OWN_CODES; k += THREADS) counts[k] = 0;
  __syncthreads();
  const auto count = [&](u32 key) {
    atomicAdd(&counts[PARTS > 1 ? least(key ^ part * OWN_CODES, u32(OWN_CODES)) : key], 1u);
  };

  const Body body(job);
#pragma unroll 1
  for (u32 tile = first_tile; tile < job.tile_count; tile += stride) {
    const u32 first = tile * job.tile_chunks + threadIdx.x, end = least((tile + 1) * job.tile_chunks, body.chunks);
    Chunk held[ITEMS];
#pragma unroll
    for (int row = 0; row < ITEMS; row++)
      if (first + row * THREADS < end) held[row] = ((const Chunk *)(body.keys + body.head))[first + row * THREADS];
    u32 twins = 0;
#pragma unroll
    for (int row = 0; row < ITEMS; row++) {
      if (first + row * THREADS >= end) break;
#pragma unroll
      for (const u32 word : held[row].parts) {
#pragma unroll
        for (int shift = 0; shift < 32; shift += 8 * sizeof(Bits)) count(word >> shift & LAST_CODE);
        if (HAS_TWINS) twins += twins_in(word, part);
      }
    }
    if (HAS_TWINS && (twins = warp_sum(twins)) > 0 && lane_index() == 0)
      atomicAdd(&job.tile_twins[tile * TWIN_KINDS + part], twins);
  }
  if (const u32 position = body.own_outsider(); first_tile == 0 && position < body.length) {
    count(body.keys[position]);
    if (HAS_TWINS && is_twin(body.keys[position], part))
      atomicAdd(&job.tile_twins[(position < body.head ? 0 : job.tile_count - 1) * TWIN_KINDS + part], 1u);
  }
  __syncthreads();

#pragma unroll 1
  for (int k = threadIdx.x; k < OWN_CODES; k += THREADS) {
    if (counts[k] == 0) continue;
    const u32 key = part * OWN_CODES + k;
    atomicAdd(&job.ends[canonical(Coding(job.flipped_bits).encode(Bits(key)))], counts[k]);
    for (int kind = 0; HAS_TWINS && kind < TWIN_KINDS; kind++)
      if (is_twin(Bits(key), kind)) atomicOr(&job.seen_twins[kind], ~key << 16 | key);
  }
}

INLINE void turn_counts_into_ends(u32 *counts) {
  constexpr int PACK = sizeof(Chunk) / sizeof(u32), ROW = PACK * WARP, ROWS = divide_up(CODES, PACK * THREADS);
  const int first = warp_index() * ROWS * ROW + lane_index() * PACK;
  u32 sum = 0;
#pragma unroll 8
  for (int row = 0; row < ROWS && first < CODES; row++)
    for (const u32 count : load_pack<PACK>(counts + first + row * ROW).items) sum += count;
  u32 before = shuffle(sum_before(sum), 0);
#pragma unroll 4
  for (int row = 0; row < ROWS && first < CODES; row++) {
    auto ends = load_pack<PACK>(counts + first + row * ROW);
    for (int k = 1; k < PACK; k++) ends[k] += ends[k - 1];
    const u32 scanned = warp_scan(ends[PACK - 1], WARP, Add()), offset = before + scanned - ends[PACK - 1];
    for (u32 &end : ends.items) end += offset;
    store_pack(counts + first + row * ROW, ends);
    before += shuffle(scanned, WARP - 1);
  }
}

// The zeros go into the spare array from its start on, and the NaNs from its end backwards.
INLINE u32 place_aside(const counting_parameters &job, int kind, u32 rank) {
  return kind == ZEROS ? rank : job.length - 1 - rank;
}

// Takes one of `shares` stretches of tiles.
INLINE void set_twins_aside(const counting_parameters &job, int kind, u32 share, u32 shares) {
  __shared__ u32 before_share;
  const Body body(job);
  Bits *spare = Elements<Bits>(job.arrays, SPARE).keys;
  const u32 first_tile = u64(share) * job.tile_count / shares, end_tile = u64(share + 1) * job.tile_count / shares;
  u32 own = 0;
#pragma unroll 4
  for (u32 tile = threadIdx.x; tile < first_tile; tile += THREADS) own += job.tile_twins[tile * TWIN_KINDS + kind];
  own += sum_before(own);
  if (threadIdx.x == THREADS - 1) before_share = own;
  __syncthreads();

  u32 before_tile = before_share;
#pragma unroll 1
  for (u32 tile = first_tile; tile < end_tile; before_tile += job.tile_twins[tile++ * TWIN_KINDS + kind]) {
    if (job.tile_twins[tile * TWIN_KINDS + kind] == 0) continue;
    const u32 begin = start_of_tile(job, body, tile), length = start_of_tile(job, body, tile + 1) - begin;
    const u32 rows = divide_up(length, u32(THREADS)), first = warp_index() * rows * WARP + lane_index();
    const auto key_in = [&](u32 row) {
      return first + row * WARP < length ? body.keys[begin + first + row * WARP] : Bits(INFINITE_BITS);
    };
    u32 count = 0;
#pragma unroll 8
    for (u32 row = 0; row < rows; row++) count += is_twin(key_in(row), kind);
    u32 rank = before_tile + shuffle(sum_before(count), 0);
#pragma unroll 2
    for (u32 row = 0; row < rows; row++) {
      const Bits key = key_in(row);
      const LaneMask twins = ballot(is_twin(key, kind));
      if (is_twin(key, kind)) spare[place_aside(job, kind, rank + count_lanes(twins & lanes_below()))] = key;
      rank += count_lanes(twins);
    }
    __syncthreads();
  }
}

// Gives the keys of the sorted sequence at positions that ascend.
struct SortedKeys {
  const counting_parameters &job;
  int code = -1;
  u32 begin = 0, end = 0; // of the keys with that code
  Bits key = 0;
  int kind_aside = -1; // or -1 if they are all alike

  // The code that it looks for is mostly the next, so its steps start short.
  INLINE void advance_to(u32 position) {
    if (position < end) return;
    const u32 *ends = in_global_memory(job.ends);
    int step = 1;
    for (; code + step < CODES && ends[code + step] <= position; step *= 2) code += step;
    while ((step /= 2) > 0)
      if (code + step < CODES && ends[code + step] <= position) code += step;
    begin = code < 0 ? 0 : ends[code];
    end = ends[++code], key = Coding(job.flipped_bits).decode(code), kind_aside = -1;
    if (HAS_TWINS && (key == 0 || code == LAST_CODE)) {
      const int kind = key == 0 ? ZEROS : NANS;
      key = Bits(job.seen_twins[kind]);
      if (twins_differ(job.seen_twins[kind])) kind_aside = kind;
    }
  }

  INLINE Bits at(u32 position) {
    advance_to(position);
    if (!HAS_TWINS || kind_aside < 0) return key;
    return Elements<Bits>(job.arrays, SPARE).keys[place_aside(job, kind_aside, position - begin)];
  }

  INLINE Chunk chunk_at(u32 position) {
    advance_to(position);
    if (end - position >= KEYS_PER_CHUNK && (!HAS_TWINS || kind_aside < 0)) {
      const u32 word = key * (~0u / LAST_CODE);
      return {word, word, word, word};
    }
    constexpr int KEY_BITS = 8 * sizeof(Bits);
    u64 low = 0, high = 0;
#pragma unroll 1
    for (int k = 0; k < KEYS_PER_CHUNK; k++) {
      low = low >> KEY_BITS | high << (64 - KEY_BITS);
      high = high >> KEY_BITS | u64(at(position + k)) << (64 - KEY_BITS);
    }
    return {u32(low), u32(low >> 32), u32(high), u32(high >> 32)};
  }
};

// Warps take short stretches in turn, since those with rare keys take longer.
INLINE void write_keys(const counting_parameters &job, u32 block, u32 blocks) {
  constexpr u32 WARPS = THREADS / WARP, MOST_ROWS = 32;
  const Body body(job);
  const u32 rows = divide_up(body.chunks, blocks * THREADS);
  const u32 stretch = divide_up(rows, divide_up(rows, MOST_ROWS)) * WARP;
  SortedKeys sorted = {job};
#pragma unroll 1
  for (u32 first = (warp_index() * blocks + block) * stretch; first < body.chunks; first += blocks * WARPS * stretch)
#pragma unroll 1
    for (u32 chunk = first + lane_index(); chunk < least(first + stretch, body.chunks); chunk += WARP)
      ((Chunk *)(body.keys + body.head))[chunk] = sorted.chunk_at(body.position_of(chunk));
  if (const u32 position = body.own_outsider(); block == 0 && position < body.length)
    body.keys[position] = SortedKeys{job}.at(position);
}

enum { COUNTING, ADDING, WRITING };

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_counting_sort(const __grid_constant__ Bindings bindings, const __grid_constant__ counting_parameters job) {
  __shared__ Phases phases;
  const Context context = begin_kernel(bindings);
  const u32 blocks = gridDim.x;
  const auto plan = [&](int phase) {
    const bool sets_aside = HAS_TWINS && (twins_differ(job.seen_twins[ZEROS]) || twins_differ(job.seen_twins[NANS]));
    return PhasePlan{phase == WRITING ? blocks : sets_aside ? TWIN_KINDS * blocks + 1 : 1, phase == WRITING};
  };
  phases.begin(COUNTING, blocks);
  for (Task task; (task = phases.next(context, plan)).phase >= 0;) {
    if (task.phase == COUNTING)
      count_keys(job, task.index % PARTS, task.index / PARTS, blocks / PARTS);
    else if (task.phase == WRITING)
      write_keys(job, task.index, blocks);
    else if (task.index == 0)
      turn_counts_into_ends(in_global_memory(job.ends));
    else if (const int kind = (task.index - 1) / blocks; HAS_TWINS && twins_differ(job.seen_twins[kind]))
      set_twins_aside(job, kind, (task.index - 1) % blocks, blocks);
  }
  phases.end(context);
}
