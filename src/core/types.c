#include "core/types.h"

#include "core/exact_sum.h"

#include <impel/span.h>

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define FIXED(index_, class_, T, name_) \
  .index = (index_), .class = (class_), .size = sizeof(T), .alignment = _Alignof(T), .name = (name_), .definition = ""
#define NUMBER(KIND, T, ...)                                                                                         \
  [IMPEL_KIND_##KIND] = {FIXED(IMPEL_KIND_##KIND, TYPE_NUMBER, T, #T), .kind = IMPEL_KIND_##KIND, .has_order = true, \
                         .has_equality = true, .number = {__VA_ARGS__}}

#define REAL(KIND, T, digits_, exponents_, rank_) \
  NUMBER(KIND, T, .is_float = true, .is_signed = true, .digits = (digits_), .exponents = (exponents_), .rank = (rank_))
#define COMPLEX(KIND, T, LIMITS, rank_)                                                                            \
  [IMPEL_KIND_##KIND##                                                                                             \
      _COMPLEX] = {FIXED(IMPEL_KIND_##KIND##_COMPLEX, TYPE_NUMBER, T _Complex, #T " complex"),                     \
                   .kind = IMPEL_KIND_##KIND##_COMPLEX,                                                            \
                   .has_equality = true,                                                                           \
                   .field_count = 2,                                                                               \
                   .fields = (const field[]){{"real", &fixed_types[IMPEL_KIND_##KIND], 0, 1, false},               \
                                             {"imaginary", &fixed_types[IMPEL_KIND_##KIND], sizeof(T), 1, false}}, \
                   .number = {.is_complex = true,                                                                  \
                              .is_signed = true,                                                                   \
                              .digits = LIMITS##_MANT_DIG,                                                         \
                              .exponents = LIMITS##_MAX_EXP,                                                       \
                              .rank = (rank_)}}

const impel_type fixed_types[FIXED_TYPES] = {
    NUMBER(BOOL, bool, .digits = 1, .rank = 0),
    NUMBER(INT8, int8_t, .is_signed = true, .digits = 7, .rank = 10),
    NUMBER(UINT8, uint8_t, .digits = 8, .rank = 11),
    NUMBER(INT16, int16_t, .is_signed = true, .digits = 15, .rank = 20),
    NUMBER(UINT16, uint16_t, .digits = 16, .rank = 21),
    NUMBER(INT32, int32_t, .is_signed = true, .digits = 31, .rank = 30),
    NUMBER(UINT32, uint32_t, .digits = 32, .rank = 31),
    NUMBER(INT64, int64_t, .is_signed = true, .digits = 63, .rank = 40),
    NUMBER(UINT64, uint64_t, .digits = 64, .rank = 41),
    NUMBER(INT128, __int128_t, .is_signed = true, .digits = 127, .rank = 50),
    NUMBER(UINT128, __uint128_t, .digits = 128, .rank = 51),
    REAL(FLOAT16, impel_float16, 11, 16, 100),
    REAL(BFLOAT16, impel_bfloat16, 8, FLT_MAX_EXP, 100),
    REAL(FLOAT, float, FLT_MANT_DIG, FLT_MAX_EXP, 110),
    REAL(DOUBLE, double, DBL_MANT_DIG, DBL_MAX_EXP, 120),
    REAL(LONG_DOUBLE, long double, LDBL_MANT_DIG, LDBL_MAX_EXP, 130),
    COMPLEX(FLOAT, float, FLT, 111),
    COMPLEX(DOUBLE, double, DBL, 140),
    [STORED_BOOL_INDEX] = {FIXED(STORED_BOOL_INDEX, TYPE_NUMBER, bool, "bool"), .kind = IMPEL_KIND_UINT8,
                           .has_order = true, .has_equality = true, .number = {.digits = 1}},
    [POINTER_INDEX] = {FIXED(POINTER_INDEX, TYPE_POINTER, void *, "a pointer"), .has_addresses = true},
    [SPAN_INDEX] = {FIXED(SPAN_INDEX, TYPE_SPAN, impel_span, "impel_span"), .has_addresses = true},
    [WRITABLE_SPAN_INDEX] = {FIXED(WRITABLE_SPAN_INDEX, TYPE_WRITABLE_SPAN, impel_writable_span, "impel_writable_span"),
                             .has_addresses = true},
    [UNROUNDED_INDEX] = {FIXED(UNROUNDED_INDEX, TYPE_OPAQUE, exact_sum, "an unrounded sum")},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
const impel_type *interned_types[MAX_TYPES];
static uint32_t type_count = FIXED_TYPES;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

// This comes early, so that a fork takes it after the locks under which types are made.
__attribute__((constructor(101))) static void survive_fork(void) { pthread_atfork(take_lock, drop_lock, drop_lock); }

const impel_type *type_of_pointer(void) { return &fixed_types[POINTER_INDEX]; }
const impel_type *type_of_span(bool writable) { return &fixed_types[writable ? WRITABLE_SPAN_INDEX : SPAN_INDEX]; }

static int compare_sizes(size_t a, size_t b) { return (a > b) - (a < b); }

static int compare_fields(const field *a, const field *b) {
  int order = compare_sizes(a->type->index, b->type->index);
  if (!order) order = compare_sizes(a->offset, b->offset);
  if (!order) order = compare_sizes(a->count, b->count);
  return order ? order : strcmp(a->name, b->name);
}

static int compare_types(const void *first, const void *second) {
  const impel_type *a = first, *b = second;
  int order = compare_sizes(a->size, b->size);
  if (!order) order = compare_sizes(a->alignment, b->alignment);
  if (!order) order = compare_sizes(a->class, b->class);
  if (!order) order = a->field_count - b->field_count;
  if (!order) order = strcmp(a->name, b->name);
  if (!order) order = strcmp(a->definition, b->definition);
  for (int i = 0; !order && i < a->field_count; i++) order = compare_fields(&a->fields[i], &b->fields[i]);
  return order;
}

static const char *append_string(char **end, const char *string) {
  char *start = *end;
  *end = stpcpy(start, string) + 1;
  return start;
}

// One block holds the type, its fields and all their names.
static impel_type *copy_type(const impel_type *model) {
  size_t bytes = sizeof *model + strlen(model->name) + strlen(model->definition) + 2;
  for (int i = 0; i < model->field_count; i++) bytes += sizeof(field) + strlen(model->fields[i].name) + 1;
  impel_type *type = malloc(bytes);
  if (!type) return NULL;

  field *fields = (field *)(type + 1);
  char *strings = (char *)(fields + model->field_count);
  *type = *model;
  type->name = append_string(&strings, model->name);
  type->definition = append_string(&strings, model->definition);
  type->fields = fields;
  type->has_addresses = model->class == TYPE_POINTER;
  type->has_order = type->has_equality = model->class == TYPE_STRUCT;
  for (int i = 0; i < model->field_count; i++) {
    fields[i] = model->fields[i];
    fields[i].name = append_string(&strings, fields[i].name);
    type->has_addresses |= fields[i].type->has_addresses;
    type->has_order &= fields[i].type->has_order;
    type->has_equality &= fields[i].type->has_equality;
  }
  return type;
}

static const impel_type *add_type(const impel_type *model) {
  impel_type *type = type_count < MAX_TYPES ? copy_type(model) : NULL;
  if (!type || !tsearch(type, &tree, compare_types)) {
    free(type);
    return NULL;
  }
  type->index = type_count++;
  return interned_types[type->index] = type;
}

const impel_type *type_intern(const impel_type *model) {
  impel_type wanted = *model;
  if (!wanted.name) wanted.name = "a struct";
  if (!wanted.definition) wanted.definition = "";
  take_lock();
  const impel_type *const *found = tfind(&wanted, &tree, compare_types);
  const impel_type *type = found ? *found : add_type(&wanted);
  drop_lock();
  return type;
}

bool nameless_type_fits(const impel_type *a, const impel_type *b) {
  if (a->class != TYPE_NAMELESS && b->class != TYPE_NAMELESS) return false;
  return !type_is_number(a) && !type_is_number(b) && a->size == b->size && a->alignment == b->alignment;
}

const char *impel_type_name(const impel_type *type) { return type ? type->name : "no type"; }
size_t impel_type_size(const impel_type *type) { return type ? type->size : 0; }

impel_value impel_value_at(const impel_type *type, const void *address) {
  impel_value value = {.type = address ? type : NULL};
  if (!value.type) return value;
  if (type->size > sizeof value.bytes)
    value.large = address;
  else
    memcpy(value.bytes, address, type->size);
  return value;
}

impel_value impel_value_of_number(long double number, long double imaginary) {
  if (imaginary != 0)
    return impel_value_at(type_of_kind(IMPEL_KIND_DOUBLE_COMPLEX), (double[]){(double)number, (double)imaginary});
  static const impel_kind kinds[] = {IMPEL_KIND_INT64, IMPEL_KIND_UINT64, IMPEL_KIND_DOUBLE, IMPEL_KIND_LONG_DOUBLE};
  const impel_type *widest = type_of_kind(IMPEL_KIND_LONG_DOUBLE);
  const impel_kind *kind = number == 0 && signbit(number) ? &kinds[2] : kinds; // no integer is -0.0
  while (!number_fits(&number, widest, type_of_kind(*kind))) kind++;
  impel_value value = {.type = type_of_kind(*kind)};
  type_convert_one(value.bytes, value.type, &number, widest);
  return value;
}
