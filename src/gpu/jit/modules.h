// The programs that are loaded on each GPU.
#ifndef IMPEL_GPU_JIT_MODULES_H
#define IMPEL_GPU_JIT_MODULES_H

#include "gpu/cuda/gpu.h"
#include "gpu/jit/program.h"

// Fills in a program's words, and returns its module, which it loads if it must. The GPU's context is current.
const module *module_for(const gpu *device, program *kernels, failure *why);

enum { MAX_LOADED_TOGETHER = 4 };

// Loads those of some programs that are not loaded yet, so that they compile side by side: the first on this thread,
// and each other on one of its own. If it gets none, it is left to module_for. None of them may have a user's function.
bool modules_load_together(const gpu *device, program *const *programs, int count, failure *why);

// A kernel knows a function by its translation's subject, which is the same in every process, and not by its id.
// This gives the id, or 0 if the module has no such function.
unsigned module_function_id(const module *loaded, unsigned subject);

#endif
