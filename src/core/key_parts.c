#include "core/key_parts.h"

uint64_t infinity_bits(const impel_type *number) {
  if (!type_is_float(number) || number->size > sizeof(uint64_t)) return number->kind == IMPEL_KIND_BOOL;
  const int fraction_bits = number->number.digits - 1;
  return UINT64_MAX >> (65 - number->size * CHAR_BIT) >> fraction_bits << fraction_bits;
}

static void visit_items(const impel_type *type, size_t offset, size_t count, part_visitor *visit, void *context) {
  if (type_is_integer(type) && type->size > sizeof(uint64_t))
    visit_items(type_of_kind(IMPEL_KIND_UINT64), offset, 2 * count, visit, context);
  else if (type_is_number(type))
    visit((impel_key_part){infinity_bits(type), (uint32_t)offset, (uint32_t)count, (uint32_t)type->size}, context);
  for (size_t item = 0; type->class == TYPE_STRUCT && item < count; item++)
    for (const field *each = type->fields; each < type->fields + type->field_count; each++)
      visit_items(each->type, offset + item * type->size + each->offset, each->count, visit, context);
}

void visit_key_parts(const impel_type *type, part_visitor *visit, void *context) {
  visit_items(type, 0, 1, visit, context);
}

size_t hashed_bytes(const impel_type *type) {
  if (!type->has_order) return 0;
  if (type_is_number(type)) return type->kind == IMPEL_KIND_LONG_DOUBLE ? 0 : type->size;
  size_t bytes = 0;
  for (const field *each = type->fields; each < type->fields + type->field_count; each++) {
    const size_t item_bytes = hashed_bytes(each->type);
    if (item_bytes == 0) return 0;
    bytes += each->count * item_bytes;
  }
  return bytes;
}
