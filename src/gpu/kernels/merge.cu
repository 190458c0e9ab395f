// Merges two sorted views, or applies a set operation to them.
// The program binds Out, First, Second, Less, THREADS, ITEMS, CUT_THREADS and KEEPS, which is 0 for a plain merge.
#include "functions/functions.cuh"
#include "parts/look_back.cuh"
#include "parts/tiles.cuh"
#include "sort/jobs.h"
#include "sort/merge_path.cuh"

constexpr bool MATCHES = KEEPS != 0;
constexpr int SLOTS = THREADS * ITEMS;
constexpr int TILE = SLOTS - MATCHES; // a cut at a match moves on by one

// A tile holds small elements themselves. For a large one it holds i for first[i], and ~j for second[j].
template <class T, bool = is_large<T>> struct Operands {
  using Key = T;
  Context context;

  INLINE Key first(i64 i) const { return First::read(context, i); }
  INLINE Key second(i64 j) const { return Second::read(context, j); }
  INLINE bool first_wins(const Key &a, const Key &b) const { return Less::apply(context, a, b); }
  INLINE bool second_wins(const Key &a, const Key &b) const { return Less::apply(context, b, a); }
  INLINE void write(i64 position, const Key &key) const { Out::write(context, position, key); }
};

template <class T> struct Operands<T, true> {
  using Key = i64;
  Context context;

  INLINE Key first(i64 i) const { return i; }
  INLINE Key second(i64 j) const { return ~j; }
  INLINE bool first_wins(Key a, Key b) const {
    return Less::apply(context, First::read(context, a), Second::read(context, ~b));
  }
  INLINE bool second_wins(Key a, Key b) const {
    return Less::apply(context, Second::read(context, ~b), First::read(context, a));
  }
  INLINE void write(i64 position, Key key) const {
    if (key >= 0)
      Out::write(context, position, First::read(context, key));
    else
      Out::write(context, position, Second::read(context, ~key));
  }
};

using Inputs = Operands<First::Element>;
using Key = Inputs::Key;

template <int grain, class Index, class FirstAt, class SecondAt>
INLINE Cut<Index> find_cut(Inputs inputs, Cut<Index> lengths, Index diagonal, FirstAt first, SecondAt second) {
  const auto second_wins = [&](Index i, Index j) { return inputs.second_wins(first(i), second(j)); };
  const auto first_wins = [&](Index i, Index j) { return inputs.first_wins(first(i), second(j)); };
  if constexpr (MATCHES) return matched_path<grain>(lengths.first, lengths.second, diagonal, second_wins, first_wins);
  const Index taken = merge_path<grain>(lengths.first, lengths.second, diagonal, second_wins);
  return {taken, diagonal - taken};
}

extern "C" __global__ void __launch_bounds__(CUT_THREADS)
    impel_cut_pair(const __grid_constant__ Bindings bindings, const merge_parameters job) {
  const Inputs inputs = {begin_kernel(bindings)};
  const i64 tile = i64(blockIdx.x) * CUT_THREADS + threadIdx.x;
  if (tile > job.tiles) return;
  const i64 diagonal = least(tile * TILE, job.first_length + job.second_length);
  const auto first = [&](i64 i) { return inputs.first(i); };
  const auto second = [&](i64 j) { return inputs.second(j); };
  const Cut<i64> cut = find_cut<TILE>(inputs, {job.first_length, job.second_length}, diagonal, first, second);
  job.cuts[tile] = {cut.first, cut.second};
}

template <class V> INLINE void prefetch_part(Context context, i64 begin, i64 end) {
  if constexpr (V::is_contiguous && !is_large<typename V::Element>)
    if (begin < end) prefetch_array(V::data(context) + begin, least(end - begin, i64(SLOTS)));
}

// Where the tile's parts of the two views lie among its keys.
struct Parts {
  Cut<int> begins, lengths;
};

constexpr int PACK = pack_length(sizeof(Key));

// Starts to copy elements to about `slot`, which is aligned to a chunk. They keep their places within their chunks, so
// all but the ends go whole. Returns the slot of the first.
INLINE int start_part(Key *keys, int slot, const Key *from, int count) {
  const int lead = u64(from) / sizeof(Key) % PACK, head = least((PACK - lead) % PACK, count);
  const int chunks = (count - head) / PACK, own = threadIdx.x, loose = own < head ? own : own + chunks * PACK;
  keys += slot + lead;
#pragma unroll 4
  for (int k = own; k < chunks; k += THREADS) start_copy((Chunk *)(keys + head) + k, (const Chunk *)(from + head) + k);
  if (PACK > 1 && loose < count) start_copy(keys + loose, from + loose);
  return slot + lead;
}

template <class A, class B> INLINE Cut<int> start_parts(Inputs inputs, pair_cut from, Cut<int> lengths, Key *keys) {
  if constexpr (A::is_contiguous && B::is_contiguous && !is_large<typename A::Element> &&
                PACK * alignof(Key) == sizeof(Chunk) && sizeof(Key) == alignof(Key)) {
    const int first = start_part(keys, 0, A::data(inputs.context) + from.first, lengths.first);
    const int behind = divide_up(first + lengths.first, PACK) * PACK;
    return {first, start_part(keys, behind, B::data(inputs.context) + from.second, lengths.second)};
  } else {
    const i64 own_first = from.first + threadIdx.x, own_second = from.second + threadIdx.x - lengths.first;
    Key loaded[ITEMS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      const int slot = k * THREADS + threadIdx.x;
      loaded[k] = {};
      if (slot < lengths.first) loaded[k] = inputs.first(own_first + k * THREADS);
      if (slot >= lengths.first && slot < lengths.first + lengths.second)
        loaded[k] = inputs.second(own_second + k * THREADS);
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++) keys[k * THREADS + threadIdx.x] = loaded[k];
    return {0, lengths.first};
  }
}

INLINE Parts load_tile(Inputs inputs, const merge_parameters &job, u32 tile, Key *keys) {
  pair_cut from = {0, 0}, to = {job.first_length, job.second_length};
  if (job.cuts) from = job.cuts[tile], to = job.cuts[tile + 1];

  // Cuts cross only if the input is not sorted.
  const int room = MATCHES ? SLOTS : int(to.first + to.second - from.first - from.second);
  const int first_count = most(0ll, least(to.first - from.first, i64(room)));
  const Cut<int> lengths = {first_count, int(most(0ll, least(to.second - from.second, i64(room - first_count))))};
  const Cut<int> begins = start_parts<First, Second>(inputs, from, lengths, keys);
  if (threadIdx.x == 0 && job.cuts && tile + job.tiles_ahead < job.tiles) {
    const pair_cut *later = job.cuts + tile + job.tiles_ahead;
    prefetch_part<First>(inputs.context, later[0].first, later[1].first);
    prefetch_part<Second>(inputs.context, later[0].second, later[1].second);
  }
  await_copies();
  __syncthreads();
  return {begins, lengths};
}

// Takes this thread's steps through the tile. Bit k of the result tells whether step k puts results[k] out.
INLINE u32 match_own_keys(Inputs inputs, const Key *keys, Parts parts, Key *results) {
  const Cut<int> begins = parts.begins, lengths = parts.lengths;
  const int middle = begins.first + lengths.first, end = begins.second + lengths.second;
  const int count = lengths.first + lengths.second, diagonal = least(int(threadIdx.x) * ITEMS, count);
  const int limit = begins.first + begins.second + least(diagonal + ITEMS, count);
  const Cut<int> cut = find_cut<1>(
      inputs, lengths, diagonal, [&](int i) { return keys[begins.first + i]; },
      [&](int j) { return keys[begins.second + j]; });
  int a = begins.first + cut.first, b = begins.second + cut.second;
  Key first = keys[a], second = keys[b];
  u32 kept = 0;
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const bool has_both = a < middle && b < end;
    const bool takes_first = has_both ? !inputs.second_wins(first, second) : a < middle;
    const bool takes_second = has_both ? !takes_first || !inputs.first_wins(first, second) : b < end;
    const int outcome = !takes_first ? KEEPS_SECOND_ALONE : takes_second ? KEEPS_MATCHED : KEEPS_FIRST_ALONE;
    if (a + b < limit && (KEEPS & outcome)) kept |= 1u << k;
    results[k] = choose(takes_first, first, second);
    if (takes_first) first = keys[++a];
    if (takes_second) second = keys[++b];
  }
  return kept;
}

// A tile's results, once they are in `keys`.
struct Results {
  i64 position;
  int count;
};

INLINE Results match_tile(Inputs inputs, const merge_parameters &job, Key *keys) {
  __shared__ Results placed;
  const Ticket ticket = draw_ticket(inputs.context);
  Key results[ITEMS];
  const u32 kept = match_own_keys(inputs, keys, load_tile(inputs, job, ticket.tile, keys), results);

  int count = 0; // only the first warp learns it
  const auto note_total = [&](int total) { return count = total, Prefix<int>{0, true}; };
  int slot = block_scan(int(__popc(kept)), THREADS, Add(), note_total).value;
  if (warp_index() == 0) {
    const Prefix<i64> before = look_back(inputs.context, ticket, i64(count), Add());
    if (lane_index() == 0) placed = {before.exists ? before.value : 0, count};
    if (lane_index() == 0 && ticket.is_last()) post_result<Result>(inputs.context, placed.position + count);
  }
#pragma unroll
  for (int k = 0; k < ITEMS; k++)
    if (kept >> k & 1) keys[slot++] = results[k];
  __syncthreads();
  return placed;
}

INLINE void write_results(Inputs inputs, const merge_parameters &job, Results results, const Key *keys) {
  const int count = most(0ll, least(job.room - results.position, i64(results.count)));
  const i64 own_position = results.position + threadIdx.x;
#pragma unroll(is_large <First::Element> ? 1 : ITEMS)
  for (int k = 0; k < ITEMS; k++)
    if (k * THREADS + int(threadIdx.x) < count)
      inputs.write(own_position + k * THREADS, keys[k * THREADS + threadIdx.x]);
}

template <class To> INLINE void merge_tile(Inputs inputs, const merge_parameters &job, Key *keys) {
  const Parts parts = load_tile(inputs, job, blockIdx.x, keys);
  const int count = parts.lengths.first + parts.lengths.second, own_slot = threadIdx.x * ITEMS;
  const int middle = parts.begins.first + parts.lengths.first;
  MergedKeys<Key, ITEMS> merged;
  merged.merge(
      keys, parts.begins.first, middle, parts.begins.second + parts.lengths.second, least(own_slot, count),
      [&](const Key &second, const Key &first) { return inputs.second_wins(first, second); },
      parts.begins.second - middle);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; k++) keys[own_slot + k] = merged.keys[k];
  const i64 position = i64(blockIdx.x) * TILE;
  if constexpr (To::is_contiguous && !is_large<typename To::Element>) {
    __syncwarp();
    const Share share(position, most(position, least(position + count, job.room)), ITEMS);
    warp_copy(Window<To>{inputs.context, share.warp_begin}, Region<Key>{keys + share.warp_offset}, share.warp_count);
  } else {
    __syncthreads();
    write_results(inputs, job, {position, count}, keys);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_merge(const __grid_constant__ Bindings bindings, const merge_parameters job) {
  const Inputs inputs = {begin_kernel(bindings)};
  Key *keys = (Key *)dynamic_shared_memory(); // SLOTS + ITEMS of them, and three chunks for the gaps of start_part
  if constexpr (MATCHES)
    write_results(inputs, job, match_tile(inputs, job, keys), keys);
  else
    merge_tile<Out>(inputs, job, keys);
  end_kernel(inputs.context);
}
