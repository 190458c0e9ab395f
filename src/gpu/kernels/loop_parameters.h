// The second parameter of loop.cu. The host compiles this file too, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_LOOP_PARAMETERS_H
#define IMPEL_GPU_KERNELS_LOOP_PARAMETERS_H

typedef struct loop_parameters {
  long long begin[3], extent[3]; // a ragged loop has only the first extent, which counts its positions
  const long long *ends;
  void *results;      // one for each block
  unsigned blocks[3]; // along each axis
  int thread_bits[3]; // a block has 2 to the power of this many threads along each axis
  int lead[3];        // idle threads before the first index, which align the others
  int steps;
} loop_parameters;

#endif
