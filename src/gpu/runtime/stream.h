// A CUDA stream, with the memory that its kernels share. Each call takes one for itself. Streams are kept for later
// calls, so a warm call creates nothing.
#ifndef IMPEL_GPU_RUNTIME_STREAM_H
#define IMPEL_GPU_RUNTIME_STREAM_H

#include "gpu/cuda/gpu.h"
#include "gpu/kernels/protocol.h"

typedef struct gpu_stream {
  cuda_stream handle;   // it blocks, so its work follows what the application put on the default stream
  launch_header header; // `signal` is the latest one used
  size_t board_bytes;
  uint32_t board_uses;
  bool is_clean; // `header.state` is as kernels expect it
  unsigned long long context_id;
  struct gpu_stream *next;
} gpu_stream;

// These need the GPU's context to be current.
gpu_stream *stream_take(const gpu *device, failure *why);
void stream_give_back(const gpu *device, gpu_stream *done);

// Makes the board hold `bytes`, with no tag that the next kernel could take for its own.
bool stream_reserve_board(const gpu *device, gpu_stream *own, size_t bytes, failure *why);

// Has the next stream_reserve_board clear the board.
void stream_start_over(gpu_stream *own);

// Gives the memory of idle streams back to the pool.
void streams_trim(void);

#endif
