// C's initialisers may skip about and leave out braces; those of C++ may not. So each is read into a tree first.
#include "translator/guards/provenance.h"
#include "translator/parser/fillings.h"

// The part of an aggregate that is next in turn.
typedef struct cursor {
  struct cursor *outer; // null for the object that the innermost braces belong to
  filling *filling;
  c_type *type;
  size_t index;
} cursor;

typedef struct remembered_value {
  given_value given;
  const token *end;
} remembered_value;

static void parse_braces(parser *p, filling *into, c_type *type);

static bool is_past_end(const cursor *at) {
  if (at->type->shape == SHAPE_RECORD) return at->index >= at->type->member_count;
  return at->type->is_complete && at->index >= at->type->length;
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
  if (type_of_part(at->type, at->index)->size == 0)
    refuse(p, "initialises a flexible array member. Give the array a length.");
  // A union keeps only the member that was set last.
  if (at->type->is_union && whole->count != at->index + 1) *whole = (filling){0};
  if (whole->given)
    refuse(p, "initialises a struct and then a part of it, which compilers read differently. Assign the part after.");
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

// A range of designators reads its value once for each index, and gets the same each time.
static given_value *parse_given_value(parser *p) {
  const char *key = p->repeated_values ? CODE(p, "%p", (const void *)p->at.token) : NULL;
  remembered_value *known = key ? dictionary_get(p->repeated_values, key) : NULL;
  if (known) {
    known->given.is_repeated = true;
    p->at.token = known->end;
    return &known->given;
  }
  dictionary *outer = p->repeated_values;
  p->repeated_values = NULL;
  known = ARENA_NEW(&p->memory, remembered_value);
  known->given.value = value_of(p, parse_assignment(p));
  note_stored(p, &known->given.value);
  known->end = p->at.token;
  p->repeated_values = outer;
  if (key) dictionary_set(&p->memory, outer, key, known);
  return &known->given;
}

static bool is_text(const c_type *type) {
  return type->shape == SHAPE_ARRAY && type->target->shape == SHAPE_INTEGER && type->target->size == 1;
}

static bool starts_whole_string(const parser *p) {
  const token *after = p->at.token;
  while (after->kind == TOKEN_STRING) after++;
  return after > p->at.token && (token_is(after, ",") || token_is(after, "}") || token_is(after, ";"));
}

// The final zero is dropped if only it has no room.
static void parse_text(parser *p, filling *into, c_type *type) {
  const buffer bytes = parse_string_bytes(p);
  *into = (filling){0};
  for (cursor at = {.filling = into, .type = type}; at.index <= bytes.length && !is_past_end(&at); at.index++) {
    given_value *letter = part_at(p, &at)->given = ARENA_NEW(&p->memory, given_value);
    letter->value = integer_constant(p, type->target, (unsigned char)bytes.data[at.index]);
  }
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
  given_value *given = is_string ? NULL : parse_given_value(p);
  while (is_aggregate(type) && (is_string ? !is_text(type) : natural_type(type) != given->value.type)) {
    at = enter_part(p, at);
    part = part_at(p, at);
    type = type_of_part(at->type, at->index);
  }
  if (is_string && is_text(type))
    parse_text(p, part, type);
  else
    *part = (filling){.given = is_string ? parse_given_value(p) : given};
  return at;
}

static cursor *parse_designated(parser *p, cursor *at);

static cursor *parse_after_designator(parser *p, cursor *at) {
  if (starts_designator(p)) return parse_designated(p, enter_part(p, at));
  expect(p, "=");
  return parse_part(p, at);
}

// GNU's `[first ... last]`.
static cursor *parse_range(parser *p, cursor *at, uint64_t last) {
  dictionary *outer = p->repeated_values;
  if (!outer) p->repeated_values = ARENA_NEW(&p->memory, dictionary);
  for (const token *rest = p->at.token; at->index < last; at->index++, p->at.token = rest)
    parse_after_designator(p, at);
  at = parse_after_designator(p, at);
  p->repeated_values = outer;
  return at;
}

// Reads designators and their value, and returns the cursor of the part that was filled last.
static cursor *parse_designated(parser *p, cursor *at) {
  if (take(p, ".")) return parse_after_designator(p, designate_member(p, at));
  if (at->type->shape != SHAPE_ARRAY) refuse_syntax(p);
  expect(p, "[");
  at->index = parse_constant(p, "a designator").integer;
  const uint64_t last = take(p, "...") ? parse_constant(p, "a designator").integer : at->index;
  expect(p, "]");
  return last > at->index ? parse_range(p, at, last) : parse_after_designator(p, at);
}

static void parse_parts(parser *p, cursor *whole) {
  for (cursor *at = whole; !next_is(p, "}"); move_on(at)) {
    while (at->outer && is_past_end(at)) move_on(at = at->outer);
    at = starts_designator(p) ? parse_designated(p, whole) : parse_part(p, at);
    if (!next_is(p, "}")) expect(p, ",");
  }
}

static void parse_filling(parser *p, filling *into, c_type *type) {
  if (next_is(p, "{"))
    parse_braces(p, into, type);
  else if (is_text(type) && starts_whole_string(p))
    parse_text(p, into, type);
  else
    *into = (filling){.given = parse_given_value(p)};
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

const filling *parse_initializer(parser *p, c_type **type) {
  c_type *given = (*type)->shape == SHAPE_ARRAY ? *type : complete(p, *type);
  filling *whole = ARENA_NEW(&p->memory, filling);
  parse_filling(p, whole, given);
  if (!given->is_complete) *type = complete(p, checked_array_type(p, given->target, whole->count));
  return whole;
}
