#include "call/arguments.h"

#include "call/collisions.h"
#include "call/unwritten.h"
#include "call/waits.h"
#include "core/range.h"

// Reads an expression's nodes and captures from left to right.
typedef struct reader {
  call *c;
  int argument;
  const node *next;
  const char *captures;
} reader;

static const void *take_captures(reader *from, size_t bytes) {
  const char *taken = from->captures;
  from->captures += padded_capture(bytes);
  return taken;
}

static view *read_stored(reader *from, const node *leaf, int64_t length, access mode) {
  call *c = from->c;
  char end[160];
  if (leaf->stored.owner && !allocation_is_live(leaf->stored.owner))
    REFUSE(c, FREED, "%s uses an array that was %s. A view ends with its array; make it again after a resize.",
           argument_text(c, from->argument), allocation_end(leaf->stored.owner, end, sizeof end));
  else if (leaf->stored.owner)
    note_array_access(c, leaf->stored.owner, mode, from->argument);
  view *made = view_new(c, VIEW_STORED, type_at(leaf->type), length, from->argument);
  made->data = leaf->stored.data;
  made->step = length > 1 ? leaf->stored.step : (int64_t)made->type->size;
  made->place = node_place(leaf);
  made->is_read_only = leaf->is_read_only;
  return made;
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

static view *read_node(reader *from, int64_t length, access mode) {
  call *c = from->c;
  const node *root = from->next++;
  if (root->kind == VIEW_STORED) return read_stored(from, root, length, mode);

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

// Opens at most the first `most` elements. `mode` is 0 if none is touched.
static view *open_range(call *c, const impel_range *range, int argument, access mode, int64_t most) {
  const impel_range *failed = range_error(range);
  if (failed && range_is_taken(range)) {
    const int64_t length = open_taken_length(c, range, argument);
    if (length < most) most = length;
  } else if (failed && call_is_ok(c)) {
    fail(&c->why, failed->status, "%s %s", argument_text(c, argument), expression_in(failed)->complaint);
  }
  if (!call_is_ok(c)) return view_nothing(c);
  const expression *whole = expression_in(range);
  return read_node(&(reader){c, argument, whole->nodes, whole->captures}, whole->length < most ? whole->length : most,
                   mode);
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
  for (int i = 0; i < range->child_count; i++)
    check_access(c, range->children[i], kind == VIEW_PERMUTE && i == 1 ? READS : mode, argument);
}

static view *open_operand(call *c, const impel_range *range, int argument, access mode, int64_t most, bool is_counted) {
  view *opened = open_range(c, range, argument, mode, most);
  check_access(c, opened, mode, argument);
  add_operand(
      c, (operand){
             .range = opened, .mode = mode, .argument = argument, .written = opened->length, .is_counted = is_counted});
  return opened;
}

static view *require_length_of(call *c, view *opened, const view *model) {
  if (model && opened->length != model->length)
    REFUSE(c, BOUNDS, "%s has %lld elements, but %s has %lld. Slice them to one length.",
           argument_text(c, opened->argument), (long long)opened->length, argument_text(c, model->argument),
           (long long)model->length);
  return opened;
}

view *open_unused(call *c, const impel_range *range, int argument) {
  return open_range(c, range, argument, 0, INT64_MAX);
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

bool refuse_short_output(call *c, int argument, int64_t needed, int64_t room) {
  return REFUSE(c, BOUNDS, "the output %s has too few elements: needs %lld, has %lld. Make it longer.",
                argument_text(c, argument), (long long)needed, (long long)room);
}

bool check_room(call *c, const view *room, int64_t needed) {
  if (c->turn && check_room_later(c, room)) return call_is_ok(c);
  if (needed > room->length) refuse_short_output(c, room->argument, needed, room->length);
  for (operand *each = c->operands; each; each = each->next) {
    if (each->argument != room->argument) continue;
    each->written = needed;
    each->is_counted = true;
  }
  return c->work.checks_fully && c->backend ? check_outputs_for_collisions(c) : call_is_ok(c);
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

view *open_result(call *c, const impel_range *range, int argument) {
  view *opened = open_range(c, range, argument, WRITES, 1);
  check_access(c, opened, WRITES, argument);
  if (opened->length == 0) check_room(c, opened, 1);
  if (opened->kind != VIEW_STORED)
    REFUSE(c, ARGUMENT, "%s gets a single result, so it must be a variable or a stored range.",
           argument_text(c, argument));
  if ((c->turn || queues_are_busy()) && call_is_ok(c))
    reach_number(c, opened->data, opened->type->size, WRITES, argument);
  return opened;
}
