// The GPUs of this process, and their contexts.
#ifndef IMPEL_GPU_CUDA_GPU_H
#define IMPEL_GPU_CUDA_GPU_H

#include "gpu/cuda/driver.h"

#include <impel/place.h>

#include <stdatomic.h>

enum { MAX_GPUS = 64, OLDEST_COMPUTE_CAPABILITY = 75 };

typedef struct gpu {
  int index;
  int handle;             // the driver's
  int compute_capability; // 90 for an H100
  int multiprocessors;
  int max_shared_bytes;            // of one block, static and dynamic together
  int shares_managed_memory;       // the host may touch managed memory while a kernel runs
  int shares_registered_addresses; // registered host memory has the same address here
  int reaches_pageable_memory;
  int compute_mode;
  size_t memory_bytes;
  char name[128];

  // The primary context, and its id. The id changes when the application resets the device, which destroys all that was
  // made in the context, so whatever Impel keeps there bears the id that it was made under.
  _Atomic(cuda_context) context;
  atomic_ullong context_id;
} gpu;

// device.h describes these.
int gpu_device_count(failure *why);
bool gpu_device_is_usable(int device, failure *why);
bool gpu_reaches_pageable_memory(int device);
uint64_t gpu_era(impel_place place);

// Makes a device's primary context current, on top of the caller's. Null if that fails.
gpu *gpu_enter(int device, failure *why);
void gpu_leave(void);

// A device below gpu_device_count.
const gpu *gpu_at(int device);

// If only one process at a time may use a device, this takes it for this process or fails.
bool gpu_claim(int device, failure *why);

// Whether Impel or the application has opened a device's primary context.
bool gpu_is_open(int device);

// The device whose context pins memory. It is one that the process uses anyway, if there is one at the first call.
int gpu_for_pinning(void);

// Whether this is a child of a process that had started the driver.
bool gpu_is_lost_to_fork(void);

#endif
