// The peers on a GPU: a hash table and a query as short kernels, a join by Thrust, and CUB for groups and strings.
#include "problem.h"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>
#include <map>

using u32 = uint32_t;
using u64 = unsigned long long;
constexpr int THREADS = 256, WARP = 32;
constexpr u32 EMPTY = ~0U;

template <class T> static const T *column(const problem *job, int which) {
  return static_cast<const T *>(job->in[which]);
}
static int blocks_for(int64_t count) { return int((count + THREADS - 1) / THREADS); }

static void finish() {
  const cudaError_t error = cudaDeviceSynchronize();
  if (error == cudaSuccess) return;
  fprintf(stderr, "A peer failed: %s\n", cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}

// Each use keeps its memory from run to run.
enum use { TABLE, SORTED_KEYS, POSITIONS, BOUNDS, SCRATCH, SUMS };
template <class T> static T *memory_for(use purpose, size_t count) {
  static std::map<use, std::pair<void *, size_t>> kept;
  auto &[memory, bytes] = kept[purpose];
  if (bytes < count * sizeof(T)) cudaFree(memory), cudaMalloc(&memory, bytes = count * sizeof(T));
  return static_cast<T *>(memory);
}

struct kept_scratch {
  using value_type = char;
  char *allocate(std::ptrdiff_t bytes) { return memory_for<char>(SCRATCH, bytes); }
  void deallocate(char *, size_t) {}
};

// ---- A half-full table whose buckets are one 32-byte sector: four keys with their positions. It reserves one key.

__device__ u32 home(u32 key, u32 mask) {
  key *= 0x9e3779b1U;
  key = (key ^ key >> 15) * 0x85ebca6bU;
  return (key ^ key >> 13) & mask & ~3U;
}

__global__ void insert(u64 *table, u32 mask, const u32 *keys, int64_t count) {
  const int64_t i = blockIdx.x * int64_t(THREADS) + threadIdx.x;
  if (i >= count) return;
  for (u32 at = home(keys[i], mask);; at = (at + 4) & mask) {
    const uint4 a = __ldcg((uint4 *)(table + at)), b = __ldcg((uint4 *)(table + at + 2));
    for (int k = (a.x != EMPTY) + (a.z != EMPTY) + (b.x != EMPTY) + (b.z != EMPTY); k < 4; k++)
      if (atomicCAS(table + at + k, ~0ULL, u64(i) << 32 | keys[i]) == ~0ULL) return;
  }
}

__global__ void find(int32_t *out, const u64 *table, u32 mask, const u32 *queries, int64_t count) {
  const int64_t i = blockIdx.x * int64_t(THREADS) + threadIdx.x;
  if (i >= count) return;
  const u32 key = queries[i];
  for (u32 at = home(key, mask);; at = (at + 4) & mask) {
    const uint4 a = __ldg((uint4 *)(table + at)), b = __ldg((uint4 *)(table + at + 2));
    const u32 found = a.x == key ? a.y : a.z == key ? a.w : b.x == key ? b.y : b.z == key ? b.w : EMPTY;
    if (found != EMPTY || b.z == EMPTY) return void(out[i] = int32_t(found));
  }
}

// The number of keys is a power of two.
EXPORT void table_build(problem *job) {
  const int64_t count = job->lengths[KEYS];
  u64 *table = memory_for<u64>(TABLE, 2 * count);
  cudaMemsetAsync(table, 0xff, 2 * count * sizeof *table);
  insert<<<blocks_for(count), THREADS>>>(table, u32(2 * count - 1), column<u32>(job, KEYS), count);
  finish();
}

EXPORT void table_find(problem *job) {
  job->count = job->lengths[QUERIES];
  find<<<blocks_for(job->count), THREADS>>>(job->out[0], memory_for<u64>(TABLE, 0), u32(2 * job->lengths[KEYS] - 1),
                                            column<u32>(job, QUERIES), job->count);
  finish();
}

// ---- A join that knows that its second keys are distinct, so one search is enough

using pair = cuda::std::tuple<int32_t, int32_t>;

struct pair_at {
  const int32_t *queries, *sorted, *positions, *bounds;
  int32_t key_count;
  __host__ __device__ pair operator()(int32_t i) const {
    return {i, bounds[i] < key_count && sorted[bounds[i]] == queries[i] ? positions[bounds[i]] : -1};
  }
};

struct is_match {
  __device__ bool operator()(pair both) const { return cuda::std::get<1>(both) >= 0; }
};

EXPORT void join_unsorted(problem *job) {
  kept_scratch scratch;
  const auto policy = thrust::cuda::par_nosync(scratch);
  const int32_t keys = int32_t(job->lengths[KEYS]), count = int32_t(job->lengths[QUERIES]),
                *queries = column<int32_t>(job, QUERIES);
  int32_t *sorted = memory_for<int32_t>(SORTED_KEYS, keys), *positions = memory_for<int32_t>(POSITIONS, keys);
  int32_t *bounds = memory_for<int32_t>(BOUNDS, count);
  thrust::copy_n(policy, column<int32_t>(job, KEYS), keys, sorted);
  thrust::sequence(policy, positions, positions + keys);
  thrust::sort_by_key(policy, sorted, sorted + keys, positions);
  thrust::lower_bound(policy, sorted, sorted + keys, queries, queries + count, bounds);
  const auto pairs = thrust::make_transform_iterator(thrust::counting_iterator<int32_t>(0),
                                                     pair_at{queries, sorted, positions, bounds, keys});
  const auto out = thrust::make_zip_iterator(job->out[0], job->out[1]);
  job->count = thrust::copy_if(policy, pairs, pairs + count, out, is_match{}) - out;
  finish();
}

// ---- Groups, by a sort and a reduction of the runs. The labels are below 2^31

template <class T> struct widen {
  template <class Term> __host__ __device__ T operator()(Term term) const { return term; }
};

template <class Term, class Total> static void sort_and_reduce(problem *job) {
  const int length = int(job->lengths[LABELS]);
  u32 *keys = memory_for<u32>(SORTED_KEYS, length);
  Term *terms = memory_for<Term>(POSITIONS, length);
  static int64_t *count;
  if (!count) cudaMallocHost(&count, sizeof *count);
  size_t sort_bytes = 0, reduce_bytes = 0;
  const auto run = [&](void *scratch) {
    cub::DeviceRadixSort::SortPairs(scratch, sort_bytes, column<u32>(job, LABELS), keys, column<Term>(job, TERMS),
                                    terms, length, 0, 31);
    cub::DeviceReduce::ReduceByKey(scratch, reduce_bytes, keys, (u32 *)job->out[0],
                                   thrust::make_transform_iterator(terms, widen<Total>()), (Total *)job->out[1], count,
                                   cuda::std::plus<Total>(), length);
  };
  run(nullptr);
  run(memory_for<char>(SCRATCH, std::max(sort_bytes, reduce_bytes)));
  finish();
  job->count = *count;
}

EXPORT void group_sum(problem *job) { sort_and_reduce<int32_t, int64_t>(job); }
EXPORT void group_sum_f32(problem *job) { sort_and_reduce<float, float>(job); }

// ---- Strings

struct by_bytes {
  const uint8_t *bytes;
  const int64_t *offsets;
  __device__ bool operator()(int32_t i, int32_t j) const {
    const uint8_t *a = bytes + offsets[i], *b = bytes + offsets[j];
    const int a_length = int(offsets[i + 1] - offsets[i]), b_length = int(offsets[j + 1] - offsets[j]);
    for (int k = 0; k < min(a_length, b_length); k++)
      if (a[k] != b[k]) return a[k] < b[k];
    return a_length < b_length;
  }
};

EXPORT void argsort_strings(problem *job) {
  const int count = int(job->count = job->lengths[OFFSETS] - 1);
  const by_bytes less = {column<uint8_t>(job, BYTES), column<int64_t>(job, OFFSETS)};
  size_t bytes = 0;
  thrust::sequence(thrust::cuda::par_nosync, job->out[0], job->out[0] + count);
  cub::DeviceMergeSort::StableSortKeys(nullptr, bytes, job->out[0], count, less);
  cub::DeviceMergeSort::StableSortKeys(memory_for<char>(SCRATCH, bytes), bytes, job->out[0], count, less);
  finish();
}

// ---- The first query, with the sums of all six groups in each thread's registers

__global__ void __launch_bounds__(THREADS) summarise(double *totals, problem job) {
  double sums[GROUPS][TOTALS] = {};
  for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < job.lengths[SHIP_DAY]; i += gridDim.x * THREADS) {
    const int flag = ((const uint8_t *)job.in[RETURN_FLAG])[i], status = ((const uint8_t *)job.in[STATUS])[i];
    const int group =
        ((const int32_t *)job.in[SHIP_DAY])[i] > 2436 ? GROUPS : 2 * ((flag > 'A') + (flag > 'N')) + (status == 'O');
    const auto at = [&](int which) { return ((const double *)job.in[which])[i]; };
    const double discounted = at(PRICE) * (1 - at(DISCOUNT));
    const double terms[TOTALS] = {at(QUANTITY), at(PRICE), discounted, discounted * (1 + at(TAX)), at(DISCOUNT), 1};
#pragma unroll
    for (int k = 0; k < ANSWERS; k++)
      if (k / TOTALS == group) sums[k / TOTALS][k % TOTALS] += terms[k % TOTALS];
  }
#pragma unroll
  for (int k = 0; k < ANSWERS; k++) {
    double sum = sums[k / TOTALS][k % TOTALS];
    for (int distance = WARP / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
    if (threadIdx.x % WARP == 0) atomicAdd(totals + k, sum);
  }
}

EXPORT void tpch_q1(problem *job) {
  int multiprocessors, blocks;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, summarise, THREADS, 0);
  double *totals = memory_for<double>(SUMS, ANSWERS);
  cudaMemsetAsync(totals, 0, sizeof job->answers);
  summarise<<<multiprocessors * blocks, THREADS>>>(totals, *job);
  cudaMemcpy(job->answers, totals, sizeof job->answers, cudaMemcpyDeviceToHost);
  job->count = ANSWERS;
  finish();
}
