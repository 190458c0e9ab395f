// Many queries share an index. Its top lies in shared memory and its nodes mostly in the cache, so that a query goes to
// memory for one leaf only. The program binds LEAF_BITS and NODE_BITS.
#include "search.cuh"

constexpr int LEAF = 1 << LEAF_BITS, NODE = 1 << NODE_BITS;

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
  const i64 end = children << (LEAF_BITS + level * NODE_BITS);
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

  answer_queries(context, job.query_count, [&](const Element &query) {
    int node = 1;
    while (node < top_length) node = 2 * node + goes_before(context, top[node], query);

    i64 child = node - top_length;
    for (int level = job.node_levels - 1; level >= 0; level--) {
      child = least(child, job.level_lengths[level + 1] - 1) * NODE;
      const auto separators = load_pack<NODE>(index + job.level_starts[level] + child);
      int passed = 0;
#pragma unroll
      for (int k = 0; k < NODE - 1; k++) passed += goes_before(context, separators[k], query);
      child += passed;
    }

    // The last leaf is never full, so no bound lies past its leaf.
    i64 bound = least(child, job.level_lengths[0] - 1) * LEAF;
#pragma unroll
    for (int step = LEAF / 2; step > 0; step /= 2)
      if (bound + step <= job.sorted_length && goes_before(context, Sorted::read(context, bound + step - 1), query))
        bound += step;
    return bound;
  });
}
