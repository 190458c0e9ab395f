// Thrust on a GPU, with an allocator that keeps its scratch and with no wait that a call does not need.
#include <thrust/execution_policy.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/system/cuda/memory_resource.h>

using scratch_pool =
    thrust::mr::disjoint_unsynchronized_pool_resource<thrust::cuda::memory_resource, thrust::mr::new_delete_resource>;

static auto &pool = *new scratch_pool; // Never destroyed: CUDA may be gone by then.

#define THRUST_POLICY thrust::cuda::par_nosync(&pool)
#include "thrust_jobs.h"

static bool run(peer_job &job) {
  if (job.is_first) pool.release();
  const bool has_it = run_job(job);
  thrust::cuda_cub::throw_on_error(cudaStreamSynchronize(nullptr));
  return has_it;
}

// The call that most programs write for a sum on the host. It allocates its scratch each time.
static bool run_plainly(peer_job &job) {
  const arrays<float> f(job);
  if (job.kind == REDUCE) job.sum = thrust::reduce(thrust::device, f.in.begin, f.in.end);
  return job.kind == REDUCE;
}

EXPORT_PEERS(nullptr, {"Thrust", guarded<run>}, {"plain Thrust", guarded<run_plainly>});
