// Queues on CUDA streams.
#ifndef IMPEL_GPU_RUNTIME_QUEUE_H
#define IMPEL_GPU_RUNTIME_QUEUE_H

#include "device.h"

extern const stream_table gpu_streams;

#endif
