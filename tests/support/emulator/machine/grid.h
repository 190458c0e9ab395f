// Runs a kernel to its end on the calling thread. One grid runs at a time.
#ifndef IMPEL_EMULATOR_GRID_H
#define IMPEL_EMULATOR_GRID_H

#include "device/calls.h"
#include "machine/module.h"

enum {
  WARP_SIZE = 32,
  MOST_BLOCK_THREADS = 1024,
  MOST_RESIDENT_BLOCKS = 80,
  DYNAMIC_SHARED_SPACE = 256 << 10,
};

typedef struct launch {
  const kernel *code;
  void **arguments;
  emulated_index grid_size, block_size;
  size_t dynamic_shared;
  int device;
  bool reaches_pageable_memory;
  size_t most_shared_bytes; // static and dynamic together
  int resident_blocks;
} launch;

typedef enum outcome {
  OUTCOME_DONE,
  OUTCOME_ILLEGAL_ADDRESS,
  OUTCOME_MISALIGNED_ADDRESS,
  OUTCOME_FAILED, // a trap, a race, a deadlock or a divergent barrier
} outcome;

// Anything but OUTCOME_DONE is explained on standard error.
outcome grid_run(const launch *job);

#endif
