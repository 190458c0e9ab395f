// Lazy ranges: each puts one node in front of the nodes of its inputs.
#include "range/shapes.h"
#include "translator/units.h"

#include <impel/lazy.h>

#include <string.h>

static uint16_t type_index(const impel_type *type) { return (uint16_t)type->index; }
static const impel_type *root_type(const impel_range *range) { return type_at(expression_in(range)->nodes[0].type); }
static int64_t length_of(const impel_range *range) { return expression_in(range)->length; }

static const impel_range *first_error(const impel_range *ranges, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (range_error(&ranges[i])) return range_error(&ranges[i]);
  return NULL;
}

static impel_range combine(node root, const void *captures, size_t capture_bytes, const impel_range *children,
                           size_t child_count, int64_t length) {
  size_t nodes = 1, bytes = padded_capture(capture_bytes);
  for (size_t i = 0; i < child_count; i++) {
    nodes += children[i].node_count;
    bytes += expression_in(&children[i])->capture_bytes;
  }
  impel_range refusal;
  if (size_error(&refusal, nodes, bytes)) return refusal;

  root.child_count = (uint8_t)child_count;
  impel_range range = range_of_node(root, length);
  expression *whole = editable(&range);
  char *all_captures = (char *)(whole->nodes + nodes);
  if (capture_bytes > 0) memcpy(all_captures, captures, capture_bytes);
  whole->capture_bytes = (uint32_t)padded_capture(capture_bytes);
  for (size_t i = 0; i < child_count; i++) {
    const expression *child = expression_in(&children[i]);
    memcpy(whole->nodes + whole->node_count, child->nodes, child->node_count * sizeof(node));
    memcpy(all_captures + whole->capture_bytes, captures_of(child), child->capture_bytes);
    whole->node_count += child->node_count;
    whole->capture_bytes += child->capture_bytes;
  }
  return range;
}

// Puts `root` over ranges that must have one length, and one shape if they have any.
static impel_range side_by_side(node root, const void *captures, size_t capture_bytes, const impel_range *ranges,
                                size_t count) {
  for (size_t i = 1; i < count; i++)
    if (length_of(&ranges[i]) != length_of(ranges))
      return range_failed(IMPEL_ERROR_BOUNDS,
                          "joins ranges of different lengths: the first has %zu elements, and number %zu has %zu. "
                          "Slice them to one length.",
                          (size_t)length_of(ranges), i + 1, (size_t)length_of(&ranges[i]));
  for (size_t i = 0; i < count; i++)
    if (expression_in(&ranges[i])->axis_count > 0)
      return range_shaped_as_all(combine(root, captures, capture_bytes, ranges, count, length_of(ranges)), ranges,
                                 count);
  return combine(root, captures, capture_bytes, ranges, count, length_of(ranges));
}

impel_range range_over(node root, const void *captures, size_t capture_bytes, const impel_range *child) {
  return combine(root, captures, capture_bytes, child, 1, length_of(child));
}

static impel_range leaf(node only, const impel_type *type, const void *bytes, size_t length) {
  const char *complaint = shape_complaint(type, length);
  if (complaint) return range_failed(IMPEL_ERROR_LIMIT, "%s", complaint);
  only.type = type_index(type);
  return combine(only, bytes, bytes ? type->size : 0, NULL, 0, (int64_t)length);
}

impel_range(impel_sequence)(int64_t first, int64_t step, size_t length) {
  return leaf((node){.kind = VIEW_SEQUENCE, .sequence = {first, step}}, type_of_kind(IMPEL_KIND_INT64), NULL, length);
}

impel_range impel_iota(size_t length) { return impel_sequence(0, 1, length); }

IMPEL_MAP_WITH(double, steps_from, (double first, step;), (int64_t i), { return env.first + (double)i * env.step; });

impel_range impel_sequence_of_doubles(double first, double step, size_t length) {
  return impel_map(impel_bind(steps_from, first, step), impel_iota(length));
}

impel_range(impel_constant)(const impel_value *value, size_t length) {
  return leaf((node){.kind = VIEW_CONSTANT}, value->type, value->large ? value->large : value->bytes, length);
}

impel_range impel_discard_typed(const impel_type *type, size_t length) {
  return leaf((node){.kind = VIEW_DISCARD}, type, NULL, length);
}

// The types of its inputs are checked by the call that opens the range.
static impel_range apply(view_kind kind, const impel_function *given, const impel_range *inputs, size_t count) {
  if (count == 0) return range_failed(IMPEL_ERROR_ARGUMENT, "maps no range. Give the function its inputs.");
  if (first_error(inputs, count)) return *first_error(inputs, count);
  node root = {.kind = (uint8_t)kind, .function = {given->declaration, given->builtin}};
  if (!given->declaration) {
    if (!given->builtin || kind != VIEW_MAP || count != 2)
      return range_failed(IMPEL_ERROR_ARGUMENT, "needs one of your functions, or a built-in operator with two inputs.");
    root.type = type_index(builtin_operand_type(given->builtin, root_type(inputs), root_type(inputs + 1)));
    return side_by_side(root, NULL, 0, inputs, count);
  }

  failure why;
  why.status = IMPEL_OK;
  const user_function *user = user_function_of(given->declaration, &why);
  const char *name = given->declaration->name;
  if (!user) return range_failed(why.status, "cannot use its function: %s", why.message);
  if (!user->result)
    return range_failed(IMPEL_ERROR_ARGUMENT, "maps `%s`, which returns nothing. Run an effect with impel_for_each.",
                        name);
  if (user->captures && !given->is_bound)
    return range_failed(IMPEL_ERROR_ARGUMENT, "uses `%s` without values for its captures. Write impel_bind(%s, ...).",
                        name, name);
  if ((size_t)user->arity != count)
    return range_failed(IMPEL_ERROR_ARGUMENT, "gives %zu inputs to `%s`, which takes %d.", count, name, user->arity);
  root.type = type_index(kind == VIEW_MAP ? user->result : user->parameters[0]);
  return side_by_side(root, given->captures, user->captures ? user->captures->size : 0, inputs, count);
}

impel_range(impel_map)(const impel_function *given, const impel_range *inputs, size_t input_count) {
  return apply(VIEW_MAP, given, inputs, input_count);
}

impel_range impel_mapped_output(impel_function given, impel_range target) {
  return apply(VIEW_MAPPED_OUTPUT, &given, &target, 1);
}

static impel_range lacks_fields(const impel_type *type) {
  return range_failed(IMPEL_ERROR_TYPE,
                      "needs the fields of %s, which Impel does not know. Declare a struct with IMPEL_STRUCT or "
                      "IMPEL_ADOPT, without unions or bit-fields.",
                      impel_type_name(type));
}

impel_range impel_zip_typed(const impel_type *type, const impel_range *columns, size_t column_count) {
  if (first_error(columns, column_count)) return *first_error(columns, column_count);
  if (!type || type->class != TYPE_STRUCT) return lacks_fields(type);
  if ((size_t)type->field_count != column_count)
    return range_failed(IMPEL_ERROR_TYPE, "zips %zu columns into %s, which has %d fields. Give one column for each.",
                        column_count, type->name, type->field_count);
  for (size_t i = 0; i < column_count; i++) {
    const field *part = &type->fields[i];
    if (part->is_array)
      return range_failed(IMPEL_ERROR_TYPE, "zips into `%s` of %s, which is an array. Wrap the array in a struct.",
                          part->name, type->name);
    if (!type_converts(root_type(&columns[i]), part->type))
      return range_failed(IMPEL_ERROR_TYPE, "zips a column of %s into `%s` of %s, which is %s.",
                          root_type(&columns[i])->name, part->name, type->name, part->type->name);
  }
  return side_by_side((node){.kind = VIEW_ZIP, .type = type_index(type)}, NULL, 0, columns, column_count);
}

static const field *find_field(const impel_type *type, const char *name) {
  for (int i = 0; i < type->field_count; i++)
    if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
  return NULL;
}

impel_range impel_field_named(impel_range range, const char *name) {
  if (range_error(&range)) return *range_error(&range);
  const impel_type *type = root_type(&range);
  if (type->class != TYPE_STRUCT && !type_is_complex(type)) return lacks_fields(type);
  const field *part = find_field(type, name);
  if (!part)
    return range_failed(IMPEL_ERROR_TYPE, "asks for the field `%s`, which %s does not have.", name, type->name);
  if (part->is_array)
    return range_failed(IMPEL_ERROR_TYPE, "asks for `%s` of %s, which is an array. Read its items with a map.", name,
                        type->name);
  node *stored = editable(&range)->nodes;
  if (stored->kind == VIEW_STORED) {
    if (stored->stored.data) stored->stored.data += part->offset;
    stored->type = type_index(part->type);
    stored->is_whole_array = false;
    return range;
  }
  const node root = {.kind = VIEW_FIELD, .type = type_index(part->type), .field_offset = (int64_t)part->offset};
  return side_by_side(root, NULL, 0, &range, 1);
}

impel_range impel_cast_typed(const impel_type *type, impel_range range) {
  if (range_error(&range)) return *range_error(&range);
  if (type == root_type(&range)) return range;
  if (!type || !type_is_number(type) || !type_is_number(root_type(&range)))
    return range_failed(IMPEL_ERROR_TYPE, "casts %s to %s, but only numbers can be cast. Use a map.",
                        root_type(&range)->name, impel_type_name(type));
  return side_by_side((node){.kind = VIEW_CONVERT, .type = type_index(type)}, NULL, 0, &range, 1);
}

impel_range impel_permute(impel_range source, impel_range indices) {
  const impel_range both[] = {source, indices};
  if (first_error(both, 2)) return *first_error(both, 2);
  if (!type_is_integer(root_type(&indices)))
    return range_failed(IMPEL_ERROR_TYPE, "has indices of type %s, and they must be integers. The source comes first.",
                        root_type(&indices)->name);
  const node root = {.kind = VIEW_PERMUTE, .type = type_index(root_type(&source)), .source_length = length_of(&source)};
  return range_shaped_as_all(combine(root, NULL, 0, both, 2, length_of(&indices)), &indices, 1);
}

impel_range impel_reversed(impel_range range) {
  if (range_error(&range)) return *range_error(&range);
  range_select(&range, length_of(&range) - 1, -1, length_of(&range));
  return range;
}

impel_range impel_stride(impel_range range, size_t step) {
  if (range_error(&range)) return *range_error(&range);
  if (step == 0 || step > INT64_MAX)
    return range_failed(IMPEL_ERROR_ARGUMENT, "has a step of %zd. It must be 1 or more; impel_reversed goes backwards.",
                        (ssize_t)step);
  if (step > MAX_LENGTH) step = MAX_LENGTH; // either takes the first element alone
  range_select(&range, 0, (int64_t)step, (length_of(&range) + (int64_t)step - 1) / (int64_t)step);
  return range;
}

// The captures that are not in use stay as they are: clearing them would show in a short call.
impel_function impel_bind_captures(impel_declaration *declaration, const void *captures) {
  impel_function bound;
  bound.declaration = declaration;
  bound.builtin = IMPEL_BUILTIN_NONE;
  bound.is_bound = true;
  memcpy(bound.captures, captures, declaration->captures.size);
  return bound;
}
