#include "range/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool shapes_match(const range_shape *a, const range_shape *b) {
  for (int i = 0, k = 0; a->axis_count > 0 && b->axis_count > 0; i++, k++) {
    while (i < a->axis_count && a->extent[i] == 1) i++;
    while (k < b->axis_count && b->extent[k] == 1) k++;
    if (i == a->axis_count || k == b->axis_count) return i == a->axis_count && k == b->axis_count;
    if (a->extent[i] != b->extent[k]) return false;
  }
  return true;
}

const char *shape_text(const range_shape *described, char buffer[SHAPE_TEXT_BYTES]) {
  buffer[0] = '\0';
  for (int k = 0, used = 0; k < described->axis_count; k++)
    used += snprintf(buffer + used, (size_t)(SHAPE_TEXT_BYTES - used), "%s%lld", k > 0 ? " x " : "",
                     (long long)described->extent[k]);
  return buffer;
}

// Products wrap, since those of an empty shape are never used.
grid_layout dense_layout(const range_shape *model) {
  grid_layout dense = {.axis_count = model->axis_count};
  uint64_t stride = 1;
  for (int k = model->axis_count - 1; k >= 0; stride *= (uint64_t)model->extent[k--]) {
    dense.extent[k] = model->extent[k];
    dense.stride[k] = (int64_t)stride;
  }
  return dense;
}

bool layouts_equal(const grid_layout *a, const grid_layout *b) {
  const size_t bytes = (size_t)a->axis_count * sizeof(int64_t);
  return a->axis_count == b->axis_count && a->offset == b->offset && memcmp(a->extent, b->extent, bytes) == 0 &&
         memcmp(a->stride, b->stride, bytes) == 0;
}

int64_t layout_length(const grid_layout *places) {
  uint64_t length = 1;
  for (int k = 0; k < places->axis_count; k++) length *= (uint64_t)places->extent[k];
  return (int64_t)length;
}

int64_t layout_origin(const grid_layout *places) {
  int64_t origin = 0;
  for (int k = 0; k < places->axis_count; k++)
    if (places->stride[k] < 0) origin -= (places->extent[k] - 1) * places->stride[k];
  return origin;
}

int64_t layout_reach(const grid_layout *places) {
  int64_t reach = 1;
  for (int k = 0; k < places->axis_count; k++) reach += (places->extent[k] - 1) * llabs(places->stride[k]);
  return reach;
}

grid_layout layout_merged(const grid_layout *places) {
  grid_layout merged = {.extent = {1}, .stride = {1}, .offset = places->offset};
  for (int k = 0; k < places->axis_count; k++) {
    if (places->extent[k] == 1) continue;
    const int last = merged.axis_count - 1;
    const bool goes_on = last >= 0 && merged.stride[last] == places->extent[k] * places->stride[k];
    const int at = goes_on ? last : merged.axis_count++;
    merged.extent[at] = goes_on ? merged.extent[at] * places->extent[k] : places->extent[k];
    merged.stride[at] = places->stride[k];
  }
  if (merged.axis_count == 0) merged.axis_count = 1;
  return merged;
}

// Each axis must step over all that the axes with smaller strides reach.
bool layout_repeats(const grid_layout *places) {
  for (int k = 0; k < places->axis_count; k++) {
    int64_t reach = 0;
    for (int other = 0; other < places->axis_count; other++)
      if (other != k && llabs(places->stride[other]) <= llabs(places->stride[k]))
        reach += (places->extent[other] - 1) * llabs(places->stride[other]);
    if (places->extent[k] > 1 && llabs(places->stride[k]) <= reach) return true;
  }
  return false;
}

const grid_layout *whole_layout_of(const view *range) {
  if (!view_is_laid_out(range)) return NULL;
  const view *indices = range->children[1];
  const bool is_whole = indices->first == 0 && indices->step == 1 && range->length == layout_length(layout_in(indices));
  return is_whole ? layout_in(indices) : NULL;
}

// The axis along which elements lie closest. One that repeats an element does not count.
static int nearest_axis(const grid_layout *places) {
  int nearest = places->axis_count - 1;
  for (int k = nearest - 1; k >= 0; k--)
    if (places->stride[k] != 0 && llabs(places->stride[k]) < llabs(places->stride[nearest])) nearest = k;
  return nearest;
}

static grid_layout with_last_axes(const grid_layout *places, int third, int fourth) {
  grid_layout moved = {MAX_AXES, {1, 1}, {0}, places->offset};
  for (int k = 0, next = 0; k < places->axis_count; k++) {
    const int at = k == third ? 2 : k == fourth ? 3 : next++;
    moved.extent[at] = places->extent[k];
    moved.stride[at] = places->stride[k];
  }
  return moved;
}

bool find_transposition(transposition *found, const view *out, const view *in) {
  enum { SMALLEST_PLANE = 256 };
  const grid_layout *to = out->length == in->length ? whole_layout_of(out) : NULL, *from = whole_layout_of(in);
  if ((!to && !from) || in->limit) return false;
  range_shape shape = {.axis_count = (from ? from : to)->axis_count};
  memcpy(shape.extent, (from ? from : to)->extent, sizeof shape.extent);
  if (to && (to->axis_count != shape.axis_count || memcmp(to->extent, shape.extent, sizeof shape.extent) != 0))
    to = NULL;
  const grid_layout dense = dense_layout(&shape);
  found->out = to ? out->children[0] : out;
  found->in = from ? in->children[0] : in;
  if (!to) to = &dense;
  if (!from) from = &dense;
  const int read = nearest_axis(from), written = nearest_axis(to);
  if (read == written || shape.extent[read] * shape.extent[written] < SMALLEST_PLANE) return false;
  found->to = with_last_axes(to, read, written);
  found->from = with_last_axes(from, read, written);
  return true;
}
