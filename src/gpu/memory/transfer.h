// Moves memory to, from and between GPUs. engine.h and device.h describe these two.
#ifndef IMPEL_GPU_MEMORY_TRANSFER_H
#define IMPEL_GPU_MEMORY_TRANSFER_H

#include "device.h"

bool gpu_move_in_turn(struct work *work, const byte_move *moves, int count);
bool gpu_move_bytes(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                    size_t bytes);
bool gpu_prefetch(struct work *work, impel_place processor, const allocation_extent *managed);

#endif
