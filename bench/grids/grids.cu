// The rows as hand-written kernels, and by CUB and cuSPARSE.
#include "problem.h"

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cusparse.h>

#include <cstdio>
#include <cstdlib>

namespace {

constexpr int THREADS = 256, WARP = 32;

void finish() {
  const cudaError_t launched = cudaGetLastError(), ran = cudaDeviceSynchronize();
  if (launched == cudaSuccess && ran == cudaSuccess) return;
  std::fprintf(stderr, "A peer failed: %s\n", cudaGetErrorString(launched != cudaSuccess ? launched : ran));
  std::exit(EXIT_FAILURE);
}

unsigned parts(int64_t length, int part) { return unsigned((length + part - 1) / part); }

// Scratch is kept, so that no timed run allocates.
void *scratch(size_t bytes) {
  static void *memory;
  static size_t room;
  if (bytes < room) return memory;
  cudaFree(memory);
  cudaMalloc(&memory, room = bytes + 1);
  return memory;
}

void copy_bytes(problem *job) {
  cudaMemcpy(job->out, job->in, job->length, cudaMemcpyDeviceToDevice);
  finish();
}

constexpr int SUMMED_ROWS = 64;

__global__ void sum_columns(float *sums, const float4 *in, int n) {
  const int c = blockIdx.x * THREADS + threadIdx.x;
  if (4 * c >= n) return;
  float4 sum = {};
#pragma unroll 8
  for (int r = blockIdx.y * SUMMED_ROWS; r < min(n, (blockIdx.y + 1) * SUMMED_ROWS); r++) {
    const float4 next = in[int64_t(r) * (n / 4) + c];
    sum = {sum.x + next.x, sum.y + next.y, sum.z + next.z, sum.w + next.w};
  }
  const float each[] = {sum.x, sum.y, sum.z, sum.w};
  for (int k = 0; k < 4; k++) atomicAdd(sums + 4 * c + k, each[k]);
}

void column_sums(problem *job) {
  cudaMemsetAsync(job->out, 0, job->side * sizeof(float));
  sum_columns<<<dim3(parts(job->side, 4 * THREADS), parts(job->side, SUMMED_ROWS)), THREADS>>>(
      job->out, reinterpret_cast<const float4 *>(job->in), int(job->side));
  finish();
}

// Four lanes take a row.
__global__ void sum_rows(float *sums, const float4 *in) {
  static_assert(ROW_LENGTH == 16);
#pragma unroll
  for (int k = 0; k < 4; k++) {
    const int64_t i = (blockIdx.x * int64_t(4) + k) * THREADS + threadIdx.x;
    const float4 part = __ldg(in + i);
    float sum = part.x + part.y + part.z + part.w;
    sum += __shfl_down_sync(~0U, sum, 1);
    sum += __shfl_down_sync(~0U, sum, 2);
    if (i % 4 == 0) sums[i / 4] = sum;
  }
}

void row_sums(problem *job) {
  sum_rows<<<job->length / (16 * THREADS), THREADS>>>(job->out, reinterpret_cast<const float4 *>(job->in));
  finish();
}

#if CUB_VERSION >= 300100 // the first with segments of a fixed size
void row_sums_by_cub(problem *job) {
  size_t bytes = 0;
  cub::DeviceSegmentedReduce::Sum(nullptr, bytes, job->in, job->out, job->length / ROW_LENGTH, int(ROW_LENGTH));
  cub::DeviceSegmentedReduce::Sum(scratch(bytes), bytes, job->in, job->out, job->length / ROW_LENGTH, int(ROW_LENGTH));
  finish();
}
#endif

__global__ void scan_columns(float *__restrict__ out, const float *__restrict__ in, int n) {
  const int c = blockIdx.x * WARP + threadIdx.x;
  float sum = 0;
#pragma unroll 32
  for (int64_t r = 0; r < (c < n ? n : 0); r++) out[r * n + c] = sum += in[r * n + c];
}

void column_scan(problem *job) {
  scan_columns<<<parts(job->side, WARP), WARP>>>(job->out, job->in, int(job->side));
  finish();
}

__global__ void turn_tiles(float *__restrict__ out, const float *__restrict__ in, int n) {
  __shared__ float tile[WARP][WARP + 1];
  const int64_t top = blockIdx.y * WARP, left = blockIdx.x * WARP;
#pragma unroll
  for (int k = 0; k < WARP; k += 8)
    tile[threadIdx.y + k][threadIdx.x] = in[(top + threadIdx.y + k) * n + left + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < WARP; k += 8)
    out[(left + threadIdx.y + k) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y + k];
}

void transpose(problem *job) {
  turn_tiles<<<dim3(job->side / WARP, job->side / WARP), dim3(WARP, 8)>>>(job->out, job->in, int(job->side));
  finish();
}

constexpr int MARCHED = 8;

__global__ void sweep(float *__restrict__ next, const float *__restrict__ old, int w, int *residual) {
  const int c = blockIdx.x * THREADS + threadIdx.x;
  float change = 0;
#pragma unroll
  for (int k = 0; k < MARCHED; k++) {
    const int r = 1 + blockIdx.y * MARCHED + k, at = r * w + c;
    if (c == 0 || c >= w - 1 || r >= w - 1) break;
    next[at] = (old[at - 1] + old[at + 1] + old[at - w] + old[at + w]) / 4;
    change = fmaxf(change, fabsf(next[at] - old[at]));
  }
  change = cub::BlockReduce<float, THREADS>().Reduce(change, [](float a, float b) { return fmaxf(a, b); });
  if (threadIdx.x == 0) atomicMax(residual, __float_as_int(change));
}

void jacobi(problem *job) {
  int *residual = static_cast<int *>(scratch(sizeof(int)));
  const float *old = job->in;
  for (int k = 0; k < SWEEPS; k++) {
    float *next = k % 2 ? job->out : job->spare;
    cudaMemsetAsync(residual, 0, sizeof(int));
    sweep<<<dim3(parts(job->side, THREADS), parts(job->side - 2, MARCHED)), THREADS>>>(next, old, int(job->side),
                                                                                       residual);
    cudaMemcpy(&job->residual, residual, sizeof(float), cudaMemcpyDeviceToHost);
    old = next;
  }
  finish();
}

__global__ void seven_points(float *__restrict__ v, const float *__restrict__ u, int n) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x, r = 1 + blockIdx.y * blockDim.y + threadIdx.y, plane = n * n;
  if (c == 0 || c >= n - 1 || r >= n - 1) return;
#pragma unroll
  for (int k = 0; k < MARCHED; k++) {
    const int p = 1 + blockIdx.z * MARCHED + k, at = p * plane + r * n + c;
    if (p >= n - 1) break;
    v[at] = 0.4F * u[at] + 0.1F * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + u[at - plane] + u[at + plane]);
  }
}

void stencil(problem *job) {
  const int n = int(job->side);
  seven_points<<<dim3(parts(n, 64), parts(n - 2, 4), parts(n - 2, MARCHED)), dim3(64, 4)>>>(job->out, job->in, n);
  finish();
}

__global__ void attract(float *pull, const float *x, int n) {
  __shared__ float4 tile[THREADS];
  const int i = blockIdx.x * THREADS + threadIdx.x;
  const float *y = x + n, *z = y + n, *mass = z + n, xi = x[i], yi = y[i], zi = z[i];
  float ax = 0, ay = 0, az = 0;
  for (int j = threadIdx.x; j < n; j += THREADS) {
    __syncthreads();
    tile[threadIdx.x] = {x[j], y[j], z[j], mass[j]};
    __syncthreads();
#pragma unroll 16
    for (const float4 other : tile) {
      const float dx = other.x - xi, dy = other.y - yi, dz = other.z - zi;
      const float inverse = rsqrtf(SOFTENING + dx * dx + dy * dy + dz * dz),
                  weight = other.w * inverse * inverse * inverse;
      ax += dx * weight;
      ay += dy * weight;
      az += dz * weight;
    }
  }
  pull[i] = ax;
  pull[n + i] = ay;
  pull[2 * n + i] = az;
}

void nbody(problem *job) {
  attract<<<job->length / THREADS, THREADS>>>(job->out, job->in, int(job->length));
  finish();
}

__global__ void visit(problem job, int first, int end, int level, int *count) {
  int32_t *depth = reinterpret_cast<int32_t *>(job.out), *queue = reinterpret_cast<int32_t *>(job.spare);
  const int i = first + (blockIdx.x * THREADS + threadIdx.x) / WARP;
  if (i >= end) return;
  for (int e = job.starts[queue[i]] + threadIdx.x % WARP, last = job.starts[queue[i] + 1]; e < last; e += WARP) {
    const int32_t next = job.targets[e];
    if (depth[next] < 0 && atomicExch(&depth[next], level) < 0) queue[atomicAdd(count, 1)] = next;
  }
}

void search(problem *job) {
  int *counter = static_cast<int *>(scratch(sizeof(int))), count = 1;
  cudaMemsetAsync(job->out, 0xff, job->length * sizeof(int32_t));
  cudaMemsetAsync(job->out, 0, sizeof(int32_t));
  cudaMemsetAsync(job->spare, 0, sizeof(int32_t));
  cudaMemcpy(counter, &count, sizeof count, cudaMemcpyHostToDevice);
  for (int first = 0, level = 1; first < count; level++) {
    visit<<<parts(count - first, THREADS / WARP), THREADS>>>(*job, first, count, level, counter);
    first = count;
    cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost);
  }
  finish();
}

__global__ void share_ranks(problem job, int step) {
  const int v = blockIdx.x * THREADS + threadIdx.x;
  job.spare[v] = (step == 0 ? 1 : 1 - DAMPING + DAMPING * job.out[v]) / max(job.starts[v + 1] - job.starts[v], 1);
}

__global__ void fill_ones(float *values) { values[blockIdx.x * THREADS + threadIdx.x] = 1; }

// The matrix is described and prepared in the first run, which is not timed. There is one graph in a process.
struct product {
  cusparseHandle_t handle;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
  void *buffer;
  const float one = 1, zero = 0;

  explicit product(const problem &job) {
    const int64_t n = job.length, edges = n * EDGES_FOR_A_VERTEX;
    float *ones;
    cudaMalloc(&ones, edges * sizeof *ones);
    fill_ones<<<edges / THREADS, THREADS>>>(ones);
    cusparseCreate(&handle);
    cusparseCreateCsr(&matrix, n, n, edges, const_cast<int32_t *>(job.starts), const_cast<int32_t *>(job.targets), ones,
                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    cusparseCreateDnVec(&x, n, job.spare, CUDA_R_32F);
    cusparseCreateDnVec(&y, n, job.out, CUDA_R_32F);
    size_t bytes = 0;
    with(cusparseSpMV_bufferSize, &bytes);
    cudaMalloc(&buffer, bytes);
    with(cusparseSpMV_preprocess, buffer);
  }

  template <class Call, class Last> void with(Call call, Last last) const {
    call(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT,
         last);
  }
};

void pagerank(problem *job) {
  static const product prepared(*job);
  for (int step = 0; step < RANK_STEPS; step++) {
    share_ranks<<<job->length / THREADS, THREADS>>>(*job, step);
    prepared.with(cusparseSpMV, prepared.buffer);
  }
  finish();
}

} // namespace

// clang-format off
extern "C" __attribute__((visibility("default"))) const contender cuda_contenders[] = {
    {"floor", "cudaMemcpy", copy_bytes},
    {"column_sums", "kernel", column_sums},
    {"row_sums_16", "kernel", row_sums},
#if CUB_VERSION >= 300100
    {"row_sums_16", "CUB", row_sums_by_cub},
#endif
    {"column_scan", "kernel", column_scan},
    {"transpose", "kernel", transpose},
    {"jacobi", "kernel", jacobi},
    {"stencil_3d", "kernel", stencil},
    {"stencil_3d_pointers", "kernel", stencil},
    {"nbody", "kernel", nbody},
    {"bfs", "kernel", search},
    {"pagerank", "cuSPARSE", pagerank},
    {},
};
// clang-format on
