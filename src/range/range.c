// Ranges over memory, and what can be asked of any range.
#include "range/range.h"

#include <impel/queue.h>
#include <impel/span.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

impel_range range_failed(impel_status status, const char *format, ...) {
  impel_range range = {.status = status};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(editable(&range)->complaint, sizeof range.storage, format, arguments);
  va_end(arguments);
  return range;
}

const impel_range *error_of_unmade(const impel_range *range) {
  static const expression never_made = {
      .status = IMPEL_ERROR_ARGUMENT,
      .complaint = "is, or was made from, a range that was never set. Make it with impel_alloc or impel_wrap."};
  static const expression taken = {.status = IMPEL_ERROR_ARGUMENT,
                                   .complaint = "is, or was made from, an impel_take, of which no view can be made. "
                                                "Make any other view first, and take from that."};
  if (range_is_taken(range)) return (const impel_range *)&taken;
  return range && range->node_count == 0 && range->status != IMPEL_OK ? range : (const impel_range *)&never_made;
}

inline const char *shape_complaint(const impel_type *type, size_t length) {
  if (!type) return "has no element type: there was no memory to describe it, or it came from a failed range.";
  if (type->size == 0 || type->size > MAX_ELEMENT_BYTES) return "has elements outside the limit of 1 byte to 1 MiB.";
  size_t bytes;
  if (__builtin_mul_overflow(length, type->size, &bytes) || bytes > MAX_LENGTH)
    return "would be past the limit of 2^60 bytes. Is its length a negative number?";
  return NULL;
}

const impel_range *size_error(impel_range *refusal, size_t nodes, size_t capture_bytes) {
  const size_t most_nodes = MAX_NODES - (capture_bytes + sizeof(node) - 1) / sizeof(node);
  if (capture_bytes > IMPEL_MAX_CAPTURE_BYTES)
    *refusal =
        range_failed(IMPEL_ERROR_LIMIT,
                     "needs %zu bytes of captures and constants, and a range holds %d. Store a part with impel_clone.",
                     capture_bytes, IMPEL_MAX_CAPTURE_BYTES);
  else if (nodes > most_nodes)
    *refusal = range_failed(IMPEL_ERROR_LIMIT,
                            "needs %zu nodes, and a range with %zu bytes of captures holds %zu. Store a part with "
                            "impel_clone, or join two maps into one.",
                            nodes, capture_bytes, most_nodes);
  else
    return NULL;
  return refusal;
}

// This is on the path of many calls. So it writes only the words in use, and takes no address of its result, which the
// compiler would then build elsewhere and copy whole.
__attribute__((noinline)) impel_range range_of_node(node only, int64_t length) {
  enum { NODE_WORDS = sizeof(node) / sizeof(uint64_t) };
  _Static_assert(offsetof(expression, nodes) == offsetof(impel_range, storage[2]), "the nodes follow two words");
  uint64_t words[NODE_WORDS];
  memcpy(words, &only, sizeof only);
  impel_range range;
  range.node_count = 1;
  range.status = IMPEL_OK;
  range.storage[0] = (uint64_t)length;
  range.storage[1] = 0; // capture_bytes and axis_count
  for (int k = 0; k < NODE_WORDS; k++) range.storage[2 + k] = words[k];
  return range;
}

static node stored_node(const impel_type *type, char *data, impel_place place, ticket owner) {
  return (node){.kind = VIEW_STORED,
                .type = (uint16_t)type->index,
                .place_kind = (uint8_t)place.kind,
                .device = (uint8_t)place.device,
                .stored = {data, (int64_t)type->size, owner}};
}

impel_range range_of_memory(const impel_type *type, char *data, int64_t length, impel_place place, ticket owner) {
  node array = stored_node(type, data, place, owner);
  array.is_whole_array = true;
  return range_of_node(array, length);
}

GENERAL_CASE static impel_range wrap_anywhere(const impel_type *type, void *pointer, size_t length, bool read_only) {
  const char *complaint = shape_complaint(type, length);
  if (complaint) return range_failed(IMPEL_ERROR_LIMIT, "%s", complaint);
  if (!pointer && length > 0)
    return range_failed(IMPEL_ERROR_ARGUMENT, "has %zu elements at a null pointer. Did an allocation fail?", length);
  if ((uintptr_t)pointer & (type->alignment - 1))
    return range_failed(IMPEL_ERROR_ARGUMENT, "starts at %p, but %s needs an address that is a multiple of %zu.",
                        pointer, type->name, type->alignment);

  const allocation array = allocation_for(pointer, length * type->size);
  if (array.extent.begin) {
    const size_t before = (size_t)((char *)pointer - array.extent.begin);
    const size_t room = before < array.extent.bytes ? (array.extent.bytes - before) / type->size : 0;
    if (length > room)
      return range_failed(IMPEL_ERROR_BOUNDS,
                          "has %zu elements, but its allocation on %s has room for %zu. Wrap at most %zu.", length,
                          impel_place_name(array.extent.place), room, room);
  }
  node borrowed = stored_node(type, pointer, array.extent.place, array.owner);
  borrowed.is_read_only = read_only;
  return range_of_node(borrowed, (int64_t)length);
}

// Each `&result` comes this way.
impel_range impel_wrap_typed(const impel_type *type, void *pointer, size_t length, bool read_only) {
  if (shape_complaint(type, length) || ((uintptr_t)pointer & (type->alignment - 1)) || !is_on_this_stack(pointer))
    return wrap_anywhere(type, pointer, length, read_only);
  node variable = stored_node(type, pointer, (impel_place){IMPEL_PLACE_HOST, 0}, 0);
  variable.is_read_only = read_only;
  return range_of_node(variable, (int64_t)length);
}

static node *skip_subtree(node *root) {
  for (int pending = 1; pending > 0; root++) pending += root->child_count - 1;
  return root;
}

node *next_selected(node *at) {
  if (at->kind == VIEW_LAYOUT) return skip_subtree(at);
  return at->kind == VIEW_PERMUTE ? skip_subtree(at + 1) : at + 1;
}

// A selection is pushed down to the leaves, so it takes no node. Products wrap, since one element's step is never used.
void range_select(impel_range *range, int64_t begin, int64_t step, int64_t length) {
  expression *whole = editable(range);
  whole->length = length;
  whole->axis_count = 0;
  for (node *at = whole->nodes; at < whole->nodes + whole->node_count; at = next_selected(at)) {
    if (at->kind == VIEW_STORED) {
      if (length > 0) at->stored.data += begin * at->stored.step;
      if (length > 1) at->stored.step *= step;
      at->is_whole_array = false;
    } else if (at->kind == VIEW_SEQUENCE) {
      at->sequence.first = (int64_t)((uint64_t)at->sequence.first + (uint64_t)begin * (uint64_t)at->sequence.step);
      at->sequence.step = (int64_t)((uint64_t)at->sequence.step * (uint64_t)step);
    } else if (at->kind == VIEW_LAYOUT) {
      if (length > 0) at[0].axis.selection += begin * at[1].axis.selection;
      if (length > 1) at[1].axis.selection *= step;
    }
  }
}

impel_range impel_slice(impel_range range, size_t begin, size_t end) {
  if (range_error(&range)) return *range_error(&range);
  const size_t length = (size_t)expression_in(&range)->length;
  if (begin > end)
    return range_failed(IMPEL_ERROR_BOUNDS,
                        "slices from %zd to %zd, which ends before it begins. Give an end, not a length.",
                        (ssize_t)begin, (ssize_t)end);
  if (end > length)
    return range_failed(IMPEL_ERROR_BOUNDS,
                        "slices from %zd to %zd, but the range has %zu elements. End at %zu or before.", (ssize_t)begin,
                        (ssize_t)end, length, length);
  range_select(&range, (int64_t)begin, 1, (int64_t)(end - begin));
  return range;
}

impel_range impel_take(impel_range range, impel_range count) {
  if (range_error(&range) || range_error(&count)) return *range_error(range_error(&range) ? &range : &count);
  const node *number = expression_in(&count)->nodes;
  if (number->kind != VIEW_STORED || number->place_kind == IMPEL_PLACE_SHARDED || expression_in(&count)->length == 0)
    return range_failed(IMPEL_ERROR_ARGUMENT,
                        "has a count that is lazy, sharded or empty. Give an array of one size_t.");
  if (!type_is_count(type_at(number->type)))
    return range_failed(IMPEL_ERROR_TYPE, "has a count of type %s. Give an array of one size_t.",
                        type_at(number->type)->name);
  const size_t capture_bytes = expression_in(&range)->capture_bytes;
  impel_range refusal;
  if (size_error(&refusal, range.node_count + 1, capture_bytes)) return refusal;
  node *nodes = editable(&range)->nodes;
  editable(&range)->axis_count = 0;
  memmove(nodes + 1, nodes, range.node_count++ * sizeof *nodes + capture_bytes);
  nodes[0] = (node){.kind = NODE_TAKE,
                    .child_count = 1,
                    .place_kind = number->place_kind,
                    .device = number->device,
                    .type = nodes[1].type,
                    .stored = number->stored};
  return range;
}

const impel_type *impel_element_type(impel_range range) {
  return !range_is_made(&range) ? NULL : type_at(expression_in(&range)->nodes[0].type);
}

impel_place impel_place_of(impel_range range) {
  const expression *whole = expression_in(&range);

  for (uint32_t i = 0; range_is_made(&range) && i < whole->node_count; i++)
    if (whole->nodes[i].kind == VIEW_STORED) return node_place(&whole->nodes[i]);
  return (impel_place){IMPEL_PLACE_NONE, 0};
}

bool range_is_contiguous(const impel_range *range) {
  const expression *whole = expression_in(range);
  const node *root = whole->nodes;
  return !range_error(range) && root->kind == VIEW_STORED && root->place_kind != IMPEL_PLACE_SHARDED &&
         (whole->length <= 1 || root->stored.step == (int64_t)type_at(root->type)->size);
}

void *impel_address(impel_range range) {
  if (!range_is_contiguous(&range)) return NULL;
  const node *root = expression_in(&range)->nodes;
  if (root->stored.owner) allocation_may_be_written(root->stored.owner);
  return !root->stored.owner || allocation_is_live(root->stored.owner) ? root->stored.data : NULL;
}

impel_span failed_span(impel_status status, const char *complaint) {
  return (impel_span){0, {.data = (void *)complaint, .owner = status}};
}

static impel_span make_span(const impel_range *range, bool writable) {
  const node *root = expression_in(range)->nodes;
  if (range_error(range))
    return failed_span(range_error(range)->status,
                       "was made from a range that carries an error. impel_validate says which.");
  if (root->kind == VIEW_STORED && root->place_kind == IMPEL_PLACE_SHARDED)
    return failed_span(IMPEL_ERROR_PLACE, "was made from a sharded range. Make it from one impel_shard.");
  if (!range_is_contiguous(range))
    return failed_span(IMPEL_ERROR_ARGUMENT,
                       "was made from a lazy or strided range. Store it first, with impel_clone.");
  if (writable && root->is_read_only)
    return failed_span(IMPEL_ERROR_READ_ONLY, "is writable, but was made from const memory. Use an impel_span.");
  if (writable && root->stored.owner) allocation_may_be_written(root->stored.owner);
  const impel_type *type = type_at(root->type);
  return (impel_span){expression_in(range)->length,
                      {root->stored.data, (uint64_t)type->size << 8 | type->kind, root->stored.owner}};
}

impel_span impel_span_of(impel_range range) { return make_span(&range, false); }

impel_writable_span impel_writable_span_of(impel_range range) {
  const impel_span span = make_span(&range, true);
  return (impel_writable_span){span.length, span.memory};
}
