// C's initialisers may skip about and leave out braces; those of C++ may not. So each is read into a tree first.
#include "translator/parser/operators.h"

// What an object gets: a value, or parts, or with neither, zeroes.
typedef struct filling {
  const char *value;
  struct filling *parts;
  size_t count, capacity;
} filling;

// The part of an aggregate that is next in turn.
typedef struct cursor {
  struct cursor *outer; // null for the object that the innermost braces belong to
  filling *filling;
  c_type *type;
  size_t index;
} cursor;

static void parse_braces(parser *p, filling *into, c_type *type);

static bool is_padding(const c_member *member) { return member->is_bit_field && !member->name; }

static bool is_past_end(const cursor *at) {
  if (at->type->shape == SHAPE_RECORD) return at->index >= at->type->member_count;
  return at->type->is_complete && at->index >= at->type->length;
}

static c_type *type_of_part(const c_type *aggregate, size_t index) {
  return aggregate->shape == SHAPE_ARRAY ? aggregate->target : aggregate->members[index].type;
}

static void move_to(cursor *at, size_t index) {
  at->index = index;
  while (at->type->shape == SHAPE_RECORD && !is_past_end(at) && is_padding(&at->type->members[at->index])) at->index++;
}

static void move_on(cursor *at) { move_to(at, at->type->is_union ? at->type->member_count : at->index + 1); }

static filling *part_at(parser *p, const cursor *at) {
  filling *whole = at->filling;
  if (is_past_end(at)) refuse(p, "has an initialiser with more values than its object has room for. Remove them.");
  check_object(p, at->index, 0);
  // A union keeps only the member that was set last.
  if (whole->value || (at->type->is_union && whole->count != at->index + 1)) *whole = (filling){0};
  whole->parts = arena_reserve(&p->memory, whole->parts, &whole->capacity, at->index + 1, sizeof *whole->parts);
  if (at->index >= whole->count) whole->count = at->index + 1;
  return &whole->parts[at->index];
}

static cursor *start_of(parser *p, cursor *outer, filling *into, c_type *type) {
  if (!is_aggregate(type)) refuse_syntax(p);
  cursor *inner = ARENA_NEW(&p->memory, cursor);
  *inner = (cursor){.outer = outer, .filling = into, .type = type->shape == SHAPE_RECORD ? with_fields(p, type) : type};
  move_to(inner, 0);
  return inner;
}

static cursor *enter_part(parser *p, cursor *at) {
  filling *part = part_at(p, at);
  return start_of(p, at, part, type_of_part(at->type, at->index));
}

static cursor *designate_member(parser *p, cursor *at) {
  const char *name = expect_name(p);
  for (;; at = enter_part(p, at)) {
    const c_member *member = find_member(p, at->type, name);
    at->index = (size_t)(member - at->type->members);
    if (member->name) return at;
  }
}

static bool starts_designator(const parser *p) { return next_is(p, ".") || next_is(p, "["); }

// Sets `*repeats` for GNU's `[first ... last]`.
static cursor *parse_designators(parser *p, cursor *at, uint64_t *repeats) {
  for (;; at = enter_part(p, at)) {
    if (take(p, ".")) {
      at = designate_member(p, at);
    } else {
      if (at->type->shape != SHAPE_ARRAY) refuse_syntax(p);
      expect(p, "[");
      at->index = parse_constant(p, "a designator").integer;
      if (take(p, "...")) *repeats = parse_constant(p, "a designator").integer - at->index;
      expect(p, "]");
    }
    if (!starts_designator(p) || *repeats > 0) break;
  }
  expect(p, "=");
  return at;
}

static bool is_text(const c_type *type) {
  return type->shape == SHAPE_ARRAY && type->target->shape == SHAPE_INTEGER && type->target->size == 1;
}

static bool starts_whole_string(const parser *p) {
  const token *after = p->at.token;
  while (after->kind == TOKEN_STRING) after++;
  return after > p->at.token && !token_is(after, "[");
}

// The final zero is dropped if only it has no room.
static void parse_text(parser *p, filling *into, c_type *type) {
  const buffer bytes = parse_string_bytes(p);
  *into = (filling){0};
  for (cursor at = {.filling = into, .type = type}; at.index <= bytes.length && !is_past_end(&at); at.index++)
    part_at(p, &at)->value = integer_constant(p, type->target, (unsigned char)bytes.data[at.index]).code;
}

// Reads one value. Where braces were left out it goes to the first part that can take it, whose cursor is returned.
static cursor *parse_part(parser *p, cursor *at) {
  filling *part = part_at(p, at);
  c_type *type = type_of_part(at->type, at->index);
  if (next_is(p, "{")) {
    parse_braces(p, part, type);
    return at;
  }
  const bool is_string = starts_whole_string(p);
  const expression value = is_string ? (expression){0} : parse_assignment(p);
  while (is_aggregate(type) && (is_string ? !is_text(type) : type != value.type)) {
    at = enter_part(p, at);
    part = part_at(p, at);
    type = type_of_part(at->type, at->index);
  }
  if (is_string && is_text(type))
    parse_text(p, part, type);
  else
    *part = (filling){.value = converted(p, is_string ? parse_assignment(p) : value, type).code};
  return at;
}

static void parse_parts(parser *p, cursor *whole) {
  for (cursor *at = whole; !next_is(p, "}"); move_on(at)) {
    uint64_t repeats = 0;
    if (starts_designator(p)) at = parse_designators(p, whole, &repeats);
    while (at->outer && is_past_end(at)) move_on(at = at->outer);
    for (const token *value = p->at.token; repeats > 0; repeats--, at->index++, p->at.token = value) parse_part(p, at);
    at = parse_part(p, at);
    if (!next_is(p, "}")) expect(p, ",");
  }
}

static void parse_filling(parser *p, filling *into, c_type *type) {
  if (next_is(p, "{"))
    parse_braces(p, into, type);
  else if (is_text(type) && starts_whole_string(p))
    parse_text(p, into, type);
  else
    *into = (filling){.value = converted(p, parse_assignment(p), type).code};
}

static bool starts_zeroes(const parser *p) { return next_is(p, "0") && token_is(p->at.token + 1, "}"); }

static void parse_braces(parser *p, filling *into, c_type *type) {
  descend(p);
  expect(p, "{");
  *into = (filling){0};
  if (type->is_complete && starts_zeroes(p)) {
    advance(p); // this suits even a type whose fields are unknown
  } else if (is_aggregate(type) && !(is_text(type) && starts_whole_string(p))) {
    parse_parts(p, start_of(p, NULL, into, type));
  } else if (!next_is(p, "}")) {
    parse_filling(p, into, type);
    take(p, ",");
  }
  expect(p, "}");
  ascend(p);
}

static void write_filling(parser *p, buffer *to, const filling *from, const c_type *type) {
  buffer_add(&p->memory, to, "%s", from->value ? from->value : "{");
  if (from->value) return;
  for (size_t i = type->is_union && from->count > 0 ? from->count - 1 : 0; i < from->count; i++) {
    if (type->shape == SHAPE_RECORD && is_padding(&type->members[i])) continue;
    if (type->is_union) buffer_add(&p->memory, to, ".%s = ", member_code(p, type, &type->members[i]));
    write_filling(p, to, &from->parts[i], type_of_part(type, i));
    if (i + 1 < from->count) buffer_add(&p->memory, to, ", ");
  }
  buffer_add(&p->memory, to, "}");
}

const char *parse_initializer(parser *p, c_type **type) {
  c_type *given = (*type)->shape == SHAPE_ARRAY ? *type : complete(p, *type);
  filling whole = {0};
  parse_filling(p, &whole, given);
  if (!given->is_complete) *type = complete(p, checked_array_type(p, given->target, whole.count));
  buffer code = {0};
  write_filling(p, &code, &whole, *type);
  return code.data;
}
