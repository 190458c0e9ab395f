// An output may share memory with another argument only element for element, and only where the algorithm says so.
#include "call/footprint.h"
#include "call/operands.h"
#include "call/views.h"
#include "range/layout.h"

#include <stdlib.h>
#include <string.h>

static bool functions_equal(const function *a, const function *b) {
  if (!a || !b) return a == b;
  if (a->kind != b->kind || a->user != b->user) return false;
  for (int k = 0; k < part_count(a); k++)
    if (!functions_equal(a->parts[k], b->parts[k])) return false;
  return !a->user || !a->user->captures || memcmp(a->captures, b->captures, a->user->captures->size) == 0;
}

bool views_equal(const view *a, const view *b) {
  if (a->kind != b->kind || a->type != b->type || a->first != b->first || a->step != b->step ||
      !functions_equal(a->function, b->function))
    return false;
  if (a->kind == VIEW_LAYOUT) return layouts_equal(layout_in(a), layout_in(b));
  if (a->kind == VIEW_CONSTANT) return memcmp(a->data, b->data, a->type->size) == 0;
  for (int i = 0; i < a->child_count; i++)
    if (!views_equal(a->children[i], b->children[i])) return false;
  return a->data == b->data;
}

// Two fields of one array of structs interleave without touching.
static bool interleave(const view *a, const view *b) {
  const int64_t period = llabs(a->step);
  if (period == 0 || period != llabs(b->step)) return false;
  const int64_t shift = ((b->data - a->data) % period + period) % period;
  return shift >= (int64_t)a->type->size && shift + (int64_t)b->type->size <= period;
}

// The bytes of each row of a block, and the step from row to row. Only blocks with two axes are known.
static bool find_rows(const use *used, int64_t *width, int64_t *period) {
  const view *leaf = used->leaf;
  *width = (int64_t)leaf->type->size;
  *period = llabs(leaf->step);
  if (!used->permute) return true;
  if (!view_is_laid_out(used->permute) || used->permute->children[0] != leaf) return false;
  const grid_layout *places = layout_in(used->permute->children[1]);
  const int outer = llabs(places->stride[1]) > llabs(places->stride[0]);
  *width += (places->extent[!outer] - 1) * llabs(places->stride[!outer] * leaf->step);
  *period = llabs(places->stride[outer] * leaf->step);
  return places->axis_count == 2;
}

// So do two blocks that lie side by side in one grid.
static bool lie_side_by_side(const use *a, const use *b) {
  int64_t a_width, b_width, period, b_period;
  if (!find_rows(a, &a_width, &period) || !find_rows(b, &b_width, &b_period) || period == 0 || period != b_period)
    return false;
  const int64_t shift = ((b->begin - a->begin) % period + period) % period;
  return shift >= a_width && shift + b_width <= period;
}

// Element i of each touches no other element of the other.
static bool coincide(const use *first, const use *second) {
  if (first->permute || second->permute)
    return first->permute && second->permute && views_equal(first->permute, second->permute);
  const view *a = first->leaf, *b = second->leaf;
  if (a->length == 1 && b->length == 1) return true;
  const int64_t shift = b->data - a->data, period = llabs(a->step);
  return a->step == b->step && shift + (int64_t)b->type->size <= period && (int64_t)a->type->size - shift <= period;
}

static bool is_harmless(call *c, const use *written, const use *other) {
  if ((uintptr_t)written->end <= (uintptr_t)other->begin || (uintptr_t)other->end <= (uintptr_t)written->begin)
    return true;
  if (!other->leaf) return other->is_raw_pointer;
  if (interleave(written->leaf, other->leaf) || lie_side_by_side(written, other)) return true;
  c->works_in_place = true;
  return other->mode == READS && may_alias(c, written->source, other->source) && coincide(written, other);
}

bool check_overlap(call *c) {
  for (const use *written = c->uses; written; written = written->next) {
    if (!written->leaf || !(written->mode & WRITES)) continue;
    for (const use *other = c->uses; other; other = other->next) {
      if (other == written || is_harmless(c, written, other)) continue;
      char name[USE_TEXT_BYTES];
      return REFUSE(
          c, OVERLAP,
          "%s is written, but shares memory with %s, so the result would depend on timing. Write to another array.",
          argument_text(c, written->source->argument),
          other->leaf && other->source == written->source ? "another part of itself" : use_text(c, other, name));
    }
  }
  return true;
}
