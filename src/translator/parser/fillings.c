// Writes an initialiser as C++: as a list in braces, or for a variable that is large or holds a union, as statements
// that zero it and then assign its parts. NVRTC takes seconds over a long list, and C++ leaves the bytes behind a
// union's member as they are.
#include "translator/parser/fillings.h"

// With more constants than this, a variable starts as a copy of a table.
enum { MAX_ASSIGNED_CONSTANTS = 32 };

static size_t first_part(const filling *from, const c_type *type) {
  return type->is_union && from->count > 0 ? from->count - 1 : 0;
}

static bool is_left_out(const c_type *type, size_t index) {
  return type->shape == SHAPE_RECORD && (is_padding(&type->members[index]) || type->members[index].type->size == 0);
}

static bool is_wrapped(const c_type *type) { return !is_aggregate(type) && is_under_aligned(type); }

// The first use of a repeated value keeps it in a variable for the others.
static const char *value_code(parser *p, given_value *given, c_type *type) {
  check_device_has(p, type);
  expression value = given->value;
  if (given->is_repeated && !value.is_constant && p->at.function) {
    given->is_repeated = false;
    given->value = stored(p, value, &value.code);
  }
  return converted(p, value, type).code;
}

// NVRTC cannot initialise a bit-field of a union, so the union gets its bytes.
static void write_bits(parser *p, buffer *to, const given_value *given, const c_member *member) {
  const expression value = given ? converted(p, given->value, member->type) : (expression){0};
  uint64_t bits = value.is_constant ? value.integer : 0;
  if (member->bits > (int)sizeof bits * CHAR_BIT) refuse(p, "initialises a union's bit-field of more than 64 bits.");
  bits &= UINT64_MAX >> ((int)sizeof bits * CHAR_BIT - member->bits);
  for (buffer_add(&p->memory, to, "{"); bits != 0; bits >>= CHAR_BIT) buffer_add(&p->memory, to, "%d, ", (uint8_t)bits);
  buffer_add(&p->memory, to, "}");
}

static void write_list(parser *p, buffer *to, const filling *from, c_type *type, bool only_constants) {
  if (from->given && (from->given->value.is_constant || !only_constants)) {
    const char *value = value_code(p, from->given, type);
    if (is_wrapped(type)) value = CODE(p, "{.%s = %s}", member_code(p, type, type->members), value);
    buffer_add(&p->memory, to, "%s", value);
    return;
  }
  buffer_add(&p->memory, to, "{");
  for (size_t i = first_part(from, type); i < from->count; i++) {
    if (is_left_out(type, i)) continue;
    const c_member *alternative = type->is_union ? &type->members[i] : NULL;
    if (alternative && alternative->is_bit_field) {
      write_bits(p, to, from->parts[i].given, alternative);
      continue;
    }
    if (alternative) buffer_add(&p->memory, to, ".%s = ", member_code(p, type, alternative));
    write_list(p, to, &from->parts[i], type_of_part(type, i), only_constants);
    if (i + 1 < from->count) buffer_add(&p->memory, to, ", ");
  }
  buffer_add(&p->memory, to, "}");
}

const expression *filling_value(parser *p, const filling *from, c_type *type) {
  if (!from->given || !from->given->value.is_constant || !is_number(type)) return NULL;
  expression *value = ARENA_NEW(&p->memory, expression);
  *value = converted(p, from->given->value, type);
  return value;
}

const char *filling_code(parser *p, const filling *from, c_type *type) {
  buffer code = {0};
  write_list(p, &code, from, type, false);
  return code.data;
}

static bool are_equal(const filling *a, const filling *b) {
  if (a->given != b->given || a->count != b->count) return false;
  for (size_t i = 0; i < a->count; i++)
    if (!are_equal(&a->parts[i], &b->parts[i])) return false;
  return true;
}

// Where the run of an array's items ends that all get the same as this one.
static size_t end_of_run(const filling *from, const c_type *type, size_t first) {
  size_t end = first + 1;
  while (type->shape == SHAPE_ARRAY && end < from->count && are_equal(&from->parts[first], &from->parts[end])) end++;
  return end;
}

static size_t count_constants(const filling *from, const c_type *type) {
  size_t count = from->given && from->given->value.is_constant;
  for (size_t i = first_part(from, type); i < from->count; i = end_of_run(from, type, i))
    count += count_constants(&from->parts[i], type_of_part(type, i));
  return count;
}

typedef struct assignments {
  buffer code;
  bool has_table; // which holds the constants
} assignments;

static void write_assignments(parser *p, assignments *to, const filling *from, c_type *type, const char *object) {
  if (from->given && !(to->has_table && from->given->value.is_constant))
    buffer_add(&p->memory, &to->code, "%s%s%s = %s; ", object, is_wrapped(type) ? "." : "",
               is_wrapped(type) ? member_code(p, type, type->members) : "", value_code(p, from->given, type));
  for (size_t i = first_part(from, type), end; i < from->count; i = end) {
    end = end_of_run(from, type, i);
    const char *part = type->shape == SHAPE_ARRAY ? CODE(p, "%s[%zu]", object, i)
                                                  : CODE(p, "%s.%s", object, member_code(p, type, &type->members[i]));
    const size_t length_before = to->code.length;
    write_assignments(p, to, &from->parts[i], type_of_part(type, i), part);
    if (end > i + 1 && to->code.length > length_before)
      buffer_add(&p->memory, &to->code, "impel_repeat<%zu>(&%s); ", end - i, part);
  }
}

static bool holds_union(const c_type *type) {
  if (type->shape == SHAPE_ARRAY) return holds_union(type->target);
  for (size_t i = 0; type->shape == SHAPE_RECORD && i < type->member_count && !type->is_union; i++)
    if (holds_union(type->members[i].type)) return true;
  return type->is_union;
}

static const char *constant_table(parser *p, const filling *from, c_type *type) {
  const char *name = unique_name(p, "table");
  buffer list = {0};
  write_list(p, &list, from, type, true);
  buffer_add(&p->memory, &p->constants, "__device__ const %s %s = %s;\n", type->code, name, list.data);
  return name;
}

const char *filling_assignment(parser *p, const filling *from, c_type *type, const char *variable) {
  const bool is_boxed = type->shape == SHAPE_ARRAY;
  if (from->given || (!is_copied_by_loop(type) && !holds_union(type))) {
    buffer list = {0};
    write_list(p, &list, from, type, false);
    // An assignment would build a second copy first, and a thread's memory is scarce.
    if (!from->given && is_passed_by_reference(type))
      return CODE(p, is_boxed ? "new (&%s) decltype(%s){%s}" : "new (&%s) decltype(%s)%s", variable, variable,
                  list.data);
    return CODE(p, is_boxed ? "%s = {%s}" : "%s = %s", variable, list.data);
  }
  const char *object = is_boxed ? CODE(p, "%s.value", variable) : variable;
  assignments steps = {.has_table = count_constants(from, type) > MAX_ASSIGNED_CONSTANTS};
  if (steps.has_table)
    buffer_add(&p->memory, &steps.code, "impel_copy_object(%s, %s); ", object, constant_table(p, from, type));
  else
    buffer_add(&p->memory, &steps.code, "impel_zero_object(%s); ", object);
  write_assignments(p, &steps, from, type, object);
  return CODE(p, "[&] { %s}()", steps.code.data);
}
