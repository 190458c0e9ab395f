// Finds a bound for each query. The program binds Out, Sorted, Queries, Less, UPPER and THREADS.
#pragma once
#include "functions/functions.cuh"
#include "parts/views.cuh"
#include "sort/jobs.h"
#include "sort/merge_path.cuh"

using Element = Sorted::Element;

INLINE bool goes_before(Context context, const Element &element, const Element &query) {
  return UPPER ? !Less::apply(context, query, element) : Less::apply(context, element, query);
}

// Each block takes queries until none are left. Lanes past the end repeat the last query, so a warp stays together.
template <bool loads_ahead = false, class FindBound>
INLINE void answer_queries(Context context, i64 count, FindBound find_bound) {
  const i64 stride = i64(gridDim.x) * THREADS;
  const auto query_at = [&](i64 i) -> decltype(auto) { return Queries::read(context, least(i, count - 1)); };
  i64 i = i64(blockIdx.x) * THREADS + threadIdx.x;
  if constexpr (loads_ahead) {
#pragma unroll 1
    for (Element next = query_at(i); i - lane_index() < count; i += stride) {
      const Element query = next;
      next = query_at(i + stride);
      const i64 bound = find_bound(query);
      if (i < count) Out::write(context, i, bound);
    }
  }
#pragma unroll 1
  for (; !loads_ahead && i - lane_index() < count; i += stride) {
    const i64 bound = find_bound(query_at(i));
    if (i < count) Out::write(context, i, bound);
  }
  end_kernel(context);
}
