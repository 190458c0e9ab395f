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

template <class V> INLINE void prefetch_element(Context context, i64 i, i64 count) {
  if constexpr (V::is_contiguous)
    if (i < count) prefetch_line(V::data(context) + i);
}

// Each block takes queries until none are left. Lanes past the end repeat the last query, so a warp stays together.
template <bool prefetches = false, class FindBound>
INLINE void answer_queries(Context context, i64 count, FindBound find_bound) {
  constexpr int TURNS_AHEAD = 4;
  const i64 stride = i64(gridDim.x) * THREADS;
#pragma unroll 1
  for (i64 i = i64(blockIdx.x) * THREADS + threadIdx.x; i - lane_index() < count; i += stride) {
    if constexpr (prefetches) prefetch_element<Queries>(context, i + TURNS_AHEAD * stride, count);
    const i64 bound = find_bound(Queries::read(context, least(i, count - 1)));
    if (i < count) Out::write(context, i, bound);
  }
  end_kernel(context);
}
