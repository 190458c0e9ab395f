#include "job.h"

#define DESCRIBE_OPERAND(engine, member, role) \
  {offsetof(any_job, engine.member), role}, // NOLINT(bugprone-macro-parentheses)
#define DESCRIBE_JOB(engine) [ENGINE_##engine] = {engine##_OPERANDS(DESCRIBE_OPERAND, engine)},
static const job_operand operands[][MAX_JOB_OPERANDS + 1] = {EACH_ENGINE(DESCRIBE_JOB)};

const job_operand *job_operands(const any_job *job) { return operands[job->kind]; }

const view *job_leader(const any_job *job) {
  const job_operand *first = job_operands(job);
  return first->role == ROLE_ELEMENTS ? job_view(job, first) : NULL;
}

static impel_place device_of(const struct work *work) { return (impel_place){IMPEL_PLACE_DEVICE, work->device}; }

static bool set_scalar(const backend *engines, struct work *work, const view *scalar, const void *value) {
  const size_t size = scalar->type->size;
  if (scalar_is_on_host(scalar)) {
    scalar_write(scalar, value);
    return true;
  }
  if (size > IMPEL_MAX_CAPTURE_BYTES)
    return engines->move_bytes(work, scalar->data, device_of(work), value, (impel_place){IMPEL_PLACE_HOST, 0}, size);
  const view constant = {.kind = VIEW_CONSTANT, .type = scalar->type, .length = 1, .data = (char *)value};
  return engines->copy(work, &(copy_job){.out = scalar, .in = &constant});
}

GENERAL_CASE static bool run_empty(const backend *engines, struct work *work, const any_job *job) {
  static const int64_t zero = 0;
  const void *value = job->kind == ENGINE_reduce ? job->reduce.empty : &zero;
  for (const job_operand *each = job_operands(job); each->offset; each++)
    if (each->role == ROLE_SCALAR && !set_scalar(engines, work, job_view(job, each), value)) return false;
  return true;
}

static bool copies_bytes(const copy_job *job) {
  return !job->mask && job->out && view_is_contiguous(job->in) && view_is_contiguous(job->out) && !job->in->limit;
}

// The host's back end pays no heed to the places.
static bool copy_bytes(const backend *engines, struct work *work, const view *out, const view *in) {
  return out->data == in->data || engines->move_bytes(work, out->data, device_of(work), in->data, device_of(work),
                                                      (size_t)in->length * in->type->size);
}

bool job_run(const backend *engines, struct work *work, const any_job *job) {
  if (job_is_empty(job)) return run_empty(engines, work, job);
  if (job->kind == ENGINE_copy && copies_bytes(&job->copy))
    return copy_bytes(engines, work, job->copy.out, job->copy.in);
#define RUN_ENGINE(engine) \
  case ENGINE_##engine: return engines->engine(work, &job->engine);
  switch (job->kind) { EACH_ENGINE(RUN_ENGINE) }
  return false;
}
