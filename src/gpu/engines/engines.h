// The GPU's engines. Each has a file here, and a kernel of the same name in kernels/. engine.h has their contracts.
#ifndef IMPEL_GPU_ENGINES_ENGINES_H
#define IMPEL_GPU_ENGINES_ENGINES_H

#include "engine.h"

#define DECLARE_GPU_ENGINE(engine) bool gpu_##engine(struct work *work, const engine##_job *job);
EACH_ENGINE(DECLARE_GPU_ENGINE)

int64_t gpu_axis_chunk(const axis_cut *cut, size_t size);
int64_t gpu_least_folded_bytes(int device);
int64_t gpu_shortest_sort_source(int device);

// Compiles the function as a transform would.
bool gpu_compile_function(const user_function *function, int compute_capability, failure *why);

#endif
