// A recipe is the short source of one program: the user's translated functions, the bindings, and a line
// `#include "name"` for each embedded file that it needs. A name is relative to the including file, to src/gpu/kernels
// or to src.
#ifndef IMPEL_GPU_JIT_RECIPE_H
#define IMPEL_GPU_JIT_RECIPE_H

#include "core/text.h"

// Adds the whole text for NVRTC, which includes nothing.
void recipe_expand(text *to, const char *recipe);

// Adds the recipe without its `#line` directives, blank lines and trailing spaces. The result is a recipe for the same
// code, and it stays the same when the user's files move.
void recipe_key(text *to, const char *recipe);

#endif
