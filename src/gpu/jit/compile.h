// From a recipe to machine code, by NVRTC or from the disk cache. It needs no driver.
#ifndef IMPEL_GPU_JIT_COMPILE_H
#define IMPEL_GPU_JIT_COMPILE_H

#include "gpu/cuda/nvrtc.h"
#include "gpu/jit/disk_cache.h"
#include "gpu/jit/program.h"

typedef enum cache_use {
  TRUST_CACHE,
  RENEW_CACHE,
  FILL_CACHE, // as the first, but only while the cache's folder exists
  MAKE_DRAFT, // neither reads nor writes it; see can_make_drafts
} cache_use;

// A draft is the same source with less optimisation. It gives the same results, and compiles a quarter to a half
// sooner.
bool can_make_drafts(void);

// Both return no bytes on failure, and need NVRTC to be loaded. `subject` names the program in messages.
image compile_recipe(const char *recipe, const char *subject, int compute_capability, cache_use use, failure *why);
image compile_module(const char *recipe, const module *facts, int compute_capability, cache_use use, failure *why);

// The same for a program, which is spelled first. It fills in all of `facts` but its kernels.
image compile_program(program *kernels, int compute_capability, cache_use use, module *facts, failure *why);

bool recipe_is_cached(const char *recipe, int compute_capability);

// The name of a module's kernel. With line info, it ends with the names of the user's functions.
enum { KERNEL_NAME_BYTES = 128 };
void name_kernel(const module *facts, int kernel, char name[KERNEL_NAME_BYTES]);

// Writes a phrase such as "scan.cu with `affine` (app.c:12)".
enum { MODULE_PHRASE_BYTES = 512 };
void describe_module(const module *described, char phrase[MODULE_PHRASE_BYTES]);

#endif
