// The kernels that were built ahead of time: those of IMPEL_BUNDLE, and those that the program added.
#ifndef IMPEL_GPU_JIT_BUNDLES_H
#define IMPEL_GPU_JIT_BUNDLES_H

#include "core/text.h"

enum { ANY_COMPUTE_CAPABILITY = 0 };

// Whether a bundle has code that a GPU runs with this driver, which is loaded.
bool bundles_serve(int compute_capability);

// The code for a recipe's key, which lasts as long as the process, or null.
const void *bundles_find(const text *key, int compute_capability);

// Adds to a failure why a bundle is of no use to a GPU, if the program has or wanted one.
void bundles_explain(int compute_capability, failure *why);

// Adds lines for impel-info.
void bundles_describe(text *to);

#endif
