// The shapes of kernels, by architecture and element size.
#ifndef IMPEL_GPU_ENGINES_PARTS_TUNING_H
#define IMPEL_GPU_ENGINES_PARTS_TUNING_H

#include <stddef.h>

typedef enum kernel_family {
  FAMILY_COPY,
  FAMILY_FOLD,
  FAMILY_EXTREME,
  FAMILY_FIND,
  FAMILY_HISTOGRAM,
  FAMILY_SCAN,
  FAMILY_SCAN_RUNS,
  FAMILY_SELECT,
  FAMILY_REDUCE_RUNS,
  FAMILY_REDUCE_SEGMENTS,
  FAMILY_GATHERED_SEGMENTS, // small tiles leave room in the first-level cache for the reads in flight
  FAMILY_EXACT_SUM,
  FAMILY_EXACT_SEGMENTS,
} kernel_family;

typedef struct tuning {
  int threads;      // in a block; a multiple of 64
  int thread_bytes; // of the input that a thread has in hand at once, in registers or in shared memory
  int blocks;       // for each multiprocessor: the most, or for tiles the number that small inputs shrink them to reach
  int ahead_kilobytes; // how far ahead of itself a tile prefetches
  int waves;           // of such blocks, at most, in a kernel that only reads
} tuning;

tuning tuning_for(int compute_capability, kernel_family family, size_t element_bytes);

#endif
