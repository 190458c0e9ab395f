// C's rules for arithmetic types, applied at run time.
#include "core/halves.h"
#include "core/types.h"

#include <math.h>
#include <string.h>

static const impel_type *of_higher_rank(const impel_type *a, const impel_type *b) {
  return a->number.rank > b->number.rank ? a : b;
}

const impel_type *type_of_arithmetic(const impel_type *a, const impel_type *b) {
  const impel_type *type = of_higher_rank(of_higher_rank(a, b), type_of_kind(IMPEL_KIND_INT32));
  if (type_is_half(type)) return type_of_kind(IMPEL_KIND_FLOAT);
  return type_is_float(type) && (type_is_complex(a) || type_is_complex(b)) ? type_of_kind(IMPEL_KIND_DOUBLE_COMPLEX)
                                                                           : type;
}

bool other_type_holds(const impel_type *wide, const impel_type *narrow) {
  if (!type_is_number(wide) || !type_is_number(narrow)) return types_match(wide, narrow);
  return wide->number.digits >= narrow->number.digits && wide->number.exponents >= narrow->number.exponents &&
         type_is_signed(wide) >= type_is_signed(narrow) && type_is_complex(wide) >= type_is_complex(narrow);
}

const impel_type *type_holding(const impel_type *a, const impel_type *b) {
  static const impel_kind wider[] = {IMPEL_KIND_INT32,  IMPEL_KIND_INT64,  IMPEL_KIND_FLOAT,
                                     IMPEL_KIND_DOUBLE, IMPEL_KIND_INT128, IMPEL_KIND_DOUBLE_COMPLEX};
  if (type_holds(a, b)) return a;
  if (type_holds(b, a)) return b;
  for (const impel_kind *kind = wider; kind < wider + sizeof wider / sizeof *wider; kind++)
    if (type_holds(type_of_kind(*kind), a) && type_holds(type_of_kind(*kind), b)) return type_of_kind(*kind);
  return NULL;
}

// Any number. An integer keeps its bits, so that narrowing it wraps, and its value is exact only up to 64 of them.
typedef struct number {
  long double value, imaginary;
  __uint128_t bits;
} number;

static number load_number(const void *from, const impel_type *type) {
#define LOAD(KIND, T)                                                      \
  case IMPEL_KIND_##KIND: {                                                \
    T item;                                                                \
    memcpy(&item, from, sizeof item);                                      \
    return (number){item, 0, type_is_float(type) ? 0 : (__uint128_t)item}; \
  }
#define LOAD_HALF(KIND, name)                       \
  case IMPEL_KIND_##KIND: {                         \
    impel_##name item;                              \
    memcpy(&item, from, sizeof item);               \
    return (number){impel_from_##name(item), 0, 0}; \
  }
  switch (type->kind) {
    EACH_NUMBER_KIND(LOAD)
    EACH_HALF_KIND(LOAD_HALF)
  default: break;
  }
  if (!type_is_complex(type)) return (number){0, 0, 0};
  const impel_type *part = type->fields->type;
  return (number){load_number(from, part).value, load_number((const char *)from + part->size, part).value, 0};
}

static __uint128_t magnitude_of(number integer) { return integer.value < 0 ? -integer.bits : integer.bits; }

// A long integer keeps its first 64 digits, of which the last also stands for all others. It then rounds to any
// shorter float as the whole would.
static long double value_for_rounding(number item) {
  if (fabsl(item.value) < 0x1p64L || item.bits == 0) return item.value;
  __uint128_t digits = magnitude_of(item);
  int exponent = 0;
  for (; digits >> 64; exponent++) digits = digits >> 1 | (digits & 1);
  return copysignl(ldexpl((long double)(uint64_t)digits, exponent), item.value);
}

void type_convert_one(void *to, const impel_type *to_type, const void *from, const impel_type *from_type) {
  if (to_type == from_type || !type_is_number(to_type)) {
    memcpy(to, from, to_type->size);
    return;
  }
  const number item = load_number(from, from_type);
  const bool wraps = type_is_integer(from_type) && type_is_integer(to_type);
  long double value = to_type->kind == IMPEL_KIND_LONG_DOUBLE ? item.value : value_for_rounding(item);
  if (to_type->kind == IMPEL_KIND_BOOL && item.imaginary != 0) value = 1;
#define STORE(KIND, T)                                            \
  case IMPEL_KIND_##KIND:                                         \
    memcpy(to, &(T){wraps ? (T)item.bits : (T)value}, sizeof(T)); \
    return;
#define STORE_HALF(KIND, name) \
  case IMPEL_KIND_##KIND: memcpy(to, (impel_##name[]){impel_to_##name(ODD_FLOAT((float)value, value))}, 2); return;
  switch (to_type->kind) {
    EACH_NUMBER_KIND(STORE)
    EACH_HALF_KIND(STORE_HALF)
  default: break;
  }
  const impel_type *part = to_type->fields->type, *widest = type_of_kind(IMPEL_KIND_LONG_DOUBLE);
  type_convert_one(to, part, &value, widest);
  type_convert_one((char *)to + part->size, part, &item.imaginary, widest);
}

static bool is_kept(long double before, long double after) { return before == after || isnan(before); }

bool number_fits(const void *value, const impel_type *from, const impel_type *type) {
  if (type_holds(type, from)) return true;
  const number before = load_number(value, from);
  const long double bound = ldexpl(1, type->number.digits);
  if (type_is_integer(type) && !type_is_integer(from))
    return before.imaginary == 0 && before.value == truncl(before.value) && before.value < bound &&
           before.value >= (type_is_signed(type) ? -bound : 0);
  max_align_t narrowed;
  type_convert_one(&narrowed, type, value, from);
  const number after = load_number(&narrowed, type);
  if (type_is_integer(type)) return after.bits == before.bits && after.value == before.value;
  if (type_is_integer(from))
    return fabsl(after.value) < 0x1p128L && (__uint128_t)fabsl(after.value) == magnitude_of(before);
  return is_kept(before.value, after.value) && is_kept(before.imaginary, after.imaginary);
}

bool type_is_exact(const impel_type *type) {
  for (int k = 0; k < type->field_count; k++)
    if (!type_is_exact(type->fields[k].type)) return false;
  return type->class == TYPE_STRUCT || type_is_integer(type);
}
