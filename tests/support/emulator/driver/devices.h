// The devices, which are all alike, and their primary contexts. Callers hold the driver's lock.
#ifndef IMPEL_EMULATOR_DEVICES_H
#define IMPEL_EMULATOR_DEVICES_H

#include "driver/entry.h"

typedef struct device_model {
  int count;
  int compute_capability;
  int multiprocessors;
  int most_shared_bytes; // of a block that opts in
  size_t memory_bytes;
  bool reaches_pageable_memory;
  bool is_like_wsl; // registered memory has another address, and the host must leave managed memory to running kernels
  int compute_mode;
  int taken_count; // so many of the first devices belong to other processes
} device_model;

extern device_model devices;

// A reset keeps the handle, and the next retain gives it a new id.
struct CUctx_st {
  int device;
  bool is_active;
  unsigned long long id;
  unsigned long long peer_id; // of the context whose memory it may reach, or 0
};

// Reads the model from the environment. False if it has no devices.
bool devices_start(void);

// The calling thread's, or null.
cuda_context current_context(void);
int pushed_context_count(void);

#endif
