// The programs that are loaded on each GPU.
#ifndef IMPEL_GPU_JIT_MODULES_H
#define IMPEL_GPU_JIT_MODULES_H

#include "gpu/cuda/gpu.h"
#include "gpu/jit/program.h"
#include "translator/translate.h"

// Fills in a program's words, and sets its module, or null if that is not loaded yet.
bool module_find(const gpu *device, program *kernels, failure *why);

// Fills in a program's words, and returns its module, which it loads if it must. The GPU's context is current.
const module *module_for(const gpu *device, program *kernels, failure *why);

// A list of programs to load side by side. Failures are dropped, and left to module_for.
typedef struct load_order load_order;
void modules_order(load_order **list, const gpu *device, program *kernels);
void modules_load_ordered(load_order *list); // and frees it

// A kernel knows a function by its translation's subject, which is the same in every process, and not by its id.
// This finds the function and that translation. It returns null if the module has none.
const user_function *module_function(const module *loaded, unsigned subject, const translation **translated);

#endif
