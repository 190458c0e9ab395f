// What every kernel starts from. The generated text first defines WORD_COUNT, GUARD_WORD, CAN_FAULT, and
// MAX_UNROLLED, which is the most copies of the user's functions that a loop should hold.
//
//   extern "C" __global__ void __launch_bounds__(THREADS)
//       impel_name(const __grid_constant__ Bindings bindings, const name_parameters job) {
//     const Context context = begin_kernel(bindings);
#pragma once
#include "elements.cuh"

struct Bindings {
  launch_header header;
  u64 words[WORD_COUNT];
};

// Views and functions are types without data. They find their addresses and captures through this.
struct Context {
  const Bindings *bindings;
  const void *given;              // the element that a Given view yields
  i64 position = -1;              // of the element that a function gets, if a view knows it; a fault names it
  bool reads_once = false;        // packs need not stay in the caches
  bool may_be_misaligned = false; // so a pack that is read from memory checks its address

  INLINE const launch_header &header() const { return bindings->header; }
  INLINE const u64 &word(int index) const { return bindings->words[index]; }
  template <class T> INLINE Context with_given(const T &element) const { return {bindings, &element}; }
  INLINE Context at(i64 i) const { return {bindings, given, i}; }
  INLINE Context reading_once(bool once = true) const { return {bindings, given, position, once}; }
};

// The first fault stays. It also goes straight to the host, which then has nothing to fetch after a kernel that met
// none.
inline void raise_fault(const launch_header &header, const fault &what) {
  header.state->faulted_call = header.call;
  if (atomicCAS(&header.state->first_fault.kind, (unsigned)FAULT_NONE, what.kind) != FAULT_NONE) return;
  header.state->first_fault = header.mail->first_fault = what;
}

// Whichever thread raises the first fault has seen none here, and no thread of a later kernel does. The loads are
// plain, so that a multiprocessor's cache serves them.
INLINE void become_suspect(const launch_header &header) {
  if (!header.name.origin || header.state->first_fault.kind != FAULT_NONE) return;
  kernel_name &suspect = header.state->suspect;
  if (suspect.origin != header.name.origin || suspect.module != header.name.module) suspect = header.name;
}

// All threads call this first.
INLINE Context begin_kernel(const Bindings &bindings) {
  const Context context = {&bindings, nullptr};
  if constexpr (CAN_FAULT) become_suspect(bindings.header);
  return context;
}

// The grid suits the whole length, so under a limit some blocks have nothing to do, and the length may be 0.
template <class Limit, class Job> INLINE Job within_limit(Context context, Job job) {
  if constexpr (is_present<Limit>) job.length = least<u64>(job.length, Limit::read(context, 0));
  return job;
}

// Writes the job's scalar, if it has one.
template <class Scalar, class T> INLINE void post_result(Context context, const T &result) {
  if constexpr (is_present<Scalar>) Scalar::write(context, 0, result);
}

// Counts this block as done, and tells whether it is the last. If so, it sees after a fence what the others wrote.
// One thread calls it, after a barrier.
INLINE bool count_finished_block(Context context) {
  if (gridDim.x == 1) return true;
  u64 *finished = &context.header().state->finished;
  fence_device();
  if (atomicAdd(finished, 1ull) != gridDim.x - 1) return false;
  store_relaxed(finished, 0);
  return true;
}

// The same for all threads of a block, with the barrier and the fence.
INLINE bool is_last_block(Context context) {
  __shared__ bool is_last;
  __syncthreads();
  if (threadIdx.x == 0) {
    is_last = count_finished_block(context);
    if (is_last) fence_device();
  }
  __syncthreads();
  return is_last;
}

// Ends the host's wait. One thread of the last block calls it, after all other writes.
INLINE void signal_host(Context context) {
  const launch_header &header = context.header();
  if (header.signal == 0) return;
  fence_system();
  *(volatile u64 *)&header.mail->signal = header.signal;
}

// All threads call this last, in a kernel that is launched with `signals` and does not call signal_host itself.
INLINE void end_kernel(Context context) {
  if (context.header().signal == 0) return;
  __syncthreads();
  if (threadIdx.x == 0 && count_finished_block(context)) signal_host(context);
}
