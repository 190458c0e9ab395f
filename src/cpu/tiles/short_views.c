#include "cpu/tiles/short_views.h"

#include "cpu/tiles/convert.h"
#include "cpu/tiles/elements.h"

// The parts of a short view that are not contiguous take a buffer each.
enum { MOST_STEPS = 6, TOO_MANY_STEPS = MOST_STEPS + 1 };

static inline bool is_quick_step(const view *part, size_t count) {
  if (!fits_short_buffer(part, count)) return false;
  if (part->kind == VIEW_MAP) return is_quick_function(part->function, count);
  return part->kind == VIEW_STORED || part->kind == VIEW_SEQUENCE || part->kind == VIEW_CONSTANT ||
         part->kind == VIEW_CONVERT;
}

static int count_steps(const view *part, size_t count) {
  int steps = is_quick_step(part, count) ? 1 : TOO_MANY_STEPS;
  for (int k = 0; k < part->child_count; k++)
    if (!view_is_contiguous(part->children[k])) steps += count_steps(part->children[k], count);
  return steps;
}

bool has_few_quick_steps(const view *in) { return count_steps(in, (size_t)in->length) <= MOST_STEPS; }

static void compute(struct work *work, const view *part, size_t count, void *to, short_buffer *spares) {
  const void *inputs[IMPEL_MAX_INPUTS];
  inputs[0] = part->data;
  for (int k = 0; k < part->child_count; k++) {
    const view *child = part->children[k];
    inputs[k] = view_is_contiguous(child) ? child->data : spares->bytes;
    if (view_is_contiguous(child)) continue;
    compute(work, child, count, spares->bytes, spares + 1);
    spares++;
  }
  switch (part->kind) {
  case VIEW_MAP: apply_function(work, part->function, to, inputs, count); break;
  case VIEW_CONVERT: convert_numbers(to, part->type->kind, inputs[0], part->children[0]->type->kind, count); break;
  case VIEW_SEQUENCE: write_sequence(to, part->first, part->step, count); break;
  default: // a constant has a step of 0
    copy_strided(to, (int64_t)part->type->size, part->data, part->step, part->type->size, count);
  }
}

void compute_in_steps(struct work *work, const view *in, void *to) {
  short_buffer spares[MOST_STEPS];
  if (in->length > 0) compute(work, in, (size_t)in->length, to, spares);
}

void write_short_view(const view *out, const void *elements, size_t count) {
  if (count > (size_t)out->length) count = (size_t)out->length;
  if (out->kind == VIEW_CONVERT)
    convert_numbers(out->children[0]->data, out->children[0]->type->kind, elements, out->type->kind, count);
  else if (count > 0)
    memmove(out->data, elements, count * out->type->size);
}

const void *mark_short_runs(struct work *work, runs cut, unsigned char heads[SHORT_LENGTH + 1], short_buffer *spare) {
  const size_t length = (size_t)cut.keys->length;
  const void *keys = read_short_view(work, cut.keys, spare);
  if (cut.equal)
    mark_changes(work, cut.equal, heads + 1, keys, length - 1);
  else
    memcpy(heads, keys, length);
  heads[0] = heads[length] = true;
  return keys;
}
