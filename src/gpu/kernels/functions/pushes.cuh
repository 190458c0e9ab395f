// A GPU serves the additions to one counter one at a time. So each thread of a loop gathers what it pushes, and
// appends several elements at once. What is left when the loop ends, a whole block appends together.
#pragma once
#include "grids/jobs.h"
#include "parts/ptx.cuh"

INLINE gathered_pushes &impel_own_pushes(int list) {
  return ((gathered_pushes *)dynamic_shared_memory())[list * blockDim.x + threadIdx.x];
}

// Writes those that have room, from `position` on.
INLINE void impel_append_gathered(const appended_list &to, gathered_pushes &own, i64 position) {
  const i64 left = to.room - position;
  const int bytes = to.size * int(left < 0 ? 0 : left < own.count ? left : own.count);
  char *target = in_global_memory(to.array) + position * to.size;
  if ((u64(to.array) | to.size) % sizeof(u32) == 0) {
#pragma unroll 1
    for (int k = 0; k < bytes / int(sizeof(u32)); k++) ((u32 *)target)[k] = own.words[k];
  } else {
#pragma unroll 1
    for (int k = 0; k < bytes; k++) target[k] = ((const char *)own.words)[k];
  }
  own.count = 0;
}

// Returns false if the caller has to append the element itself.
INLINE bool impel_gather_push(int list, const void *element, u64 size, void *array, void *counter, i64 room) {
  constexpr u64 BYTES = sizeof(gathered_pushes::words);
  if (list >= MOST_GATHERED_LISTS || size == 0 || size > BYTES) return false;
  gathered_pushes &own = impel_own_pushes(list);
  if (size % sizeof(u32) == 0) {
#pragma unroll
    for (u64 k = 0; k < size / sizeof(u32); k++)
      own.words[own.count * size / sizeof(u32) + k] = impel_load<u32>((const char *)element + k * sizeof(u32));
  } else {
    memcpy((char *)own.words + own.count * size, element, size);
  }
  if (++own.count == BYTES / size)
    impel_append_gathered({(char *)array, nullptr, room, int(size)}, own,
                          atomicAdd(in_global_memory((u64 *)counter), BYTES / size));
  return true;
}
