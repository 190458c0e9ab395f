#include "job.h"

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

bool job_run_empty(const backend *engines, struct work *work, const any_job *job) {
  static const int64_t zero = 0;
  const void *value = job->kind == ENGINE_reduce ? job->reduce.empty : &zero;
  for (const job_operand *each = job_operands(job); each->offset; each++) {
    const view *scalar = each->role == ROLE_SCALAR ? job_view(job, each) : NULL;
    if (scalar && !set_scalar(engines, work, scalar, value)) return false;
  }
  return true;
}

// The host's back end pays no heed to the places.
bool job_copy_bytes(const backend *engines, struct work *work, const view *out, const view *in) {
  return out->data == in->data || engines->move_bytes(work, out->data, device_of(work), in->data, device_of(work),
                                                      (size_t)in->length * in->type->size);
}

static bool leaves_overlap(const view *a, const view *b) {
  const view *pair[] = {a, b};
  intptr_t begin[2], end[2];
  for (int k = 0; k < 2; k++) {
    const intptr_t first = (intptr_t)pair[k]->data, last = first + (pair[k]->length - 1) * pair[k]->step;
    begin[k] = first < last ? first : last;
    end[k] = (first < last ? last : first) + (intptr_t)pair[k]->type->size;
  }
  return begin[0] < end[1] && begin[1] < end[0];
}

bool shares_memory(const view *a, const view *b) {
  if (!a || !b) return false;
  if (a->kind == VIEW_STORED && b->kind == VIEW_STORED) return leaves_overlap(a, b);
  const view *parent = a->kind == VIEW_STORED ? b : a, *other = parent == a ? b : a;
  for (int k = 0; k < parent->child_count; k++)
    if (shares_memory(parent->children[k], other)) return true;
  return false;
}
