// C's rules for arithmetic types, applied at run time.
#include "core/types.h"

#include <math.h>
#include <string.h>

static const impel_type *of_higher_rank(const impel_type *a, const impel_type *b) {
  return a->number.rank > b->number.rank ? a : b;
}

const impel_type *type_of_arithmetic(const impel_type *a, const impel_type *b) {
  return of_higher_rank(of_higher_rank(a, b), type_of_kind(IMPEL_KIND_INT32));
}

bool other_type_holds(const impel_type *wide, const impel_type *narrow) {
  if (!type_is_number(wide) || !type_is_number(narrow)) return types_match(wide, narrow);
  return wide->number.digits >= narrow->number.digits && type_is_signed(wide) >= type_is_signed(narrow) &&
         type_is_float(wide) >= type_is_float(narrow);
}

// Any number without loss: an integer keeps its bits, so that narrowing it wraps.
typedef struct number {
  long double value;
  uint64_t bits;
} number;

static number load_number(const void *from, const impel_type *type) {
#define LOAD(KIND, T)                                                \
  case IMPEL_KIND_##KIND: {                                          \
    T item;                                                          \
    memcpy(&item, from, sizeof item);                                \
    return (number){item, type_is_float(type) ? 0 : (uint64_t)item}; \
  }
  switch (type->kind) {
    EACH_NUMBER_KIND(LOAD)
  default: return (number){0, 0};
  }
}

void type_convert_one(void *to, const impel_type *to_type, const void *from, const impel_type *from_type) {
  if (to_type == from_type || !type_is_number(to_type)) {
    memcpy(to, from, to_type->size);
    return;
  }
  const number item = load_number(from, from_type);
  const bool wraps = type_is_integer(from_type) && type_is_integer(to_type);
#define STORE(KIND, T) \
  case IMPEL_KIND_##KIND: memcpy(to, &(T){wraps ? (T)item.bits : (T)item.value}, sizeof(T)); break;
  switch (to_type->kind) {
    EACH_NUMBER_KIND(STORE)
  default: break;
  }
}

const impel_type *type_holding(const impel_type *a, const impel_type *b) {
  const impel_type *const candidates[] = {a, b, type_of_kind(IMPEL_KIND_INT32), type_of_kind(IMPEL_KIND_INT64),
                                          type_of_kind(IMPEL_KIND_DOUBLE)};
  for (size_t i = 0; i < sizeof candidates / sizeof candidates[0]; i++)
    if (type_holds(candidates[i], a) && type_holds(candidates[i], b)) return candidates[i];
  return NULL;
}

bool number_fits(const void *value, const impel_type *from, const impel_type *type) {
  if (type_holds(type, from)) return true;
  const long double before = load_number(value, from).value, bound = ldexpl(1, type->number.digits);
  if (type_is_integer(type))
    return before == truncl(before) && before < bound && before >= (type_is_signed(type) ? -bound : 0);
  long double narrowed;
  type_convert_one(&narrowed, type, value, from);
  return isnan(before) || load_number(&narrowed, type).value == before;
}

bool type_is_exact(const impel_type *type) {
  for (int k = 0; k < type->field_count; k++)
    if (!type_is_exact(type->fields[k].type)) return false;
  return type->class == TYPE_STRUCT || type_is_integer(type);
}
