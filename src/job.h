// What can be done with a job of any kind, from the list of its operands.
#ifndef IMPEL_JOB_H
#define IMPEL_JOB_H

#include "engine.h"

enum { MAX_JOB_OPERANDS = 8 };

typedef struct job_operand {
  size_t offset; // of the view's pointer in an any_job; 0 ends a list
  operand_role role;
} job_operand;

const job_operand *job_operands(const any_job *job);

static inline const view *job_view(const any_job *job, const job_operand *which) {
  return *(const view *const *)(const void *)((const char *)job + which->offset);
}

static inline void job_set_view(any_job *job, const job_operand *which, const view *range) {
  *(const view **)(void *)((char *)job + which->offset) = range;
}

// The view that gives the job its length and its limit, or null if none does.
const view *job_leader(const any_job *job);

static inline bool job_is_empty(const any_job *job) {
  const view *leader = job_leader(job);
  return leader && leader->length == 0;
}

// Runs a job on a back end. An empty job needs no engine: its scalar gets 0, or a reduction's `empty`.
// A copy of plain bytes needs none either.
bool job_run(const backend *engines, struct work *work, const any_job *job);

#endif
