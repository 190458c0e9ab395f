// How a warp moves its share of a tile between views and shared memory.
#pragma once
#include "parameters.h"
#include "views.cuh"
#include "warp.cuh"

// How many packs of `length` elements a thread loads before it uses the first.
template <class T> INLINE constexpr int batch_of(int length, int most_packs, int most_elements = MAX_UNROLLED) {
  constexpr int BATCH_BYTES = 128;
  return most(1, least(least(most_packs, most_elements / length), BATCH_BYTES / int(length * sizeof(T))));
}

// A view, counted from `begin`.
template <class V> struct Window {
  using Element = typename V::Element;
  static constexpr int widest = V::widest;
  static constexpr bool is_contiguous = V::is_contiguous;
  Context context;
  i64 begin;

  INLINE Element *first() const { return V::data(context) + begin; }
  INLINE bool is_aligned() const { return V::is_aligned(context); }
  INLINE decltype(auto) read(int k) const { return V::read(context, begin + k); }
  INLINE void write(int k, const Element &element) const { V::write(context, begin + k, element); }
  template <int length> INLINE auto read_pack(int k) const { return V::template read_pack<length>(context, begin + k); }
  template <class P> INLINE void write_pack(int k, const P &pack) const { V::write_pack(context, begin + k, pack); }
};

// Elements in shared memory, aligned to a chunk.
template <class T> struct Region {
  using Element = T;
  static constexpr int widest = sizeof(T);
  static constexpr bool is_contiguous = true;
  T *data;

  INLINE T *first() const { return data; }
  INLINE bool is_aligned() const { return true; }
  INLINE T read(int k) const { return data[k]; }
  INLINE void write(int k, const T &element) const { data[k] = element; }
  template <int length> INLINE auto read_pack(int k) const { return load_pack<length>(data + k); }
  template <class P> INLINE void write_pack(int k, const P &pack) const { store_pack(data + k, pack); }
};

// Moves `batch` rows at a time from `done` on, while they are whole. A row has a pack for each lane.
template <int length, int batch, bool once = false, class To, class From>
INLINE void move_rows(To to, From from, int &done, int count) {
  constexpr int row = WARP * length;
#pragma unroll 1 // as a `while`, it would be unrolled all the same
  for (int left = count - done; left >= batch * row; left -= batch * row) {
    const int first = done + lane_index() * length;
    done += batch * row;
    Pack<typename From::Element, length> packs[batch];
#pragma unroll
    for (int b = 0; b < batch; b++) packs[b] = from.template read_pack<length>(first + b * row);
#pragma unroll
    for (int b = 0; b < batch; b++) to.write_pack(first + b * row, packs[b]);
    if constexpr (once) return;
  }
}

// The chunks that start `offset` bytes into the aligned ones.
struct ShiftedChunks {
  using Element = Chunk;
  const Chunk *aligned;
  int offset;

  INLINE Chunk read(int k) const {
    constexpr int WORDS = sizeof(Chunk) / sizeof(u32);
    auto words = load_pack<2 * WORDS>((const u32 *)(aligned + k));
#pragma unroll
    for (int skipped = WORDS / 2; skipped > 0; skipped /= 2)
#pragma unroll
      for (int w = 0; w < WORDS + skipped; w++)
        words[w] = offset & skipped * sizeof(u32) ? u32(words[w + skipped]) : u32(words[w]);
    Chunk chunk;
#pragma unroll
    for (int w = 0; w < WORDS; w++) chunk.parts[w] = __funnelshift_r(words[w], words[w + 1], 8 * offset);
    return chunk;
  }
  template <int length> INLINE Pack<Chunk, length> read_pack(int k) const { return {read(k)}; }
};

// Moves bytes in whole chunks, however either side is aligned. The ends go singly, so that no chunk reaches past them.
INLINE void warp_copy_bytes(char *to, const char *from, int count) {
  constexpr int CHUNK = sizeof(Chunk), LINE = 128, BATCH = 3;
  const int head = least(count, CHUNK + int(-u64(to) % CHUNK)), offset = u64(from + head) % CHUNK;
  const int chunks = most((count - head) / CHUNK - 1, 0), tail = head + chunks * CHUNK + lane_index();
  const char first = lane_index() < head ? from[lane_index()] : 0, last = tail < count ? from[tail] : 0;
  const Region<Chunk> target = {(Chunk *)(to + head)};
  const ShiftedChunks source = {(const Chunk *)(from + head - offset), offset};
  const int lead = least(chunks, int(-u64(to + head) % LINE) / CHUNK); // so that the rows fill whole lines
  int done = lead;
  move_rows<1, BATCH>(target, source, done, chunks);
  if (lane_index() < lead) target.write(lane_index(), source.read(lane_index()));
#pragma unroll 1
  for (int k = done + lane_index(); k < chunks; k += WARP) target.write(k, source.read(k));
  if (lane_index() < head) to[lane_index()] = first;
  if (tail < count) to[tail] = last;
}

// Moves the small elements below `count`, by packs where it can. Windows begin at a multiple of 16,
// unless one is not aligned. Only then may some elements be `done` already.
// If `is_short`, a lane has at most `most_packs` packs, and the loops go.
// If `aligns_target`, its window is aligned unless some are done, and the source may read its packs singly.
template <int most_packs = 4, bool is_short = false, bool aligns_target = false, class To, class From>
INLINE void warp_copy(To to, From from, int count, int done = 0) {
  using T = typename From::Element;
  constexpr int length = least(pack_length(most(To::widest, From::widest, 1)), MAX_UNROLLED);
  constexpr int batched = From::widest > 0 ? MAX_UNROLLED : length; // batches only serve to keep loads in flight
  constexpr int pack_batch = batch_of<T>(length, most_packs, batched);
  constexpr int batch = batch_of<T>(1, least(most(most_packs * length, 2), sizeof(T) < 4 ? 16 : 8), batched);
  if (to.is_aligned() && from.is_aligned()) {
    if constexpr (pack_batch > 1) move_rows<length, pack_batch, is_short>(to, from, done, count);
    if constexpr (MAX_UNROLLED > 1) // else the last loop does the same, and spares a copy of the user's functions
      move_rows<length, 1,
                is_short && pack_batch == most_packs && most_packs <= 2 &&
                    length * most(To::widest, From::widest) == sizeof(Chunk)>(to, from, done, count);
  } else if constexpr (To::is_contiguous && From::is_contiguous) {
    return warp_copy_bytes((char *)to.first(), (const char *)from.first(), count * sizeof(T));
  } else if constexpr (aligns_target) {
    from.context.may_be_misaligned = true;
    if (MAX_UNROLLED > 1 && done == 0)
      move_rows<length, pack_batch, is_short && pack_batch == most_packs>(to, from, done, count);
  } else if constexpr (batch > 1) {
#pragma unroll 1
    for (; done + batch * WARP <= count; done += batch * WARP) {
      T elements[batch];
#pragma unroll
      for (int b = 0; b < batch; b++) elements[b] = from.read(done + b * WARP + lane_index());
#pragma unroll
      for (int b = 0; b < batch; b++) to.write(done + b * WARP + lane_index(), elements[b]);
    }
  }
#pragma unroll 1
  for (int k = done + lane_index(); k < count; k += WARP) to.write(k, from.read(k));
}

template <class U> INLINE void start_copies(void *shared, const void *global, int count) {
#pragma unroll 4
  for (int k = lane_index(); k < count; k += WARP) start_copy((U *)shared + k, (const U *)global + k);
}

// Starts to bring `count` elements of a view into shared memory. There they wait at no cost in registers, so that a
// multiprocessor has enough bytes in flight even while many of its blocks look back.
template <class V> INLINE void start_parking(Context context, typename V::Element *region, i64 begin, int count) {
  using T = typename V::Element;
  if constexpr (V::is_contiguous) {
    const T *from = V::data(context) + begin;
    const int bytes = count * int(sizeof(T));
    if (V::is_aligned(context) && bytes % sizeof(Chunk) == 0)
      return start_copies<Chunk>(region, from, bytes / sizeof(Chunk));
    if constexpr (alignof(T) >= sizeof(u32)) return start_copies<u32>(region, from, bytes / sizeof(u32));
  }
  if constexpr (!V::is_contiguous || alignof(T) < sizeof(u32))
    warp_copy(Region<T>{region}, Window<V>{context, begin}, count);
}

INLINE void finish_parking() {
  await_copies();
  __syncwarp();
}

// The elements of one tile that fall to this block, warp and thread, if each thread has `items` in a row.
struct Share {
  i64 tile_begin, warp_begin;
  int tile_count, warp_count, own_count;
  int warp_offset, own_offset; // within the tile
  int threads;                 // how many have any

  INLINE Share(i64 begin, i64 end, int items) {
    tile_begin = begin;
    tile_count = int(least<i64>(end - begin, blockDim.x * items));
    warp_offset = warp_index() * WARP * items;
    own_offset = threadIdx.x * items;
    warp_begin = begin + warp_offset;
    warp_count = most(0, least(tile_count - warp_offset, WARP * items));
    own_count = most(0, least(tile_count - own_offset, items));
    threads = tile_count == blockDim.x * items ? blockDim.x : divide_up(tile_count, items);
  }
  INLINE Share(u32 tile, const tiled_parameters &job)
      : Share(i64(tile) * (blockDim.x * job.items), job.length, job.items) {}

  INLINE bool has_very_first() const { return tile_begin + own_offset == 0; }
};

// Fetches a later tile into the L2 cache. Memory then stays busy while blocks compute or wait, and tiles load evenly.
// It was measured to slow views that are not parked by start_copy.
template <class V> INLINE void prefetch_ahead(Context context, const Share &share, const tiled_parameters &job) {
  if constexpr (is_present<V> && !is_large<typename V::Element>) {
    const i64 begin = share.tile_begin + job.ahead;
    if constexpr (V::is_contiguous)
      if (threadIdx.x == 0 && job.ahead > 0 && V::is_aligned(context) && begin + share.tile_count <= job.length)
        prefetch_array(V::data(context) + begin, share.tile_count);
  }
}

// Hands out the block's dynamic shared memory as arrays with `items` elements for each thread.
struct SharedArrays {
  char *next = dynamic_shared_memory();

  template <class T> INLINE T *take(int items) {
    T *array = (T *)next;
    next += blockDim.x * items * sizeof(T);
    return array;
  }
};

// Calls `visit(element, k)` for a thread's `count` elements in order, and stores them again if it `changes` them.
// They move `step` at a time. With an odd number of such packs a thread, the lanes meet in no bank.
template <int step, bool changes, class T, class Visit> INLINE void visit_own(T *own, int count, Visit visit) {
  constexpr int length = least(step, MAX_UNROLLED);
  int done = 0;
  if constexpr (length > 1) {
#pragma unroll 1
    for (; done + length <= count; done += length) {
      Pack<T, length> pack = load_pack<length>(own + done);
#pragma unroll
      for (int k = 0; k < length; k++) visit(pack[k], done + k);
      if constexpr (changes) store_pack(own + done, pack);
    }
  }
#pragma unroll 1
  for (; done < count; done++) {
    Pack<T, 1> pack = load_pack<1>(own + done);
    visit(pack[0], done);
    if constexpr (changes) store_pack(own + done, pack);
  }
}
