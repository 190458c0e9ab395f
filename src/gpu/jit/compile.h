// From a recipe to machine code, by NVRTC or from the disk cache. It needs no driver.
#ifndef IMPEL_GPU_JIT_COMPILE_H
#define IMPEL_GPU_JIT_COMPILE_H

#include "gpu/cuda/nvrtc.h"
#include "gpu/jit/disk_cache.h"
#include "gpu/jit/program.h"

typedef enum cache_use { TRUST_CACHE, RENEW_CACHE } cache_use;

// Both return no bytes on failure, and need NVRTC to be loaded. `subject` names the program in messages.
image compile_recipe(const char *recipe, const char *subject, int compute_capability, cache_use use, failure *why);
image compile_module(const char *recipe, const module *facts, int compute_capability, cache_use use, failure *why);

// The same for a program, which is spelled first. It fills in all of `facts` but its kernels.
image compile_program(program *kernels, int compute_capability, cache_use use, module *facts, failure *why);

// The name of a module's kernel. With line info, it ends with the names of the user's functions.
enum { KERNEL_NAME_BYTES = 128 };
void name_kernel(const module *facts, int kernel, char name[KERNEL_NAME_BYTES]);

// Writes a phrase such as "scan.cu with `affine` (app.c:12)".
enum { MODULE_PHRASE_BYTES = 512 };
void describe_module(const module *described, char phrase[MODULE_PHRASE_BYTES]);

#endif
