// Device, managed and pinned memory. The driver takes up to milliseconds for an allocation, so freed blocks are kept.
#ifndef IMPEL_CUDA_POOL_H
#define IMPEL_CUDA_POOL_H

#include "cuda/gpu.h"

#include <impel/place.h>

// Needs the GPU's context to be current.
void *pool_take(const gpu *device, impel_place_kind kind, size_t bytes, failure *why);

// No work may still use the memory. Null does nothing.
void pool_give_back(void *memory);

// As cuda_spare_bytes. Needs the GPU's context to be current.
size_t pool_spare_bytes(const gpu *device);

// Hands all idle blocks to the driver.
void pool_trim(void);

#endif
