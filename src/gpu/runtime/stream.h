// A lane is what one call needs on a GPU for itself. Lanes are kept for later calls, so a warm call makes nothing.
#ifndef IMPEL_GPU_RUNTIME_STREAM_H
#define IMPEL_GPU_RUNTIME_STREAM_H

#include "gpu/cuda/gpu.h"
#include "gpu/kernels/protocol.h"

typedef struct lane {
  cuda_stream stream;   // it blocks, so its work follows what the application put on the default stream
  launch_header header; // `signal` is the latest one used
  size_t board_bytes;
  uint32_t board_uses;
  bool is_clean; // `header.state` is as kernels expect it
  unsigned long long context_id;
  struct lane *next;
} lane;

// These need the GPU's context to be current.
lane *lane_take(const gpu *device, failure *why);
void lane_give_back(const gpu *device, lane *done);

// Makes the board hold `bytes`, with no tag that the next kernel could take for its own.
bool lane_reserve_board(const gpu *device, lane *own, size_t bytes, failure *why);

// Has the next lane_reserve_board clear the board.
void lane_start_over(lane *own);

// Gives the memory of idle lanes back to the pool.
void lanes_trim(void);

#endif
