// How an engine runs kernels. It begins a launcher, gets its memory and loads its programs, launches, and ends:
//
//   launcher run;
//   if (!launcher_begin(&run, task)) return false;
//   return launcher_end(&run, launcher_load(&run, &kernels) && launch(&run, &kernels, KERNEL, shape, &parameters));
//
// All steps go in order on one stream. A step that fails returns false or null, with the work's `why` set.
// If the work is queued, that is the queue's stream, and launcher_end does not wait.
//
// An engine is also run in rehearsals, at other lengths and for other GPUs, to learn which programs it loads. Its steps
// then do nothing. So it acts only through the launcher, and loads every program that its data could call for.
#ifndef IMPEL_GPU_RUNTIME_LAUNCHER_H
#define IMPEL_GPU_RUNTIME_LAUNCHER_H

#include "device.h"
#include "gpu/cuda/gpu.h"
#include "gpu/jit/program.h"
#include "gpu/runtime/stream.h"

enum { MAX_SCRATCH_BLOCKS = 16, MAX_PROGRAMS = 16 };

typedef struct launcher {
  struct work *work;
  const gpu *gpu;
  bool counts_blocks; // an engine sets this if its kernel does so anyway, which makes a signal free

  // The rest is private.
  gpu_stream *stream;
  struct queued_stream *queued; // or null
  struct rehearsal *rehearsal;  // or null
  bool is_busy;                 // the stream has work that nobody waited for
  uint64_t signal;              // what the latest step posts when it is done, or 0
  const view *scalar;           // the job's, if it is in host memory
  view mailed_scalar;           // where the kernel writes that
  int scratch_count, module_count;
  void *scratch[MAX_SCRATCH_BLOCKS];
  const module *modules[MAX_PROGRAMS];
} launcher;

typedef struct launch_shape {
  int64_t blocks;
  int threads;
  size_t shared_bytes; // dynamic
  bool signals;        // the host waits right after this kernel, which ends with end_kernel or signal_host
} launch_shape;

bool launcher_begin(launcher *run, struct work *work);

// Binds the job's scalar, which may be null, as `Result`. One in host memory is complete after launcher_end.
void bind_result(launcher *run, program *kernels, const view *scalar);

// Waits, hands any fault to the work, and gives all back. It returns `ok`, unless the wait fails.
bool launcher_end(launcher *run, bool ok);

// Device memory that lasts until launcher_end. It is aligned to 256 bytes and not cleared.
void *launcher_scratch(launcher *run, size_t bytes);

// Prepares for one kernel that uses kernels/look_back.cuh, with a block for each tile.
bool launcher_reserve_board(launcher *run, int64_t tiles, size_t carry_bytes);

// Reads a program's bindings, and finds its kernels in memory, on disk or by compiling them.
bool launcher_load(launcher *run, program *kernels);

// Asks that a multiprocessor set shared memory aside for only so many blocks of a kernel. The rest serves as a cache.
bool launcher_limit_shared(launcher *run, const program *kernels, int kernel, launch_shape shape, int blocks);

// `kernel` counts in the file's list. `parameters` points to the kernel's second parameter.
bool launch(launcher *run, program *kernels, int kernel, launch_shape shape, const void *parameters);

// The same for a kernel with any parameters. `arguments` points to each, and its first is `&kernels->arguments`.
bool launch_with(launcher *run, program *kernels, int kernel, launch_shape shape, void **arguments);

bool launcher_zero(launcher *run, void *memory, size_t bytes);

// Copies between any two addresses. Host memory is complete after the next wait.
bool launcher_copy(launcher *run, void *to, const void *from, size_t bytes);

// Moves managed memory to the device with this handle, or to CU_DEVICE_CPU.
bool launcher_prefetch(launcher *run, const void *memory, size_t bytes, int target);

// Waits for all steps so far.
bool launcher_wait(launcher *run);

#endif
