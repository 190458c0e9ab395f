// Where kernels come from: a bundle, or else the disk cache or NVRTC. All of this needs the driver to be loaded.
#ifndef IMPEL_GPU_JIT_SUPPLY_H
#define IMPEL_GPU_JIT_SUPPLY_H

#include "gpu/jit/bundles.h"
#include "gpu/jit/program.h"

// Whether there is a bundle or an NVRTC for a compute capability, which may be ANY_COMPUTE_CAPABILITY.
bool supply_covers(int compute_capability, failure *why);

// Loads a recipe's code into the current context. Null on failure.
cuda_module supply_module(const char *recipe, const module *facts, int compute_capability, failure *why);

// Adds lines for impel-info. It needs no driver.
void supply_describe(text *to);

#endif
