// What can be done with a job of any kind, from the list of its operands.
#ifndef IMPEL_JOB_H
#define IMPEL_JOB_H

#include "engine.h"

enum { MAX_JOB_OPERANDS = 8 };

typedef struct job_operand {
  size_t offset; // of the view's pointer in an any_job; 0 ends a list
  operand_role role;
} job_operand;

// The table is in this header, so that nothing is looked up where the kind of a job is known.
static inline const job_operand *job_operands(const any_job *job) {
#define DESCRIBE_OPERAND(engine, member, role) \
  {offsetof(any_job, engine.member), role}, // NOLINT(bugprone-macro-parentheses)
#define DESCRIBE_JOB(engine) [ENGINE_##engine] = {engine##_OPERANDS(DESCRIBE_OPERAND, engine)},
  static const job_operand operands[][MAX_JOB_OPERANDS + 1] = {EACH_ENGINE(DESCRIBE_JOB)};
  return operands[job->kind];
}

static inline const view *job_view(const any_job *job, const job_operand *which) {
  return *(const view *const *)(const void *)((const char *)job + which->offset);
}

static inline void job_set_view(any_job *job, const job_operand *which, const view *range) {
  *(const view **)(void *)((char *)job + which->offset) = range;
}

// The view that gives the job its length and its limit, or null if none does.
static inline const view *job_leader(const any_job *job) {
  const job_operand *first = job_operands(job);
  return first->role == ROLE_ELEMENTS ? job_view(job, first) : NULL;
}

static inline bool job_is_empty(const any_job *job) {
  const view *leader = job_leader(job);
  return leader && leader->length == 0;
}

static inline bool job_copies_bytes(const copy_job *job) {
  return !job->mask && !job->unless_faulted && job->out && view_is_contiguous(job->in) &&
         view_is_contiguous(job->out) && !job->in->limit;
}

// Whether the memory under two operands overlaps. Either may be null.
bool shares_memory(const view *a, const view *b);

bool job_run_empty(const backend *engines, struct work *work, const any_job *job);
bool job_copy_bytes(const backend *engines, struct work *work, const view *out, const view *in);

// Runs a job on a back end. An empty job needs no engine: its scalar gets 0, or a reduction's `empty`.
// A copy of plain bytes needs none either.
IMPEL_INLINE bool job_run(const backend *engines, struct work *work, const any_job *job) {
  if (job_is_empty(job)) return job_run_empty(engines, work, job);
  if (job->kind == ENGINE_copy && job_copies_bytes(&job->copy))
    return job_copy_bytes(engines, work, job->copy.out, job->copy.in);
#define RUN_ENGINE(engine) \
  case ENGINE_##engine: return engines->engine(work, &job->engine);
  switch (job->kind) { EACH_ENGINE(RUN_ENGINE) }
  return false;
}

#endif
