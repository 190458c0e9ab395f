#include "core/unrounded.h"

#include <stdlib.h>
#include <string.h>

const impel_type *type_unrounded(const impel_type *type) {
  if (type_takes_exact_sums(type)) return unrounded_type();
  if (type->field_count == 0) return type;
  field *fields = malloc((size_t)type->field_count * sizeof *fields);
  if (!fields) return NULL;
  const size_t alignment = _Alignof(max_align_t);
  impel_type model = {.class = TYPE_STRUCT, .name = type->name, .alignment = alignment, .fields = fields};
  for (; model.field_count < type->field_count; model.field_count++) {
    field *each = &fields[model.field_count];
    *each = type->fields[model.field_count];
    each->type = type_unrounded(each->type);
    if (!each->type) break;
    each->offset = model.size;
    model.size += (each->count * each->type->size + alignment - 1) / alignment * alignment;
  }
  const impel_type *made = model.field_count == type->field_count ? type_intern(&model) : NULL;
  free(fields);
  return made;
}

void exact_finish(void *result, const impel_type *type, exact_sum *sum, const void *init) {
  if (init) {
    uint64_t bits;
    memcpy(&bits, init, sizeof bits);
    exact_add(sum, term_of_bits(bits, format_of_size(sizeof bits)));
  }
  if (type == unrounded_type()) {
    memcpy(result, sum, sizeof *sum);
    *sum = (exact_sum){0};
    return;
  }
  const uint64_t bits = exact_take(sum, (float_format){type->number.digits, (int)type->size * CHAR_BIT});
  if (type->size == sizeof(uint16_t)) memcpy(result, &(uint16_t){(uint16_t)bits}, sizeof(uint16_t));
  if (type->size == sizeof(uint32_t)) memcpy(result, &(uint32_t){(uint32_t)bits}, sizeof(uint32_t));
  if (type->size == sizeof(uint64_t)) memcpy(result, &bits, sizeof bits);
}
