// Copies between two views whose axes lie in different orders.
#ifndef IMPEL_GPU_ENGINES_PARTS_TRANSPOSE_H
#define IMPEL_GPU_ENGINES_PARTS_TRANSPOSE_H

#include "gpu/runtime/launcher.h"
#include "range/layout.h"

static inline bool gpu_can_transpose(const transposition *job) { return job->in->type->size <= 32; }

bool gpu_transpose(launcher *run, const transposition *job);

#endif
