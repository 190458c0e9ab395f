// CUB, with its scratch allocated beforehand and its counts written straight to pinned host memory.
#include "cub_calls.cuh"

#include <cub/cub.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <algorithm>

namespace {

struct host_answer {
  int count;
  int64_t position;
  float sum;
} * answer;

template <class T> cub::DoubleBuffer<T> with_spare(typed_array<T> array, buffer &spare) {
  return {array.begin, spare.hold<T>(array.length)};
}

struct product {
  __host__ __device__ float operator()(cuda::std::tuple<float, float> pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

template <class T> void scan(peer_job &job, arrays<T> a) {
  // CUB picks its tuning by the operator's type.
  if constexpr (std::is_arithmetic_v<T>)
    COMPLETE(DeviceScan::InclusiveSum, a.in.begin, a.out.begin, a.in.length);
  else
    COMPLETE(DeviceScan::InclusiveScan, a.in.begin, a.out.begin, add{}, a.in.length);
}

template <class T> void copy_if(peer_job &job, arrays<T> a) {
  COMPLETE(DeviceSelect::If, a.in.begin, a.out.begin, &answer->count, a.in.length, low_byte_under(job));
  job.count = answer->count;
}

// A sort's parameter is the number of low bits in which its keys can differ, where a user would know that.
template <class Key> int end_bit(const peer_job &job) {
  return static_cast<int>(job.parameter > 0 ? job.parameter : 8 * sizeof(Key));
}

template <class T> void radix_sort(peer_job &job, arrays<T> a) {
  auto keys = with_spare(a.out, spare_keys);
  COMPLETE(DeviceRadixSort::SortKeys, keys, a.out.length, 0, end_bit<T>(job));
  job.out[0].data = keys.Current();
}

template <class Key> void sort_pairs(peer_job &job) {
  const arrays<Key, uint32_t> a(job);
  auto keys = with_spare(a.out, spare_keys);
  auto values = with_spare(a.out2, spare_values);
  COMPLETE(DeviceRadixSort::SortPairs, keys, values, a.out.length, 0, end_bit<Key>(job));
  job.out[0].data = keys.Current();
  job.out[1].data = values.Current();
}

// The positions start in the spare values. The keys stay as they are.
template <class Key> void argsort(peer_job &job) {
  const typed_array<Key> keys = job.in[0];
  Key *const sorted = spare_keys.hold<Key>(keys.length);
  uint32_t *const positions = spare_values.hold<uint32_t>(keys.length);
  check(cub::DeviceTransform::Transform(thrust::counting_iterator<uint32_t>(0), positions, keys.length,
                                        cuda::std::identity{}));
  COMPLETE(DeviceRadixSort::SortPairs, keys.begin, sorted, positions, arrays<uint32_t>(job).out.begin, keys.length);
}

// DeviceTopK leaves its few results unsorted, so a sort of those follows with no wait between.
void top_k(peer_job &job) {
  namespace execution = cuda::execution;
  const arrays<float> f(job);
  const auto any_order =
      execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
  float *const largest = spare_keys.hold<float>(f.out.length);
  complete(job, [&](void *storage, size_t &bytes) {
    size_t sort_bytes = bytes;
    check(cub::DeviceTopK::MaxKeys(storage, bytes, f.in.begin, largest, f.in.length, f.out.length, any_order));
    check(cub::DeviceRadixSort::SortKeysDescending(storage, sort_bytes, largest, f.out.begin, f.out.length));
    bytes = std::max(bytes, sort_bytes);
    return cudaSuccess;
  });
}

template <class T> void merge_sort(peer_job &job, arrays<T> a) {
  COMPLETE(DeviceMergeSort::StableSortKeys, a.out.begin, a.out.length, by_key{});
}

void histogram(peer_job &job) {
  const typed_array<uint32_t> counts = job.out[0];
  const int levels = counts.length + 1, length = static_cast<int>(job.in[0].length);
  if (job.type == U8)
    COMPLETE(DeviceHistogram::HistogramEven, arrays<uint8_t>(job).in.begin, counts.begin, levels, 0, 256, length);
  else
    COMPLETE(DeviceHistogram::HistogramEven, arrays<float>(job).in.begin, counts.begin, levels, 0.0F, 1.0F, length);
}

bool run(peer_job &job) {
  if (answer == nullptr) check(cudaMallocHost(&answer, sizeof *answer));
  const arrays<float> f(job);
  const arrays<uint32_t> u(job);
  const arrays<uint32_t, float> keyed(job);
  const typed_array<int> offsets = job.in[1];
  const int n = u.in.length;
  switch (job.kind) {
  case TRANSFORM: {
    const arrays<double> d(job);
    COMPLETE(DeviceTransform::Transform, cuda::std::make_tuple(d.in.begin, d.in2.begin), d.out.begin, n,
             cuda::std::plus<double>{});
    return true;
  }
  case REDUCE:
    COMPLETE(DeviceReduce::Sum, f.in.begin, &answer->sum, n);
    job.sum = answer->sum;
    return true;
  case DOT:
    COMPLETE(DeviceReduce::Sum,
             thrust::make_transform_iterator(thrust::make_zip_iterator(f.in.begin, f.in2.begin), product{}),
             &answer->sum, n);
    job.sum = answer->sum;
    return true;
  case ARGMAX:
    COMPLETE(DeviceReduce::ArgMax, f.in.begin, &answer->sum, &answer->position, int64_t{n});
    job.count = answer->position;
    return true;
  case SCAN: return with_scanned(job, [&](auto a) { scan(job, a); });
  case COPY_IF: return with_filtered(job, [&](auto a) { copy_if(job, a); });
  case REDUCE_BY_KEY:
    COMPLETE(DeviceReduce::ReduceByKey, keyed.in.begin, keyed.out.begin, keyed.in2.begin, keyed.out2.begin,
             &answer->count, cuda::std::plus<>{}, n);
    job.count = answer->count;
    return true;
  case SCAN_BY_KEY: COMPLETE(DeviceScan::InclusiveSumByKey, u.in.begin, f.in2.begin, f.out.begin, n); return true;
  case HISTOGRAM: histogram(job); return true;
  case SEGMENTED_SUM:
    COMPLETE(DeviceSegmentedReduce::Sum, f.in.begin, f.out.begin, f.out.length, offsets.begin, offsets.begin + 1);
    return true;
  case SEGMENTED_SORT: {
    auto keys = with_spare(u.out, spare_keys);
    COMPLETE(DeviceSegmentedSort::SortKeys, keys, n, offsets.length - 1, offsets.begin, offsets.begin + 1);
    job.out[0].data = keys.Current();
    return true;
  }
  case SORT:
    return with_numbers(job, [&](auto a) { radix_sort(job, a); }) ||
           with_records(job, [&](auto a) { merge_sort(job, a); });
  case SORT_PAIRS: job.type == F32 ? sort_pairs<float>(job) : sort_pairs<uint32_t>(job); return true;
  case ARGSORT: job.type == F32 ? argsort<float>(job) : argsort<uint32_t>(job); return true;
  case TOP_K: top_k(job); return true;
  case LOWER_BOUND:
    COMPLETE(DeviceFind::LowerBound, u.in.begin, n, u.in2.begin, u.in2.length, u.out.begin, cuda::std::less<>{});
    return true;
  case MERGE: COMPLETE(DeviceMerge::MergeKeys, u.in.begin, n, u.in2.begin, u.in2.length, u.out.begin); return true;
  default: return false;
  }
}

// CUB's other segmented sort. It gives each segment a block in each pass, so it stands a chance on long ones only.
bool run_segmented_radix(peer_job &job) {
  constexpr int shortest_mean_length = 128;
  const arrays<uint32_t, int> a(job);
  if (job.kind != SEGMENTED_SORT || a.in.length / a.in2.length < shortest_mean_length) return false;
  auto keys = with_spare(a.out, spare_keys);
  COMPLETE(DeviceSegmentedRadixSort::SortKeys, keys, a.in.length, a.in2.length - 1, a.in2.begin, a.in2.begin + 1);
  job.out[0].data = keys.Current();
  return true;
}

bool run_memcpy(peer_job &job) {
  if (job.kind != UPLOAD) return false;
  check(cudaMemcpy(job.out[0].data, job.in[0].data, job.in[0].length * sizeof(float), cudaMemcpyHostToDevice));
  check(cudaStreamSynchronize(nullptr));
  return true;
}

} // namespace

EXPORT_PEERS(nullptr, {"CUB", guarded<run>}, {"CUB radix", guarded<run_segmented_radix>},
             {"cudaMemcpy", guarded<run_memcpy>});
