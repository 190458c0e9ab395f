#include "translator/c_types.h"

#include "core/integers.h"

#define NUMBER(shape_, kind_, is_unsigned_, bytes, code_)                                                    \
  {                                                                                                          \
    .shape = (shape_), .kind = (kind_), .is_unsigned = (is_unsigned_), .is_complete = true, .size = (bytes), \
    .alignment = (bytes), .code = (code_)                                                                    \
  }

// Nothing writes to these. The first are in the order of impel_kind.
static c_type basic_types[] = {
    NUMBER(SHAPE_VOID, IMPEL_KIND_OTHER, false, 1, "void"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_BOOL, true, 1, "bool"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_INT8, false, 1, "signed char"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_UINT8, true, 1, "unsigned char"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_INT16, false, 2, "short"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_UINT16, true, 2, "unsigned short"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_INT32, false, 4, "int"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_UINT32, true, 4, "unsigned"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_INT64, false, 8, "long long"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_UINT64, true, 8, "unsigned long long"),
    NUMBER(SHAPE_FLOAT, IMPEL_KIND_FLOAT, false, 4, "float"),
    NUMBER(SHAPE_FLOAT, IMPEL_KIND_DOUBLE, false, 8, "double"),
    NUMBER(SHAPE_FLOAT, IMPEL_KIND_LONG_DOUBLE, false, sizeof(long double), "impel_long_double"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_INT128, false, 16, "__int128"),
    NUMBER(SHAPE_INTEGER, IMPEL_KIND_UINT128, true, 16, "unsigned __int128"),
    NUMBER(SHAPE_FLOAT, IMPEL_KIND_FLOAT16, false, 2, "impel_half<11>"),
    NUMBER(SHAPE_FLOAT, IMPEL_KIND_BFLOAT16, false, 2, "impel_half<8>"),
};

#define COMPLEX(T, own_kind, kind_, code_)                                                                          \
  {                                                                                                                 \
    .shape = SHAPE_COMPLEX, .kind = (own_kind), .is_complete = true, .size = 2 * sizeof(T), .alignment = sizeof(T), \
    .code = "impel_complex<" code_ ">", .name = #T " complex", .target = &basic_types[kind_],                       \
    .members = (c_member[]) {                                                                                       \
      {.name = "real", .type = &basic_types[kind_]}, {                                                              \
        .name = "imaginary", .type = &basic_types[kind_], .offset = sizeof(T)                                       \
      }                                                                                                             \
    }                                                                                                               \
  }

static c_type complex_types[] = {
    COMPLEX(float, IMPEL_KIND_FLOAT_COMPLEX, IMPEL_KIND_FLOAT, "float"),
    COMPLEX(double, IMPEL_KIND_DOUBLE_COMPLEX, IMPEL_KIND_DOUBLE, "double"),
    COMPLEX(long double, IMPEL_KIND_OTHER, IMPEL_KIND_LONG_DOUBLE, "impel_long_double"),
};

c_type *complex_type(const c_type *part) { return &complex_types[part->kind - IMPEL_KIND_FLOAT]; }
c_type *void_type(void) { return &basic_types[IMPEL_KIND_OTHER]; }
c_type *number_type(impel_kind kind) {
  return kind < IMPEL_KIND_FLOAT_COMPLEX ? &basic_types[kind] : &complex_types[kind - IMPEL_KIND_FLOAT_COMPLEX];
}

c_type *integer_type(size_t size, bool is_unsigned) {
  c_type *type = number_type(IMPEL_KIND_INT8);
  while (type->shape != SHAPE_INTEGER || type->size != size || type->is_unsigned != is_unsigned) type++;
  return type;
}

c_type *pointer_type(arena *memory, c_type *target, bool target_is_const) {
  c_type *type = ARENA_NEW(memory, c_type);
  *type = (c_type){.shape = SHAPE_POINTER,
                   .is_complete = true,
                   .size = sizeof(void *),
                   .alignment = sizeof(void *),
                   .target = target,
                   .target_is_const = target_is_const};
  // GNU C counts bytes with a pointer to void.
  type->code = arena_format(memory, "%s *", target->shape == SHAPE_VOID ? "char" : target->code);
  return type;
}

c_type *array_type(arena *memory, c_type *item, size_t length) {
  c_type *type = ARENA_NEW(memory, c_type);
  *type = (c_type){.shape = SHAPE_ARRAY,
                   .is_complete = length > 0,
                   .size = length * item->size,
                   .alignment = item->alignment,
                   .depth = item->depth + 1,
                   .target = item,
                   .length = length};
  type->code = length > 0 ? arena_format(memory, "impel_array<%s, %zu>", item->code, length)
                          : arena_format(memory, "impel_open_array<%s>", item->code);
  return type;
}

const char *parameter_code(arena *memory, const c_type *type) {
  return is_passed_by_reference(type) ? arena_format(memory, "const %s &", type->code) : type->code;
}

const char *result_code(arena *memory, const c_type *type) {
  return is_copied_by_loop(type) ? arena_format(memory, "impel_result<%s>", type->code) : type->code;
}

c_type *function_type(arena *memory, c_type *result, c_member *parameters, size_t count, bool takes_anything) {
  buffer list = {0};
  for (size_t i = 0; i < count; i++) buffer_add(memory, &list, ", %s", parameter_code(memory, parameters[i].type));
  c_type *type = ARENA_NEW(memory, c_type);
  *type =
      (c_type){.shape = SHAPE_FUNCTION,
               .code = arena_format(memory, "impel_signature<%s%s>", result_code(memory, result), buffer_text(&list)),
               .target = result,
               .members = parameters,
               .member_count = count,
               .takes_anything = takes_anything};
  return type;
}

c_type *promoted_type(c_type *type) {
  if (is_half(type)) return number_type(IMPEL_KIND_FLOAT);
  return type->shape == SHAPE_INTEGER && type->size < sizeof(int) ? int_type() : type;
}

static size_t width_of(const c_type *type) { return type->bits ? (size_t)type->bits : type->size * CHAR_BIT; }

c_type *common_type(c_type *a, c_type *b) {
  a = promoted_type(a);
  b = promoted_type(b);
  if (a->shape != b->shape) return a->shape == SHAPE_FLOAT ? a : b;
  if (width_of(a) != width_of(b)) return width_of(a) > width_of(b) ? a : b;
  return a->is_unsigned ? a : b;
}

static size_t capped(size_t alignment, size_t pack) { return pack > 0 && pack < alignment ? pack : alignment; }

static size_t stricter(size_t alignment, size_t other) { return alignment > other ? alignment : other; }

// What a member asks of its record's alignment. On a bit-field the pragma overrides the attribute, and neither touches
// one of no bits.
static size_t alignment_of(const c_member *member, size_t pack) {
  if (member->is_bit_field && member->bits == 0) return stricter(member->alignment, member->type->alignment);
  const bool is_packed = member->is_packed && !(member->is_bit_field && pack > 0);
  return capped(stricter(member->alignment, is_packed ? 1 : member->type->alignment), pack);
}

// A bit-field starts a new unit of its type only if it would not fit in the current one.
static size_t first_bit_of(const c_member *member, size_t free_bit, size_t pack) {
  if (!member->is_bit_field || member->bits == 0) return round_up(free_bit, alignment_of(member, pack) * CHAR_BIT);
  if (member->alignment) free_bit = round_up(free_bit, capped(member->alignment, pack) * CHAR_BIT);
  const size_t unit = member->type->size * CHAR_BIT;
  const bool fits = member->is_packed || pack > 0 || free_bit % unit + (size_t)member->bits <= unit;
  return fits ? free_bit : round_up(free_bit, unit);
}

size_t alignment_at(const c_type *record, size_t offset) {
  const size_t both = offset | record->alignment;
  return both & -both;
}

void lay_out(c_type *record, size_t pack, bool padding_aligns) {
  size_t end_bit = 0;
  record->alignment = stricter(record->alignment, 1);
  for (size_t i = 0; i < record->member_count; i++) {
    c_member *member = &record->members[i];
    const size_t bit = record->is_union ? 0 : first_bit_of(member, end_bit, pack);
    member->first_bit = (int)(bit % CHAR_BIT);
    member->offset = bit / CHAR_BIT;
    const size_t end = bit + (member->is_bit_field ? (size_t)member->bits : member->type->size * CHAR_BIT);
    if (end > end_bit) end_bit = end;
    if (member->name || !member->is_bit_field || padding_aligns)
      record->alignment = stricter(record->alignment, alignment_of(member, pack));
    if (member->type->depth >= record->depth) record->depth = member->type->depth + 1;
  }
  record->size = round_up(end_bit, record->alignment * CHAR_BIT) / CHAR_BIT;
  record->is_complete = true;
}

const c_member *member_holding(const c_type *record, const char *name) {
  for (size_t i = 0; i < record->member_count; i++) {
    const c_member *member = &record->members[i];
    if (member->name ? strcmp(member->name, name) == 0 : member_holding(member->type, name) != NULL) return member;
  }
  return NULL;
}
