// How the kernels that only read their input cut it: each warp takes a round of elements at a time.
#ifndef IMPEL_GPU_ENGINES_PARTS_ROUNDS_H
#define IMPEL_GPU_ENGINES_PARTS_ROUNDS_H

#include "gpu/engines/parts/tiling.h"

// Binds THREADS and ROUND_BYTES, and gives each thread at least one round.
launch_shape bind_rounds(const launcher *run, program *kernels, kernel_family family, const view *in);

// Runs a kernel of kernels/parts/fold.cuh, whose blocks each leave a value of `value_bytes`.
bool launch_fold(launcher *run, program *kernels, kernel_family family, const view *in, size_t value_bytes);

#endif
