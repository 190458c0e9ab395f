// Where kernels come from: a bundle, or else the disk cache or NVRTC. All of this needs the driver to be loaded.
#ifndef IMPEL_GPU_JIT_SUPPLY_H
#define IMPEL_GPU_JIT_SUPPLY_H

#include "gpu/jit/bundles/bundles.h"
#include "gpu/jit/program.h"

// Whether there is a bundle or an NVRTC for a compute capability, which may be ANY_COMPUTE_CAPABILITY.
bool supply_covers(int compute_capability, failure *why);

// Whether NVRTC, which is loaded, will have to compile a recipe.
bool supply_must_compile(const char *recipe, int compute_capability);

// Loads a recipe's code into the current context. Null on failure.
cuda_module supply_module(const char *recipe, const module *facts, int compute_capability, failure *why);

// Leaves the compile of a recipe to the background, and loads a draft of it. Null if there is no need or no way.
cuda_module supply_draft(const char *recipe, const module *facts, int compute_capability);

// Adds lines for impel-info. It needs no driver.
void supply_describe(text *to);

#endif
