#include "range/shapes.h"

#include <impel/lazy.h>
#include <impel/shape.h>

#include <string.h>

// The extents take the place of the last node.
enum { EXTENTS_WORD = sizeof((impel_range *)0)->storage / sizeof(uint64_t) - MAX_AXES };

range_shape shape_of(const impel_range *range) {
  range_shape found = {.axis_count = range_is_made(range) ? (int)expression_in(range)->axis_count : 0};
  memcpy(found.extent, range->storage + EXTENTS_WORD, (size_t)found.axis_count * sizeof *found.extent);
  return found;
}

impel_range range_shaped(impel_range range, const range_shape *wanted) {
  if (range_error(&range) || wanted->axis_count == 0) return range;
  impel_range refusal;
  if (size_error(&refusal, range.node_count + 1, expression_in(&range)->capture_bytes)) return refusal;
  editable(&range)->axis_count = (uint32_t)wanted->axis_count;
  memcpy(range.storage + EXTENTS_WORD, wanted->extent, sizeof wanted->extent);
  return range;
}

impel_range range_shaped_as_all(impel_range range, const impel_range *models, size_t count) {
  range_shape first = {0};
  for (size_t k = 0; k < count; k++) {
    const range_shape next = shape_of(&models[k]);
    char first_text[SHAPE_TEXT_BYTES], next_text[SHAPE_TEXT_BYTES];
    if (!shapes_match(&first, &next))
      return range_failed(IMPEL_ERROR_BOUNDS, "joins ranges of the shapes %s and %s. " MAKE_SHAPES_MATCH,
                          shape_text(&first, first_text), shape_text(&next, next_text));
    if (first.axis_count == 0) first = next;
  }
  return range_shaped(range, &first);
}

static range_shape shape_of_layout(const grid_layout *places) {
  range_shape found = {.axis_count = places->axis_count};
  memcpy(found.extent, places->extent, sizeof found.extent);
  return found;
}

static int chain_length(int axis_count) { return axis_count > 2 ? axis_count : 2; }

grid_layout layout_at(const node *head, const node **next) {
  grid_layout places = {.axis_count = head->device};
  for (int k = 0; k < places.axis_count; k++) {
    places.extent[k] = head[k].axis.extent;
    places.stride[k] = head[k].axis.stride;
  }
  places.offset = layout_origin(&places);
  *next = head + chain_length(places.axis_count);
  return places;
}

impel_range range_laid_out(impel_range source, grid_layout places) {
  if (range_error(&source)) return source;
  const range_shape shape = shape_of_layout(&places);
  const int64_t length = layout_length(&places);
  const grid_layout line = length > 0 ? layout_merged(&places) : (grid_layout){1, {0}, {1}, 0};
  if (line.axis_count == 1 && line.stride[0] != 0) {
    range_select(&source, line.offset, line.stride[0], length);
    return range_shaped(source, &shape);
  }
  range_select(&source, places.offset - layout_origin(&places), 1, layout_reach(&places));
  for (int k = chain_length(places.axis_count) - 1; k >= 0 && !range_error(&source); k--) {
    const node axis = {.kind = VIEW_LAYOUT,
                       .device = (uint8_t)places.axis_count,
                       .type = expression_in(&source)->nodes->type,
                       .axis = {places.extent[k], places.stride[k], .selection = k == 1}};
    source = range_over(axis, NULL, 0, &source);
  }
  if (!range_error(&source)) editable(&source)->length = length;
  return range_shaped(source, &shape);
}

grid_layout range_layout(const impel_range *range, impel_range *source) {
  range_shape shape = shape_of(range);
  if (shape.axis_count == 0) shape = (range_shape){1, {expression_in(range)->length}};
  *source = *range;
  expression *whole = editable(source);
  whole->axis_count = 0;
  if (whole->nodes->kind != VIEW_LAYOUT) return dense_layout(&shape);

  const node *inner;
  const grid_layout places = layout_at(whole->nodes, &inner);
  const bool is_current = whole->nodes[0].axis.selection == 0 && whole->nodes[1].axis.selection == 1 &&
                          places.axis_count == shape.axis_count &&
                          memcmp(places.extent, shape.extent, sizeof shape.extent) == 0;
  if (!is_current) return dense_layout(&shape);
  whole->node_count -= (uint32_t)(inner - whole->nodes);
  memmove(whole->nodes, inner, whole->node_count * sizeof(node) + whole->capture_bytes);
  whole->length = layout_reach(&places);
  return places;
}

// ---- The public views

// Null if the numbers make a shape within the limits; else it sets `*refusal` and returns that.
static const impel_range *read_extents(impel_range *refusal, range_shape *read, const impel_range *range,
                                       const int64_t *extents, size_t count) {
  if (range_error(range)) return range_error(range);
  if (count < 1 || count > MAX_AXES || !extents) {
    *refusal = range_failed(IMPEL_ERROR_LIMIT, "has %zu axes. Give from 1 to %d extents.", count, MAX_AXES);
    return refusal;
  }
  *read = (range_shape){.axis_count = (int)count};
  memcpy(read->extent, extents, count * sizeof *extents);
  char words[SHAPE_TEXT_BYTES];
  size_t bytes = impel_element_type(*range)->size;
  for (size_t k = 0; k < count; k++) {
    if (extents[k] < 0)
      *refusal =
          range_failed(IMPEL_ERROR_ARGUMENT, "has the shape %s, with a negative extent.", shape_text(read, words));
    else if (__builtin_mul_overflow(bytes, extents[k] > 0 ? extents[k] : 1, &bytes) || bytes > MAX_LENGTH)
      *refusal = range_failed(IMPEL_ERROR_LIMIT, "has the shape %s, which is past the limit of 2^60 bytes.",
                              shape_text(read, words));
    else
      continue;
    return refusal;
  }
  return NULL;
}

static const char *layout_text(const grid_layout *places, char buffer[SHAPE_TEXT_BYTES]) {
  const range_shape shape = shape_of_layout(places);
  return shape_text(&shape, buffer);
}

impel_range(impel_shaped)(const impel_range *range, const int64_t *extents, size_t extent_count) {
  impel_range refusal;
  range_shape wanted;
  const impel_range *error = read_extents(&refusal, &wanted, range, extents, extent_count);
  if (error) return *error;
  const grid_layout dense = dense_layout(&wanted);
  char words[SHAPE_TEXT_BYTES];
  if (layout_length(&dense) != expression_in(range)->length)
    return range_failed(IMPEL_ERROR_BOUNDS, "gives the shape %s, which has %lld elements, to a range of %lld.",
                        shape_text(&wanted, words), (long long)layout_length(&dense),
                        (long long)expression_in(range)->length);
  return range_shaped(*range, &wanted);
}

impel_range(impel_transposed)(const impel_range *range, const int64_t *axes, size_t axis_count) {
  if (range_error(range)) return *range_error(range);
  impel_range source;
  const grid_layout old = range_layout(range, &source);
  grid_layout turned = old;
  unsigned named = 0;
  for (int k = 0; k < old.axis_count; k++) {
    const int64_t axis = axis_count == 0 ? old.axis_count - 1 - k : axis_count == (size_t)old.axis_count ? axes[k] : -1;
    char words[SHAPE_TEXT_BYTES];
    if (axis < 0 || axis >= old.axis_count || named >> axis & 1)
      return range_failed(IMPEL_ERROR_ARGUMENT,
                          "reorders the axes of the shape %s. Name each of 0 to %d once, or none.",
                          layout_text(&old, words), old.axis_count - 1);
    named |= 1U << axis;
    turned.extent[k] = old.extent[axis];
    turned.stride[k] = old.stride[axis];
  }
  return range_laid_out(source, turned);
}

impel_range(impel_block)(const impel_range *range, const int64_t *bounds, size_t bound_count) {
  if (range_error(range)) return *range_error(range);
  impel_range source;
  const grid_layout old = range_layout(range, &source);
  grid_layout part = old;
  char words[SHAPE_TEXT_BYTES];
  if (bound_count != 2 * (size_t)old.axis_count)
    return range_failed(IMPEL_ERROR_ARGUMENT, "has %zu bounds for the shape %s. Give a begin and an end for each axis.",
                        bound_count, layout_text(&old, words));
  for (int k = 0; k < old.axis_count; k++, bounds += 2) {
    if (bounds[0] < 0 || bounds[1] < bounds[0] || bounds[1] > old.extent[k])
      return range_failed(IMPEL_ERROR_BOUNDS,
                          "goes from %lld to %lld on axis %d of the shape %s. Keep 0 <= begin <= end <= extent.",
                          (long long)bounds[0], (long long)bounds[1], k, layout_text(&old, words));
    part.offset += bounds[0] * old.stride[k];
    part.extent[k] = bounds[1] - bounds[0];
  }
  return range_laid_out(source, part);
}

impel_range(impel_broadcast)(const impel_range *range, const int64_t *extents, size_t extent_count) {
  impel_range refusal, source;
  range_shape wanted;
  const impel_range *error = read_extents(&refusal, &wanted, range, extents, extent_count);
  if (error) return *error;
  const grid_layout old = range_layout(range, &source);
  grid_layout wide = {wanted.axis_count, .offset = old.offset};
  memcpy(wide.extent, wanted.extent, sizeof wide.extent);
  for (int k = 0, at = wanted.axis_count - old.axis_count; k < old.axis_count; k++, at++) {
    char from[SHAPE_TEXT_BYTES], to[SHAPE_TEXT_BYTES];
    if (at < 0 || (old.extent[k] != 1 && old.extent[k] != wanted.extent[at]))
      return range_failed(IMPEL_ERROR_BOUNDS,
                          "broadcasts the shape %s to %s. Counted from the last, each extent must stay, or be 1.",
                          layout_text(&old, from), shape_text(&wanted, to));
    wide.stride[at] = old.extent[k] == 1 ? 0 : old.stride[k];
  }
  return range_laid_out(source, wide);
}

impel_range(impel_windows)(const impel_range *range, const int64_t *extents, size_t extent_count) {
  impel_range refusal, source;
  range_shape window, whole;
  const impel_range *error = read_extents(&refusal, &window, range, extents, extent_count);
  if (error) return *error;
  const grid_layout old = range_layout(range, &source);
  char from[SHAPE_TEXT_BYTES], to[SHAPE_TEXT_BYTES];
  if (window.axis_count > old.axis_count || old.axis_count + window.axis_count > MAX_AXES)
    return range_failed(IMPEL_ERROR_LIMIT,
                        "has windows of %s in the shape %s. They have at most its axes, and the two at most %d.",
                        shape_text(&window, to), layout_text(&old, from), MAX_AXES);
  grid_layout all = old;
  for (int k = 0, at = old.axis_count - window.axis_count; k < window.axis_count; k++, at++) {
    if (window.extent[k] < 1 || window.extent[k] > old.extent[at])
      return range_failed(IMPEL_ERROR_BOUNDS, "has windows of %s, which are empty or do not fit in the shape %s.",
                          shape_text(&window, to), layout_text(&old, from));
    all.extent[at] -= window.extent[k] - 1;
    all.extent[all.axis_count] = window.extent[k];
    all.stride[all.axis_count++] = old.stride[at];
  }
  error = read_extents(&refusal, &whole, range, all.extent, (size_t)all.axis_count);
  return error ? *error : range_laid_out(source, all);
}

static range_shape shape_or_line(const impel_range *range) {
  const range_shape shape = shape_of(range);
  return shape.axis_count > 0 || range_error(range) ? shape : (range_shape){1, {expression_in(range)->length}};
}

impel_range impel_indices(impel_range model, int axis) {
  if (range_error(&model)) return *range_error(&model);
  const range_shape shape = shape_or_line(&model);
  const int own = axis_number(&shape, axis);
  char words[SHAPE_TEXT_BYTES];
  if (own < 0)
    return range_failed(IMPEL_ERROR_ARGUMENT, "asks for axis %d of the shape %s.", axis, shape_text(&shape, words));
  grid_layout places = dense_layout(&shape);
  for (int k = 0; k < places.axis_count; k++) places.stride[k] = k == own;
  return range_laid_out(impel_iota((size_t)shape.extent[own]), places);
}

int impel_axis_count(impel_range range) { return shape_or_line(&range).axis_count; }

size_t impel_extent(impel_range range, int axis) {
  const range_shape shape = shape_or_line(&range);
  return axis_number(&shape, axis) < 0 ? 0 : (size_t)shape.extent[axis_number(&shape, axis)];
}
