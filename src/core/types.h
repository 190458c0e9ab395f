// Element types. Each is made once and never freed, so types are compared by pointer.
#ifndef IMPEL_CORE_TYPES_H
#define IMPEL_CORE_TYPES_H

#include "core/failure.h"
#include "core/integers.h"

#include <impel/type.h>

#include <string.h>

enum { MAX_TYPES = 1 << 16, MAX_ELEMENT_BYTES = 1 << 20 };

typedef enum type_class {
  TYPE_NUMBER,  // `kind` says which
  TYPE_STRUCT,  // its fields are known
  TYPE_POINTER, // any raw pointer
  TYPE_SPAN,    // impel_span
  TYPE_WRITABLE_SPAN,
  TYPE_OPAQUE,   // known by name, size and alignment: undeclared, a union, or unreadable to the parser
  TYPE_NAMELESS, // known by size and alignment, so it stands for any type that is not a number and has both
} type_class;

typedef struct field {
  const char *name;
  const impel_type *type; // of one item, if the field is an array
  size_t offset;
  size_t count; // the items in an array, all dimensions together; else 1
  bool is_array;
} field;

// What sets one kind of number apart from another. The order of the kinds means nothing.
typedef struct number_traits {
  bool is_float, is_complex, is_signed; // a complex number is no float, but its two fields are
  int digits;                           // the binary digits of a value, without its sign
  int exponents;                        // of a float: 2 to this power overflows
  int rank;                             // C's usual arithmetic conversions pick the type of higher rank
} number_traits;

struct impel_type {
  uint32_t index; // for type_at
  type_class class;
  impel_kind kind;
  number_traits number; // all zero for other types
  size_t size, alignment;
  const char *name;
  const char *definition; // a declared struct's tokens, which tell apart two structs of one name; else ""
  int field_count;
  const field *fields;
  bool has_addresses; // it is, or holds at some depth, a pointer or a span
  bool has_order;     // it is a number, or a struct of nothing but numbers at any depth, and none is complex
  bool has_equality;  // the same, but they may be complex
};

// Calls `X(KIND, C type)` for each kind of real number that any compiler has. core/halves.h lists two more.
#define EACH_INTEGER_KIND(X) \
  X(INT8, int8_t)            \
  X(UINT8, uint8_t)          \
  X(INT16, int16_t) X(UINT16, uint16_t) X(INT32, int32_t) X(UINT32, uint32_t) X(INT64, int64_t) X(UINT64, uint64_t)
#define EACH_FLOAT_KIND(X) X(FLOAT, float) X(DOUBLE, double) X(LONG_DOUBLE, long double)
#define EACH_NUMBER_KIND(X) \
  X(BOOL, bool) EACH_INTEGER_KIND(X) EACH_FLOAT_KIND(X) X(INT128, __int128_t) X(UINT128, __uint128_t)

// A number's index is its kind. The other fixed types follow the room that is kept for kinds.
enum {
  MAX_KINDS = 32,
  POINTER_INDEX = MAX_KINDS,
  SPAN_INDEX,
  WRITABLE_SPAN_INDEX,
  STORED_BOOL_INDEX,
  UNROUNDED_INDEX,
  FIXED_TYPES
};
extern const impel_type fixed_types[FIXED_TYPES];
extern const impel_type *interned_types[MAX_TYPES];

static inline const impel_type *type_of_kind(impel_kind kind) { return &fixed_types[kind]; }

// The same for a value that came from outside: null unless it is the kind of a number.
static inline const impel_type *number_of_kind(long long kind) {
  return kind >= 0 && kind < MAX_KINDS && fixed_types[kind].size ? &fixed_types[kind] : NULL;
}

static inline const impel_type *type_at(uint32_t index) {
  return index < FIXED_TYPES ? &fixed_types[index] : interned_types[index];
}

// The one type that equals `model`, which is copied deeply if it is new. It sets `index`, and the members
// that start with `has_`, itself. Null if out of memory or past MAX_TYPES.
const impel_type *type_intern(const impel_type *model);

// The types that the library itself names.
const impel_type *type_of_pointer(void);
const impel_type *type_of_span(bool writable);

// A bool in memory, which another language may have written. It is read as a byte, and any byte but 0 is true.
static inline const impel_type *type_of_stored_bool(void) { return &fixed_types[STORED_BOOL_INDEX]; }

static inline bool type_is_number(const impel_type *type) { return type->class == TYPE_NUMBER; }
static inline bool type_is_float(const impel_type *type) { return type->number.is_float; }
static inline bool type_is_complex(const impel_type *type) { return type->number.is_complex; }
static inline bool type_is_half(const impel_type *type) { return type_is_float(type) && type->size == 2; }
static inline bool type_is_integer(const impel_type *type) {
  return type_is_number(type) && type->number.exponents == 0;
}
static inline bool type_is_signed(const impel_type *type) { return type->number.is_signed; }

static inline bool type_is_index(const impel_type *type) {
  return type_is_integer(type) && type->size <= sizeof(int64_t);
}

static inline bool type_is_count(const impel_type *type) {
  return type_is_integer(type) && type->size == sizeof(size_t);
}

bool nameless_type_fits(const impel_type *a, const impel_type *b);
bool other_type_holds(const impel_type *wide, const impel_type *narrow);

// The same type, or one is nameless and can stand for the other.
static inline bool types_match(const impel_type *a, const impel_type *b) { return a == b || nameless_type_fits(a, b); }

// Both are numbers, or they match.
static inline bool type_converts(const impel_type *from, const impel_type *to) {
  return types_match(from, to) || (type_is_number(from) && type_is_number(to));
}

// Every value of `narrow` is also a value of `wide`.
static inline bool type_holds(const impel_type *wide, const impel_type *narrow) {
  return wide == narrow || other_type_holds(wide, narrow);
}

// The first of `a`, `b` and the usual wide types that holds both numbers, or null if none does.
const impel_type *type_holding(const impel_type *a, const impel_type *b);

// Whether a number keeps its value when it is converted to `type`.
bool number_fits(const void *value, const impel_type *from, const impel_type *type);

// Whether it is an integer, or a struct of nothing but integers. Arithmetic on anything else may round.
bool type_is_exact(const impel_type *type);

// The type in which C computes a + b.
const impel_type *type_of_arithmetic(const impel_type *a, const impel_type *b);

// Converts one element as C's assignment does.
void type_convert_one(void *to, const impel_type *to_type, const void *from, const impel_type *from_type);

// Copies the first and the last `part` bytes, which may be the same ones.
IMPEL_INLINE void copy_both_ends(void *to, const void *from, size_t size, size_t part) {
  char front[32], back[32];
  memcpy(front, from, part);
  memcpy(back, (const char *)from + size - part, part);
  memcpy(to, front, part);
  memcpy((char *)to + size - part, back, part);
}

// As memmove, but without a call for small elements.
IMPEL_INLINE void copy_element(void *to, const void *from, size_t size) {
  if (__builtin_constant_p(size) || size < 4 || size > 64)
    memmove(to, from, size);
  else if (size < 8)
    copy_both_ends(to, from, size, 4);
  else if (size < 16)
    copy_both_ends(to, from, size, 8);
  else if (size <= 32)
    copy_both_ends(to, from, size, 16);
  else
    copy_both_ends(to, from, size, 32);
}

#endif
