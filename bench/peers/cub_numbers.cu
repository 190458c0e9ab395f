// CUB on floats of 16 bits and integers of 128, and its sum that repeats from GPU to GPU but is not exact.
#include "cub_calls.cuh"
#include "spread_terms.h"

#include <cub/cub.cuh>
#include <cuda/execution>
#include <cuda/memory_resource>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace {

template <class T> T *pinned() {
  static T *memory;
  if (memory == nullptr) check(cudaMallocHost(&memory, sizeof(T)));
  return memory;
}

// A call with an environment allocates its scratch itself. This hands it the same block each time.
struct kept_scratch {
  void *allocate_sync(size_t bytes, size_t) { return scratch.hold<char>(bytes); }
  void deallocate_sync(void *, size_t, size_t) noexcept {}
  void *allocate(cuda::stream_ref, size_t bytes, size_t alignment = 0) { return allocate_sync(bytes, alignment); }
  void deallocate(cuda::stream_ref, void *, size_t, size_t = 0) noexcept {}
  bool operator==(const kept_scratch &) const { return true; }
  bool operator!=(const kept_scratch &) const { return false; }
  [[maybe_unused]] friend void get_property(const kept_scratch &, cuda::mr::device_accessible) {}
};

template <class T> void reproducible_sum(peer_job &job, typed_array<T> terms) {
  const cuda::std::execution::env settings{cuda::execution::require(cuda::execution::determinism::gpu_to_gpu),
                                           cuda::std::execution::prop{cuda::mr::get_memory_resource, kept_scratch{}}};
  check(cub::DeviceReduce::Sum(terms.begin, pinned<T>(), terms.length, settings));
  check(cudaStreamSynchronize(nullptr));
  job.sum = *pinned<T>();
}

struct widened {
  __device__ float operator()(__nv_bfloat16 x) const { return __bfloat162float(x); }
};

template <class T> void radix_sort(peer_job &job) {
  const typed_array<T> array = job.out[0];
  cub::DoubleBuffer<T> keys(array.begin, spare_keys.hold<T>(array.length));
  COMPLETE(DeviceRadixSort::SortKeys, keys, array.length);
  job.out[0].data = keys.Current();
}

bool run(peer_job &job) {
  if (job.kind == EXACT_SUM) return with_arrays<float, double>(job, [&](auto a) { reproducible_sum(job, a.in); });
  if (job.kind == WIDENING_SUM) {
    const typed_array<__nv_bfloat16> terms = job.in[0];
    COMPLETE(DeviceReduce::TransformReduce, terms.begin, pinned<float>(), terms.length, cuda::std::plus<>{}, widened{},
             0.0F);
    job.sum = *pinned<float>();
    return true;
  }
  if (job.kind != SORT || (job.type != F16 && job.type != U128)) return false;
  job.type == F16 ? radix_sort<__half>(job) : radix_sort<__uint128_t>(job);
  return true;
}

// It may beat the sixteen passes of the radix sort.
bool run_merge_sort(peer_job &job) {
  if (job.kind != SORT || job.type != U128) return false;
  const typed_array<__uint128_t> keys = job.out[0];
  COMPLETE(DeviceMergeSort::SortKeys, keys.begin, keys.length, cuda::std::less<>{});
  return true;
}

template <class T> void fixed_point_sum(peer_job &job, typed_array<T> terms) {
  COMPLETE(DeviceReduce::TransformReduce, terms.begin, pinned<__int128>(), terms.length, cuda::std::plus<>{},
           to_fixed_point{}, __int128{0});
  job.sum = from_fixed_point<T>(*pinned<__int128>());
}

bool run_fixed_point(peer_job &job) {
  return job.kind == EXACT_SUM && with_arrays<float, double>(job, [&](auto a) { fixed_point_sum(job, a.in); });
}

} // namespace

EXPORT_PEERS(nullptr, {"fixed point", guarded<run_fixed_point>}, {"CUB", guarded<run>},
             {"CUB merge", guarded<run_merge_sort>});
