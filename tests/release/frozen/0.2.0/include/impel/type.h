// Element types, and single values of them.
#ifndef IMPEL_TYPE_H
#define IMPEL_TYPE_H

#include <impel/detail/declare.h>

/// An element type. Equal types have equal pointers, in every source file.
typedef struct impel_type impel_type;

/// The type that `T` names: any spelling of an arithmetic type, or a struct.
/// A struct that Impel was not told about is opaque: it can be stored and moved, but has no fields and no order.
#define impel_type_of(T) impel_type_spelled(&impel_this_unit, &(const impel_spelling)IMPEL_SPELLING(IMPEL_TEXT(T), T))
IMPEL_API const impel_type *impel_type_spelled(impel_unit *unit, const impel_spelling *spelling);

/// A type's name, such as "uint32_t" or "point".
IMPEL_API const char *impel_type_name(const impel_type *type);

/// A type's size in bytes.
IMPEL_API size_t impel_type_size(const impel_type *type);

/// Declares `struct name` and the typedef `name`, for the host and for devices:
///
///     IMPEL_STRUCT(point, { int32_t x, y; });
#define IMPEL_STRUCT(name_, ...)                                                                                  \
  IMPEL_BEGIN_DECLARATION typedef struct name_ name_;                                                             \
  struct name_ __VA_ARGS__;                                                                                       \
  IMPEL_DECLARE(name_##_impel_struct, .form = IMPEL_FORM_STRUCT, .name = #name_, .text = IMPEL_TEXT(__VA_ARGS__), \
                .type = IMPEL_SPELLING(#name_, name_))                                                            \
  IMPEL_END_DECLARATION

/// Describes a struct from someone else's header by its fields (up to 24), all of them and in order.
/// Their types and the layout are checked at compile time:
///
///     IMPEL_ADOPT(struct atom, (float[3], position), (int, element));
#define IMPEL_ADOPT(T, ...) IMPEL_ADOPT_AS(IMPEL_JOIN(impel_adopted_, IMPEL_UNIQUE_NUMBER), T, __VA_ARGS__)

#ifdef __cplusplus
typedef long double impel_bare_number __attribute__((aligned(8)));
#else
typedef long double _Complex impel_bare_number __attribute__((aligned(8)));
#endif

/// One value of any type. Up to 64 bytes are held inside; a larger value lives until the end of the enclosing block.
typedef struct impel_value {
  __extension__ union {
    __extension__ struct {
      impel_bare_number number; // where `.init = 5` puts the 5, until the call's macro makes a value of it
      uint64_t after_number[(80 - sizeof(impel_bare_number)) / 8];
    };
    __extension__ struct {
      const impel_type *type;
      const void *large;
      uint64_t bytes[8];
    };
  };
} impel_value;

/// Makes a value from an initialiser: `impel_value(double, 0.5)` or `impel_value(point, .x = 1, .y = 2)`.
#define impel_value(T, ...) impel_value_at(impel_type_of(T), &(const T){__VA_ARGS__})

/// Makes a value from the object at `address`.
IMPEL_API impel_value impel_value_at(const impel_type *type, const void *address);

// The value of a number, as an integer if it is whole.
IMPEL_API impel_value impel_value_of_number(long double number, long double imaginary);

#include <impel/detail/adopt.h>

#endif
