#include "call/entry/arguments.h"

#include "call/entry/ordinary.h"
#include "call/keys/lookup.h"
#include "call/unwritten.h"
#include "checking/collisions.h"
#include "range/shapes.h"

// Reads an expression's nodes and captures from left to right.
typedef struct reader {
  call *c;
  int argument;
  const node *next;
  const char *captures;
  byte_bounds hull;  // of the stored nodes so far
  bool meets_output; // a node that can only be written
} reader;

static const void *take_captures(reader *from, size_t bytes) {
  const char *taken = from->captures;
  from->captures += padded_capture(bytes);
  return taken;
}

static inline byte_bounds bounds_of(const view *stored) {
  const uintptr_t first = (uintptr_t)stored->data, last = first + (uintptr_t)((stored->length - 1) * stored->step);
  return stored->step < 0 ? (byte_bounds){last, first + stored->type->size}
                          : (byte_bounds){first, last + stored->type->size};
}

GENERAL_CASE static void note_array(call *c, const node *leaf, access mode, int argument) {
  char end[160];
  if (leaf->place_kind != IMPEL_PLACE_HOST) c->is_ordinary = false;
  if (leaf->stored.owner && !allocation_is_live(leaf->stored.owner))
    REFUSE(c, FREED, "%s uses an array that was %s. A view ends with its array; make it again after a resize.",
           argument_text(c, argument), allocation_end(leaf->stored.owner, end, sizeof end));
  else if (leaf->stored.owner)
    note_array_access(c, leaf->stored.owner, mode, argument);
}

static view *read_stored(reader *from, const node *leaf, int64_t length, access mode) {
  call *c = from->c;
  if (!is_plain(leaf)) note_array(c, leaf, mode, from->argument);
  view *made = view_new(c, VIEW_STORED, type_at(leaf->type), length, from->argument);
  made->data = leaf->stored.data;
  made->step = length > 1 ? leaf->stored.step : (int64_t)made->type->size;
  made->place = node_place(leaf);
  made->is_read_only = leaf->is_read_only;
  const byte_bounds own = bounds_of(made);
  if (own.begin < from->hull.begin) from->hull.begin = own.begin;
  if (own.end > from->hull.end) from->hull.end = own.end;
  if (made->type != BOOL_TYPE || !(mode & READS)) return made;
  made->type = type_of_stored_bool();
  return view_as(c, made, BOOL_TYPE, "");
}

static const function *read_function(reader *from, const node *root) {
  impel_declaration *declaration = root->function.declaration;
  if (!declaration) return builtin_function(from->c, (function_kind)root->function.builtin, type_at(root->type));
  return function_declared(from->c, declaration, take_captures(from, declaration->captures.size));
}

static view *zip_columns(call *c, const impel_type *type, view **columns) {
  view *made = view_new(c, VIEW_ZIP, type, columns[0]->length, columns[0]->argument);
  for (int i = 0; call_is_ok(c) && i < type->field_count; i++)
    made->children[made->child_count++] = view_as(c, columns[i], type->fields[i].type, "its field");
  return made;
}

static view *read_lazy(reader *from, const node *root, int64_t length, access mode);

static inline view *read_node(reader *from, int64_t length, access mode) {
  const node *root = from->next++;
  return (root->kind == VIEW_STORED ? read_stored : read_lazy)(from, root, length, mode);
}

static view *read_lookup(reader *from, const node *root, int64_t length, access mode) {
  impel_table table = {0};
  memcpy(&table, take_captures(from, root->table_bytes), root->table_bytes);
  const open_table opened = open_stored_table(from->c, &table, from->argument);
  return view_lookup(from->c, &opened, read_node(from, length, mode));
}

static view *read_layout(reader *from, const node *head, int64_t length, access mode) {
  const grid_layout places = layout_at(head, &from->next);
  view *made = view_laid_out(from->c, read_node(from, layout_reach(&places), mode), &places);
  if (!call_is_ok(from->c)) return made;
  view *indices = made->children[1];
  made->length = indices->length = length;
  indices->first = head[0].axis.selection;
  indices->step = head[1].axis.selection;
  return made;
}

static view *read_lazy(reader *from, const node *root, int64_t length, access mode) {
  call *c = from->c;
  if (root->kind == VIEW_LAYOUT) return read_layout(from, root, length, mode);
  if (root->kind == NODE_LOOKUP) return read_lookup(from, root, length, mode);
  from->meets_output |= root->kind == VIEW_DISCARD || root->kind == VIEW_MAPPED_OUTPUT;
  const impel_type *type = type_at(root->type);
  const function *mapped =
      root->kind == VIEW_MAP || root->kind == VIEW_MAPPED_OUTPUT ? read_function(from, root) : NULL;
  view *children[MAX_VIEW_CHILDREN];
  children[0] = children[1] = NULL;
  if (root->kind == VIEW_PERMUTE) {
    children[0] = read_node(from, root->source_length, mode);
    children[1] = read_node(from, length, mode ? READS : mode);
  } else {
    for (int i = 0; i < root->child_count; i++) children[i] = read_node(from, length, mode);
  }
  if (!call_is_ok(c)) return view_nothing(c);

  view *made;
  switch (root->kind) {
  case VIEW_SEQUENCE: made = view_sequence(c, root->sequence.first, root->sequence.step, length); break;
  case VIEW_CONSTANT: made = view_constant(c, type, take_captures(from, type->size), length); break;
  case VIEW_MAP: made = view_map(c, mapped, children, root->child_count); break;
  case VIEW_CONVERT: made = view_as(c, children[0], type, "the cast"); break;
  case VIEW_ZIP: made = zip_columns(c, type, children); break;
  case VIEW_FIELD: made = view_field(c, children[0], type, root->field_offset); break;
  case VIEW_PERMUTE: made = view_permute(c, children[0], children[1]); break;
  case VIEW_MAPPED_OUTPUT: made = view_mapped_output(c, mapped, children[0]); break;
  default: made = view_discard(c, type, length); break;
  }
  made->argument = from->argument;
  return made;
}

static void check_access(call *c, const view *range, access mode, int argument) {
  const view_kind kind = range->kind;
  if ((mode & READS) && (kind == VIEW_DISCARD || kind == VIEW_MAPPED_OUTPUT))
    REFUSE(c, READ_ONLY,
           "%s is read here, but holds an impel_discard or impel_mapped_output, which can only be written.",
           argument_text(c, argument));
  if ((mode & WRITES) && range->is_read_only)
    REFUSE(c, READ_ONLY, "%s is written here, but is const memory. Outputs come first in a call.",
           argument_text(c, argument));
  if ((mode & WRITES) && (kind == VIEW_SEQUENCE || kind == VIEW_CONSTANT || kind == VIEW_MAP || kind == VIEW_FIELD))
    REFUSE(c, READ_ONLY,
           "%s is written here, but its elements are computed, not stored. Outputs come first in a call; impel_clone "
           "stores a range.",
           argument_text(c, argument));
  if ((mode & WRITES) && view_is_laid_out(range) && layout_repeats(layout_in(range->children[1])))
    REFUSE(c, READ_ONLY,
           "%s is written here, but shows an element more than once, as broadcasts and windows do. Such a view is like "
           "const memory.",
           argument_text(c, argument));
  for (int i = 0; i < range->child_count; i++)
    check_access(c, range->children[i], kind == VIEW_PERMUTE && i == 1 ? READS : mode, argument);
}

static void note_shape(call *c, view *opened, const impel_range *range) {
  range_shape *kept = call_is_ok(c) ? call_memory(c, sizeof *kept) : NULL;
  if (kept) *kept = shape_of(range);
  opened->shape = kept;
  c->has_shapes = true;
}

// Opens at most the first `most` elements. `mode` is 0 if none is touched.
static operand open_range(call *c, const impel_range *range, int argument, access mode, int64_t most) {
  if (!range_is_made(range) && call_is_ok(c))
    fail(&c->why, range_error(range)->status, "%s %s", argument_text(c, argument),
         expression_in(range_error(range))->complaint);
  if (!call_is_ok(c)) return (operand){.range = view_nothing(c)};
  const expression *whole = expression_in(range);
  const bool is_taken = range_is_taken(range);
  const extent size = is_taken ? open_take(c, range, argument) : (extent){whole->length, NULL};
  if (!call_is_ok(c)) return (operand){.range = view_nothing(c)};
  reader from = {c, argument, whole->nodes + is_taken, captures_of(whole), .hull = {UINTPTR_MAX, 0}};
  view *opened = read_node(&from, size.length < most ? size.length : most, mode);
  opened->limit = size.limit;
  if (whole->axis_count > 0) note_shape(c, opened, range);
  if ((mode & WRITES) || from.meets_output) check_access(c, opened, mode, argument);
  return (operand){.range = opened, .mode = mode, .argument = argument, .hull = from.hull, .written = opened->length};
}

GENERAL_CASE static view *open_any_operand(call *c, const impel_range *range, int argument, access mode, int64_t most,
                                           bool is_counted) {
  operand opened = open_range(c, range, argument, mode, most);
  opened.is_counted = is_counted;
  if ((mode & WRITES) && opened.range->child_count > 0) c->is_ordinary = false; // its parts may overlap each other
  add_operand(c, opened);
  return opened.range;
}

IMPEL_INLINE view *open_operand(call *c, const impel_range *range, int argument, access mode, int64_t most,
                                bool is_counted) {
  const impel_type *type = call_is_ok(c) ? type_of_plain_array(range, mode) : NULL;
  struct {
    operand operand;
    view view;
  } *made = type ? call_memory_in_arena(c, sizeof *made) : NULL;
  if (!made) return open_any_operand(c, range, argument, mode, most, is_counted);
  const node only = expression_in(range)->nodes[0];
  const int64_t length = smaller(expression_in(range)->length, most);
  const uintptr_t begin = (uintptr_t)only.stored.data, end = begin + (uintptr_t)(length * only.stored.step);
  view *opened = view_begin(&made->view, VIEW_STORED, type, length, argument);
  opened->data = only.stored.data;
  opened->step = only.stored.step;
  opened->place = (impel_place){IMPEL_PLACE_HOST, 0};
  opened->is_read_only = only.is_read_only;
  made->operand = (operand){opened, NULL, mode, argument, {begin, end}, length, is_counted, NULL};
  link_operand(c, &made->operand);
  return opened;
}

static void require_shape_of(call *c, const view *opened, const view *model) {
  char own[SHAPE_TEXT_BYTES], wanted[SHAPE_TEXT_BYTES];
  if (opened->shape && model->shape && !shapes_match(opened->shape, model->shape))
    REFUSE(c, BOUNDS, "%s has the shape %s, but %s has the shape %s. " MAKE_SHAPES_MATCH,
           argument_text(c, opened->argument), shape_text(opened->shape, own), argument_text(c, model->argument),
           shape_text(model->shape, wanted));
}

void compare_all_shapes(call *c) {
  const view *model = NULL;
  for (const operand *each = c->operands; each; each = each->next) {
    if (!each->range || !each->range->shape || each->argument == OPTION_SEGMENTS) continue;
    if (model) require_shape_of(c, each->range, model);
    model = each->range;
  }
}

GENERAL_CASE static view *compare_lengths(call *c, view *opened, const view *model) {
  require_shape_of(c, opened, model);
  if (opened->length != model->length)
    REFUSE(c, BOUNDS, "%s has %lld elements, but %s has %lld. Slice them to one length.",
           argument_text(c, opened->argument), (long long)opened->length, argument_text(c, model->argument),
           (long long)model->length);
  return opened;
}

static inline view *require_length_of(call *c, view *opened, const view *model) {
  return model && (c->has_shapes || opened->length != model->length) ? compare_lengths(c, opened, model) : opened;
}

view *open_unused(call *c, const impel_range *range, int argument) {
  return open_range(c, range, argument, 0, INT64_MAX).range;
}

view *open_input(call *c, const impel_range *range, int argument) {
  return open_operand(c, range, argument, READS, INT64_MAX, false);
}

view *open_input_like(call *c, const impel_range *range, int argument, const view *model) {
  return require_length_of(c, open_input(c, range, argument), model);
}

view *open_in_place(call *c, const impel_range *range, int argument, const view *model) {
  return require_length_of(c, open_operand(c, range, argument, UPDATES, INT64_MAX, true), model);
}

view *open_room(call *c, const impel_range *range, int argument, int64_t most) {
  return open_operand(c, range, argument, WRITES, most, false);
}

bool check_room(call *c, const view *room, int64_t needed) {
  const bool has_started = c->backend != NULL;
  if (c->is_ordinary && has_started && needed <= room->length) return call_is_ok(c);
  c->counts_are_known |= has_started && call_is_ok(c);
  if (needed > room->length) refuse_short_output(c, room->argument, needed, room->length);
  if (has_started) settle_new_output(c, room, needed);
  for (operand *each = c->operands; each; each = each->next) {
    if (each->argument != room->argument) continue;
    each->written = needed;
    each->is_counted = true;
  }
  return c->work.checks_fully && has_started ? check_outputs_for_collisions(c) : call_is_ok(c);
}

// Without a wait, the count is used as an index into one element more than the room. It faults if it is larger.
bool check_count_fits(call *c, const view *room, view *count) {
  if (!c->is_asynchronous) return check_room(c, room, fetch_scalar(c, count));
  view *lookup = view_permute(c, view_sequence(c, 0, 1, room->length + 1), count);
  lookup->argument = SHORT_OUTPUT + room->argument;
  return RUN(c, copy, .out = view_scratch(c, INDEX_TYPE, 1), .in = lookup);
}

view *open_output(call *c, const impel_range *range, int argument, int64_t length) {
  view *opened = open_operand(c, range, argument, WRITES, length, true);
  if (opened->length < length) check_room(c, opened, length);
  return opened;
}

view *open_sparse_output(call *c, const impel_range *range, int argument, int64_t length) {
  view *opened = open_output(c, range, argument, length);
  for (operand *each = c->operands; each; each = each->next) {
    if (each->range != opened) continue;
    each->mode = UPDATES;
    each->is_counted = false;
  }
  return opened;
}

GENERAL_CASE static view *open_any_result(call *c, const impel_range *range, int argument) {
  view *opened = open_range(c, range, argument, WRITES, 1).range;
  if (opened->length == 0) check_room(c, opened, 1);
  if (opened->kind != VIEW_STORED)
    REFUSE(c, ARGUMENT, "%s gets a single result, so it must be a variable or a stored range.",
           argument_text(c, argument));
  return open_scalar_at(c, opened->data, opened->place, opened->type, argument);
}

view *open_result(call *c, const impel_range *range, int argument) {
  const impel_type *type = type_of_plain_array(range, WRITES);
  if (!type || expression_in(range)->length == 0) return open_any_result(c, range, argument);
  const node *first = expression_in(range)->nodes;
  return open_scalar_at(c, first->stored.data, node_place(first), type, argument);
}
