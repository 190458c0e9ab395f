// Kernels for self_test.c. Each gets 4 blocks of 64 threads and an array of 256 zeroes.
#define KERNEL extern "C" __global__ void __launch_bounds__(64)

constexpr unsigned ALL = ~0u;

int position() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The sound ones leave out[i] == i.

KERNEL warp_operations(int *out) {
  const int lane = threadIdx.x % 32;
  int sum = 1;
  for (int distance = 1; distance < 32; distance *= 2) {
    const int before = __shfl_up_sync(ALL, sum, distance);
    if (lane >= distance) sum += before;
  }
  const unsigned parity = lane % 2 ? 0xaaaaaaaa : 0x55555555;
  const bool are_right[] = {sum == lane + 1,
                            __shfl_sync(ALL, 0.5 * lane, 3, 8) == 0.5 * (lane / 8 * 8 + 3),
                            __shfl_down_sync(ALL, lane, 4) == (lane < 28 ? lane + 4 : lane),
                            __shfl_xor_sync(ALL, lane, 5) == (lane ^ 5),
                            __ballot_sync(ALL, lane < 5) == 31,
                            __match_any_sync(ALL, lane % 2) == parity,
                            __reduce_add_sync(parity, lane) == (lane % 2 ? 256 : 240),
                            __reduce_min_sync(ALL, lane - 7) == -7,
                            __syncthreads_count(lane == 0) == 2};
  for (bool is_right : are_right)
    if (!is_right) return;
  out[position()] = position();
}

KERNEL shared_memory(int *out) {
  __shared__ int forward[64], unused[3];
  int *backward = (int *)emulated_dynamic_shared_memory();
  const bool is_poisoned = forward[threadIdx.x] != 0 && backward[63 - threadIdx.x] != 0;
  forward[threadIdx.x] = position();
  __syncthreads();
  __nanosleep(1);
  backward[threadIdx.x] = forward[63 - threadIdx.x];
  __syncthreads();
  if (is_poisoned) out[position()] = backward[63 - threadIdx.x];
}

// Each block waits for the one with the ticket before.
KERNEL chain_of_blocks(int *out) {
  __shared__ int first;
  if (threadIdx.x == 0) first = atomicAdd(&out[255], 64);
  __syncthreads();
  while (first > 0 && *(volatile int *)&out[first - 1] == 0) continue;
  out[first + threadIdx.x] += first + threadIdx.x == 255 ? -1 : first + threadIdx.x;
}

// The broken ones.

KERNEL missing_barrier(int *out) {
  __shared__ int items[64];
  items[threadIdx.x] = position();
  out[position()] = items[63 - threadIdx.x];
}

KERNEL missing_warp_barrier(int *out) {
  __shared__ int items[64];
  items[threadIdx.x] = position();
  out[position()] = items[threadIdx.x ^ 1];
}

KERNEL divergent_barrier(int *) {
  if (threadIdx.x < 32)
    __syncthreads();
  else
    __syncthreads();
}

KERNEL lane_stays_away(int *) {
  if (threadIdx.x != 5) __syncwarp();
  __syncthreads();
}

KERNEL endless_wait(int *out) {
  while (*(volatile int *)out == 0) continue;
}

KERNEL global_overrun(int *out) { out[position()] = out[position() + 1]; }

KERNEL shared_overrun(int *) {
  __shared__ int items[63];
  items[threadIdx.x] = 0;
}

KERNEL dynamic_shared_overrun(int *) { ((int *)emulated_dynamic_shared_memory())[threadIdx.x + 1] = 0; }

// It is launched with all the dynamic shared memory there is.
KERNEL too_much_shared(int *) {
  __shared__ char bytes[64];
  bytes[threadIdx.x] = 0;
}

KERNEL misaligned_vector(int *out) { *(int4 *)(out + 2) = make_int4(1, 2, 3, 4); }

KERNEL host_pointer(int *, int *on_host) { *on_host = 1; }
