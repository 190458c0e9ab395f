// A binary search for each query, which suits few queries and large elements.
#include "search.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_search_plain(const __grid_constant__ Bindings bindings, const __grid_constant__ search_parameters job) {
  const Context context = begin_kernel(bindings);
  answer_queries(context, job.query_count, [&](const Element &query) {
    return partition_point(0ll, job.sorted_length,
                           [&](i64 i) { return goes_before(context, Sorted::read(context, i), query); });
  });
}
