// A CUDA program hands its own memory and stream to Impel, between its kernels and cuBLAS calls. It sorts residuals,
// scales them, and turns them into running shares of their sum, with one wait at the very end.
//
//     nvcc between_kernels.cu -limpel -lcublas
#include <impel.h>

#include <cublas_v2.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int length = 1 << 22, block = 256;

static void require(bool holds, const char *what) {
  if (holds) return;
  std::fprintf(stderr, "Failed: %s\n", what);
  std::exit(EXIT_FAILURE);
}
#define CHECK(call) require((call) == 0, #call)

__host__ __device__ static double residual(int i) { return i * 2654435761U % 1000; }

__global__ static void compute_residuals(double *values) {
  const int i = blockIdx.x * block + threadIdx.x;
  values[i] = residual(i);
}

__global__ static void divide_by(double *values, const double *divisor) {
  values[blockIdx.x * block + threadIdx.x] /= *divisor;
}

static impel_range wrap(double *pointer, size_t count) {
  return impel_wrap_typed(impel_type_of_kind(IMPEL_KIND_DOUBLE), pointer, count, false);
}

static std::vector<double> shares_on_the_host() {
  std::vector<double> shares(length);
  for (int i = 0; i < length; i++) shares[i] = 2 * residual(i);
  std::sort(shares.begin(), shares.end());
  std::partial_sum(shares.begin(), shares.end(), shares.begin());
  const double sum = shares.back();
  for (double &share : shares) share /= sum;
  return shares;
}

int main() {
  double *values, *sum;
  cudaStream_t stream;
  cublasHandle_t blas;
  CHECK(cudaMalloc(&values, length * sizeof *values));
  CHECK(cudaMalloc(&sum, sizeof *sum));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cublasCreate(&blas));
  CHECK(cublasSetStream(blas, stream));

  const impel_range all = wrap(values, length), total = wrap(sum, 1);
  impel_options on_stream = {};
  on_stream.size = sizeof on_stream;
  IMPEL_CHECK((impel_queue_wrap)(&on_stream.queue, impel_device(0), stream, nullptr));

  // The first round compiles Impel's kernels. In the second, only the stream keeps the steps in order.
  std::vector<double> shares(length);
  const std::vector<double> expected = shares_on_the_host();
  for (int round = 0; round < 2; round++) {
    const double two = 2;
    compute_residuals<<<length / block, block, 0, stream>>>(values);
    IMPEL_CHECK((impel_sort)(&all, &on_stream));
    CHECK(cublasDscal(blas, length, &two, values, 1));
    IMPEL_CHECK((impel_reduce)(&total, &all, &on_stream));
    IMPEL_CHECK((impel_inclusive_scan)(&all, &all, &on_stream));
    divide_by<<<length / block, block, 0, stream>>>(values, sum);
    CHECK(cudaMemcpyAsync(shares.data(), values, length * sizeof *values, cudaMemcpyDeviceToHost, stream));
    IMPEL_CHECK((impel_queue_wait)(on_stream.queue, nullptr));
    require(shares == expected, "the shares are those computed on the host");
  }
  std::printf("The smaller half holds %.3f of the sum.\n", shares[length / 2]);

  // Impel knows the size of what cudaMalloc returned.
  const impel_range too_long = wrap(values, 2 * length);
  require((impel_sort)(&too_long, &on_stream) == IMPEL_ERROR_BOUNDS, "a range past its allocation is refused");
  std::puts(impel_last_error());

  IMPEL_CHECK((impel_queue_free)(on_stream.queue, nullptr));
  CHECK(cublasDestroy(blas));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(sum));
  CHECK(cudaFree(values));
}
