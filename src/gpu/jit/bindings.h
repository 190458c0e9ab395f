// Turns a program's bindings into what its kernels get: words at each launch, and C++ types when they are compiled.
#ifndef IMPEL_GPU_JIT_BINDINGS_H
#define IMPEL_GPU_JIT_BINDINGS_H

#include "core/text.h"
#include "gpu/jit/program.h"

enum { MAX_SIGNATURE_TOKENS = 1024 };

// Programs of one file that have equal signatures have equal texts.
typedef struct signature {
  int length;
  uint64_t hash;
  uint64_t tokens[MAX_SIGNATURE_TOKENS];
} signature;

// Fills in the program's words and its signature. It builds no text and allocates nothing.
bool bindings_read(program *kernels, signature *found, failure *why);

// Writes the program's recipe, which recipe.h describes, and fills in all of `facts` but its kernels.
bool bindings_spell(program *kernels, text *recipe, module *facts, failure *why);

#endif
