// Many queries share an index. Its top lies in shared memory and its nodes mostly in the cache, so that a query goes to
// memory for one leaf only. The program binds LEAF_BITS, NODE_BITS and Position.
#include "search.cuh"

constexpr int LEAF = 1 << LEAF_BITS, NODE = 1 << NODE_BITS;

constexpr int PACK = pack_length(sizeof(Element));

// Scattered loads cost more than light comparisons do. So a few lanes load a whole node by one access, and compare all.
constexpr bool SEARCHES_TOGETHER = Less::is_true_order || (MAX_UNROLLED >= WARP && !CAN_FAULT);

// Where, among the first `length` - 1 positions from `begin`, `is_before` first fails; else the next position.
// With a `grain`, it rounds that down to a multiple.
template <int length, int grain = 1, class IsBefore> INLINE Position bisect(Position begin, IsBefore is_before) {
#pragma unroll
  for (int step = length / 2; step >= grain; step /= 2)
    if (is_before(begin + step - 1)) begin += step;
  return begin;
}

// Whether the lanes' positions lie far apart. Those of sorted queries do not, and the nearest cache serves them.
INLINE bool are_scattered(Position position) {
  constexpr u32 NEAR = (16 << 10) / sizeof(Element);
  return __any_sync(ALL_LANES, u32(position) - shuffle(u32(position), 0) + NEAR > 2 * NEAR);
}

// How many of the `length` elements from `begin` go before the query, up to `length` - 1. All lanes call this.
template <int length, class Load>
INLINE int count_together(Context context, Position begin, const Element &query, Load load) {
  constexpr int LANES = length / PACK, COUNT_BITS = 8;
  const int own = lane_index() % LANES;
  const auto of_neighbour = [](const auto &value, int k) {
    return move_pieces(value, [=](u32 piece) { return __shfl_sync(ALL_LANES, piece, k, LANES); });
  };
  Pack<Element, PACK> packs[LANES];
#pragma unroll
  for (int k = 0; k < LANES; k++) packs[k] = load(of_neighbour(begin, k) + own * PACK);
  u32 counts = 0; // one for each lane's query
#pragma unroll
  for (int k = 0; k < LANES; k++) {
    const Element asked = of_neighbour(query, k);
#pragma unroll
    for (int item = 0; item < PACK; item++)
      if (goes_before(context, packs[k][item], asked)) counts += 1u << k * COUNT_BITS;
  }
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) counts += shuffle(counts, lane_index() ^ distance);
  return least<int>(u8(counts >> own * COUNT_BITS), length - 1);
}

// The last leaf is never full, so no bound lies past its leaf.
template <class V> INLINE Position search_leaf(Context context, Position leaf, Position length, const Element &query) {
  const auto is_before = [&](Position i) { return i < length && goes_before(context, V::read(context, i), query); };
  if constexpr (SEARCHES_TOGETHER && V::is_contiguous && PACK > 1 && PACK * sizeof(Element) == sizeof(Chunk)) {
    if (V::is_aligned(context) && are_scattered(leaf)) {
      constexpr int PART = least(LEAF, NODE);
      const bool is_full = leaf + LEAF <= length;
      const Position part = bisect<LEAF, PART>(is_full ? leaf : 0, is_before);
      const int passed = count_together<PART>(context, part, query,
                                              [&](Position i) { return V::template read_pack<PACK>(context, i); });
      if (is_full) return part + passed;
    }
  }
  return bisect<LEAF>(leaf, is_before);
}

// A separator is the last element below it, or past the end, the last of all.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_build_index(const __grid_constant__ Bindings bindings, const __grid_constant__ search_parameters job) {
  const Context context = begin_kernel(bindings);
  const i64 entry = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (entry >= job.level_starts[job.node_levels + 1]) return;
  int level = 0;
  while (entry >= job.level_starts[level + 1]) level++;

  i64 children = entry - job.level_starts[level] + 1; // up to and with this separator's
  if (level == job.node_levels && children > 1) {
    const int node = children - 1, depth = 31 - __clz(node);
    children = (2 * (node - (1 << depth)) + 1) << (job.top_depth - 1 - depth);
  }
  const i64 end = children << (job.leaf_bits + level * NODE_BITS);
  ((Element *)job.index)[entry] = Sorted::read(context, least(end, job.sorted_length) - 1);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_search_indexed(const __grid_constant__ Bindings bindings, const __grid_constant__ search_parameters job) {
  const Context context = begin_kernel(bindings);
  const Element *index = in_global_memory((const Element *)job.index);
  Element *top = (Element *)dynamic_shared_memory(); // its root is entry 1
  const int top_length = 1 << job.top_depth;
  for (int k = threadIdx.x; k < top_length; k += THREADS) top[k] = index[job.level_starts[job.node_levels] + k];
  __syncthreads();

  answer_queries<true>(context, job.query_count, [&](const Element &query) {
    // The integer units limit this loop, and counting in bytes spares them the addresses.
    u32 node = sizeof(Element);
#pragma unroll(SEARCHES_TOGETHER ? 4 : 1)
    for (int depth = 0; depth < job.top_depth; depth++) {
      const bool passes = goes_before(context, *(const Element *)((const char *)top + node), query);
      node *= 2;
      if (passes) node += sizeof(Element);
    }

    Position child = node / sizeof(Element) - top_length;
    if (job.leaf_bits == 0) return least(child, Position(job.sorted_length));
#pragma unroll 1
    for (int level = job.node_levels - 1; level >= 0; level--) {
      const Element *separators = index + job.level_starts[level];
      child = least(child, Position(job.level_lengths[level + 1] - 1)) * NODE;
      if (SEARCHES_TOGETHER && are_scattered(child))
        child +=
            count_together<NODE>(context, child, query, [&](Position i) { return load_pack<PACK>(separators + i); });
      else
        child = bisect<NODE>(child, [&](Position i) { return goes_before(context, separators[i], query); });
    }
    return search_leaf<Sorted>(context.reading_once(job.leaves_outgrow_cache),
                               least(child, Position(job.level_lengths[0] - 1)) * LEAF, Position(job.sorted_length),
                               query);
  });
}
