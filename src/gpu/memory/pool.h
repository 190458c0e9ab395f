// Device, managed and pinned memory. The driver takes up to milliseconds for an allocation, so freed blocks are kept.
#ifndef IMPEL_GPU_MEMORY_POOL_H
#define IMPEL_GPU_MEMORY_POOL_H

#include "gpu/cuda/gpu.h"

#include <impel/place.h>

// When the whole process is checked fully, each block has this many unused bytes on either side.
enum { RED_ZONE_BYTES = 4096 };
size_t pool_red_zone_bytes(void);

// Needs the GPU's context to be current.
void *pool_take(const gpu *device, impel_place_kind kind, size_t bytes, failure *why);

// Device memory for the length of one engine's run. It may be a much larger block that lies idle, so that runs of
// falling sizes do not each leave one behind.
void *pool_borrow(const gpu *device, size_t bytes, failure *why);

// No work may still use the memory. Null does nothing.
void pool_give_back(void *memory);

// The same for memory that functions may still point to. When the process is checked fully, it is not reused for a
// while.
void pool_retire(void *memory);

// What the pool knows about the allocation that the driver says starts here.
typedef enum pool_state { POOL_FOREIGN, POOL_IN_USE, POOL_FREED } pool_state;
pool_state pool_state_of(const void *allocation);

// As spare_bytes in device.h. Needs the GPU's context to be current.
size_t pool_spare_bytes(const gpu *device);

// Hands all idle and retired blocks to the driver, and returns whether there were any.
bool pool_trim(void);

#endif
