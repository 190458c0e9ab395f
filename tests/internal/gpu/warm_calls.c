// A warm call on a GPU allocates nothing, so it builds no text either. This also prints the host's time for one, with
// launches and waits taken out.
//
//   warm_calls [LENGTH]
#include "expect.h"
#include "gpu/cuda/driver.h"
#include "gpu/kernels/protocol.h"

#include <impel.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 50, CALLS_IN_A_BATCH = 100 };

static long allocations;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these their names
#define COUNTED(name, parameters, arguments) \
  void *__real_##name parameters;            \
  void *__wrap_##name parameters {           \
    allocations++;                           \
    return __real_##name arguments;          \
  }
COUNTED(malloc, (size_t bytes), (bytes))
COUNTED(calloc, (size_t count, size_t bytes), (count, bytes))
COUNTED(realloc, (void *old, size_t bytes), (old, bytes))
COUNTED(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
// NOLINTEND(bugprone-reserved-identifier)

static driver_library real;

static cuda_result count_allocation(void **memory, size_t bytes) {
  allocations++;
  return real.cuMemAlloc_v2(memory, bytes);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(misc-unused-parameters)
static cuda_result end_at_once(cuda_function function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                               unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                               cuda_stream stream, void **parameters, void **extra) {
  const launch_header *header = parameters[0];
  header->mail->signal = header->signal;
  return CUDA_SUCCESS;
}

static cuda_result clear_nothing(void *to, unsigned char value, size_t bytes, cuda_stream stream) {
  return CUDA_SUCCESS;
}
static cuda_result wait_for_nothing(cuda_stream stream) { return CUDA_SUCCESS; }
// NOLINTEND(misc-unused-parameters)

IMPEL_MAP(uint32_t, add, (uint32_t x, uint32_t y), { return x + y; });
IMPEL_MAP_WITH(bool, is_below, (uint32_t limit;), (uint32_t x), { return x < env.limit; });

typedef enum subject { TRANSFORM, REDUCE, SCAN, COPY_IF, SORT, SUBJECTS } subject;
static const char *const names[SUBJECTS] = {"transform", "reduce", "scan", "copy_if", "sort"};
static impel_range in, out;

static impel_status call_once(subject chosen) {
  uint32_t total;
  size_t count;
  switch (chosen) {
  case TRANSFORM: return impel_transform(out, add, in, in);
  case REDUCE: return impel_reduce(&total, in);
  case SCAN: return impel_inclusive_scan(out, in);
  case COPY_IF: return impel_copy_if(out, &count, in, impel_bind(is_below, 99));
  default: return impel_sort(out);
  }
}

static double nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double nanoseconds_for(subject chosen) {
  double least = INFINITY;
  for (int batch = 0; batch < BATCHES; batch++) {
    const double start = nanoseconds_now();
    for (int k = 0; k < CALLS_IN_A_BATCH; k++) IMPEL_CHECK(call_once(chosen));
    least = fmin(least, (nanoseconds_now() - start) / CALLS_IN_A_BATCH);
  }
  return least;
}

int main(int count, char **words) {
  SKIP_IF(impel_device_count() == 0, "there is no GPU");
  const size_t length = count > 1 ? strtoull(words[1], NULL, 10) : 50000;
  in = impel_alloc(impel_device(0), uint32_t, length);
  out = impel_alloc_like(in, length);
  IMPEL_CHECK(impel_copy(in, impel_iota(length)));
  real = driver;
  long total = 0;
  for (subject chosen = TRANSFORM; chosen < SUBJECTS; chosen++) {
    IMPEL_CHECK(call_once(chosen));
    driver.cuMemAlloc_v2 = count_allocation;
    driver.cuLaunchKernel = end_at_once;
    driver.cuMemsetD8Async = clear_nothing;
    driver.cuStreamSynchronize = wait_for_nothing;
    allocations = 0;
    const double nanoseconds = nanoseconds_for(chosen);
    printf("%-10s %5.0f ns, %ld allocations\n", names[chosen], nanoseconds, allocations);
    total += allocations;
    driver = real;
  }
  impel_free(in, out);
  EXPECT_EQ(total, 0);
}
