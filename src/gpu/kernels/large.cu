// The plain path for an operator Op on large elements, which stay in global memory. Each thread folds a chunk of In,
// one thread links the chunks, and each thread goes over its chunk again if a scan or the folds of runs are wanted. Out
// takes the scan, or the folds if there are OutKeys. Keys and Equal cut runs; Offsets cut segments.
#include "parts/heads.cuh"

using T = In::Element;

// These are called, not inlined, so that each is compiled once.
__device__ __noinline__ void combine_into(Context context, T &to, const T &first, const T &second) {
  assign(to, Op::apply(context, first, second));
}

// Takes element i into a fold, or makes it the start of one, behind `init` unless that is null.
__device__ __noinline__ void advance(Context context, T &fold, i64 i, bool starts, const void *init) {
  const T &element = In::read(context, i);
  if (starts && !init)
    assign(fold, element);
  else
    combine_into(context, fold, starts ? *(const T *)init : fold, element);
}

template <class V> __device__ __noinline__ void put(Context context, i64 i, const T &element) {
  if constexpr (is_present<V>) V::write(context, i, element);
}

template <class V> INLINE bool starts_run(Context context, const large_parameters &job, i64 i) {
  if constexpr (is_present<V>)
    return starts_segment<V>(context, job.segments, i);
  else
    return is_head<Keys, Equal>(context, i);
}

INLINE i64 chunk_index() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
INLINE i64 chunk_start(const large_parameters &job, i64 chunk) { return least(chunk * job.chunk_length, job.length); }

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_fold_chunks(const __grid_constant__ Bindings bindings, const large_parameters job) {
  const Context context = begin_kernel(bindings);
  const i64 chunk = chunk_index(), begin = chunk_start(job, chunk);
  if (chunk >= job.chunks) return;
  i64 runs = 0;
  for (i64 i = begin; i < chunk_start(job, chunk + 1); i++) {
    const bool head = starts_run<Offsets>(context, job, i);
    advance(context, ((T *)job.totals)[chunk], i, head || i == begin, head ? job.init : nullptr);
    runs += head;
  }
  job.run_counts[chunk] = runs;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_link_chunks(const __grid_constant__ Bindings bindings, const large_parameters job) {
  const Context context = begin_kernel(bindings);
  if (threadIdx.x > 0) return;
  T *totals = (T *)job.totals;
  for (i64 chunk = 1; chunk < job.chunks; chunk++) {
    if (job.run_counts[chunk] == 0) combine_into(context, totals[chunk], totals[chunk - 1], totals[chunk]);
    job.run_counts[chunk] += job.run_counts[chunk - 1];
  }
  post_result<Result>(context, job.run_counts[job.chunks - 1]);
}

template <class From, class To> INLINE void finish_chunk(Context context, const large_parameters &job, i64 chunk) {
  // The first chunk needs no prefix, and nothing needs the last total.
  T &fold = ((T *)job.totals)[chunk > 0 ? chunk - 1 : job.chunks - 1], &spare = ((T *)job.spares)[chunk];
  i64 runs = chunk > 0 ? job.run_counts[chunk - 1] : 0;
  for (i64 i = chunk_start(job, chunk); i < chunk_start(job, chunk + 1); i++) {
    const bool head = starts_run<Offsets>(context, job, i);
    if constexpr (is_present<To>) {
      if (head && runs > 0 && runs <= job.room) put<Out>(context, runs - 1, fold);
      if (head && runs < job.room) To::write(context, runs, From::read(context, i));
      runs += head;
      advance(context, fold, i, head, nullptr);
      if (i == job.length - 1 && runs <= job.room) put<Out>(context, runs - 1, fold);
    } else {
      if (EXCLUSIVE) assign(spare, head ? *(const T *)job.init : fold);
      advance(context, fold, i, head, job.init);
      put<Out>(context, i, EXCLUSIVE ? spare : fold);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_finish_chunks(const __grid_constant__ Bindings bindings, const large_parameters job) {
  const Context context = begin_kernel(bindings);
  if (chunk_index() < job.chunks) finish_chunk<Keys, OutKeys>(context, job, chunk_index());
}

template <class V> INLINE void fold_segments(Context context, const large_parameters &job, i64 chunk) {
  if constexpr (is_present<V>) {
    T &fold = ((T *)job.totals)[chunk];
    for (i64 segment = chunk; segment < job.segments; segment += job.chunks) {
      const i64 begin = V::read(context, segment), end = V::read(context, segment + 1);
      for (i64 i = begin; i < end; i++) advance(context, fold, i, i == begin, job.init);
      put<Out>(context, segment, begin < end ? fold : *(const T *)job.empty);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_fold_segments(const __grid_constant__ Bindings bindings, const large_parameters job) {
  const Context context = begin_kernel(bindings);
  if (chunk_index() < job.chunks) fold_segments<Offsets>(context, job, chunk_index());
}
