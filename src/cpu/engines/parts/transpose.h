// Copies between two stored views whose axes lie in different orders.
#ifndef IMPEL_CPU_ENGINES_PARTS_TRANSPOSE_H
#define IMPEL_CPU_ENGINES_PARTS_TRANSPOSE_H

#include "engine.h"
#include "range/layout.h"

static inline bool cpu_can_transpose(const transposition *job) {
  return job->in->kind == VIEW_STORED && job->out->kind == VIEW_STORED && job->in->type->size <= 32;
}

bool cpu_transpose(struct work *work, const transposition *job);

#endif
