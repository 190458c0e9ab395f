// The first field takes the highest bits. Each sign bit is flipped, which puts negative numbers first.
#include "algorithms/sort/packed_keys.h"

IMPEL_MAP_WITH(uint64_t, with_field, (uint64_t mask, flips; int bits;), (uint64_t number, uint64_t part),
               { return (number << env.bits | (part & env.mask)) ^ env.flips; });
IMPEL_MAP_WITH(uint64_t, field_of, (uint64_t mask, flips; int shift;), (uint64_t number),
               { return (number >> env.shift & env.mask) ^ env.flips; });

static int bits_in(const field *part) { return (int)part->type->size * CHAR_BIT; }
static uint64_t mask_of(const field *part) { return (UINT64_C(1) << bits_in(part)) - 1; }
static uint64_t sign_of(const field *part) { return (uint64_t)type_is_signed(part->type) << (bits_in(part) - 1); }

bool type_packs(const impel_type *type) {
  if (type->class != TYPE_STRUCT || type->field_count < 2) return false;
  for (int k = 0; k < type->field_count; k++)
    if (type->fields[k].is_array || !type_is_integer(type->fields[k].type)) return false;
  return type->size == sizeof(uint32_t) || type->size == sizeof(uint64_t);
}

view *packed(call *c, view *structs) {
  const impel_type *type = structs->type;
  view *numbers =
      view_limited_as(view_constant(c, type_of_kind(IMPEL_KIND_UINT64), &(uint64_t){0}, structs->length), structs);
  for (const field *part = type->fields; part < type->fields + type->field_count; part++) {
    const function *append = LIBRARY_FUNCTION_WITH(c, with_field, mask_of(part), sign_of(part), bits_in(part));
    numbers = VIEW_OF(c, append, numbers, view_field(c, structs, part->type, (int64_t)part->offset));
  }
  return type->size == sizeof(uint32_t) ? view_as(c, numbers, type_of_kind(IMPEL_KIND_UINT32), "") : numbers;
}

view *unpacked(call *c, view *numbers, const impel_type *type) {
  view *structs = view_limited_as(view_new(c, VIEW_ZIP, type, numbers->length, numbers->argument), numbers);
  for (int k = type->field_count - 1, shift = 0; k >= 0 && call_is_ok(c); shift += bits_in(&type->fields[k--])) {
    const field *part = &type->fields[k];
    view *bits = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, field_of, mask_of(part), sign_of(part), shift), numbers);
    structs->children[k] = view_as(c, bits, part->type, "");
  }
  if (!call_is_ok(c)) return view_nothing(c);
  structs->child_count = type->field_count;
  return structs;
}
