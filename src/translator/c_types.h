// C's types as the parser sees them, with the host's layout. Qualifiers are no part of them, but of the pointers,
// members and variables that lead to an object.
#ifndef IMPEL_TRANSLATOR_C_TYPES_H
#define IMPEL_TRANSLATOR_C_TYPES_H

#include "translator/support/tokens.h"

#include <impel/type.h>

// NVRTC unrolls every copy, and takes seconds over a long one.
enum {
  MAX_PASSED_BYTES = 64,    // a larger parameter is passed by reference
  MAX_UNROLLED_BYTES = 256, // a larger object is copied and zeroed by a loop
};

typedef enum shape {
  SHAPE_VOID,
  SHAPE_INTEGER, // enums too
  SHAPE_FLOAT,
  SHAPE_COMPLEX, // its target is the type of its two members
  SHAPE_POINTER,
  SHAPE_ARRAY,
  SHAPE_RECORD, // a struct or a union
  SHAPE_FUNCTION,
} shape;

typedef struct c_type c_type;

// A record's member, or a function's parameter.
typedef struct c_member {
  const char *name; // null if it has none
  c_type *type;
  size_t offset;
  size_t alignment;    // what was asked for, or 0
  int first_bit, bits; // of a bit-field, from its offset
  bool is_bit_field, is_packed, is_volatile;
} c_member;

struct c_type {
  shape shape;
  impel_kind kind; // of a number, or of the library's struct for a half
  bool is_unsigned;
  bool is_complete;
  size_t size, alignment;
  int depth;        // of arrays and records within each other
  const char *code; // its name in C++, which can stand before any declarator
  int bits;         // the width in which GCC computes with a bit-field that is wider than int; else 0
  c_type *declared; // what __typeof__ gives, if packing or a variable has changed the alignment since
  c_type *natural;  // the same type with its own alignment, if a typedef or packing changed that; see
                    // parser/types/alignment.c

  c_type *target; // what it points to, holds or returns
  bool target_is_const, target_is_volatile;
  size_t length;

  c_member *members;
  size_t member_count;
  bool takes_anything; // a function declared with () or an ellipsis

  // Records only.
  bool is_union;
  bool is_opaque;                    // it is not shared, but its size is known
  const char *name;                  // its tag, or else its first typedef
  const token *body;                 // its opening brace
  const struct catalog_entry *entry; // where complete() finds it
  struct scope *home;                // the scope of that entry
  const impel_type *description;     // this and the next are remembered by describe.c
  bool holds_span;
  c_type *next_named, *next_complete;
  c_type *next_twin; // the same record with a lower alignment
};

c_type *void_type(void);
c_type *number_type(impel_kind kind);
c_type *integer_type(size_t size, bool is_unsigned);
c_type *complex_type(const c_type *part);
static inline c_type *int_type(void) { return number_type(IMPEL_KIND_INT32); }

c_type *pointer_type(arena *memory, c_type *target, bool target_is_const);

// A length of 0 stands for an unknown one.
c_type *array_type(arena *memory, c_type *item, size_t length);

c_type *function_type(arena *memory, c_type *result, c_member *parameters, size_t count, bool takes_anything);

// How a parameter of this type is declared in C++.
const char *parameter_code(arena *memory, const c_type *type);

static inline bool is_number(const c_type *type) { return type->shape == SHAPE_INTEGER || type->shape == SHAPE_FLOAT; }
static inline bool is_half(const c_type *type) { return type->shape == SHAPE_FLOAT && type->size == 2; }
static inline bool is_complex(const c_type *type) { return type->shape == SHAPE_COMPLEX; }
static inline bool is_aggregate(const c_type *type) {
  return type->shape == SHAPE_ARRAY || type->shape == SHAPE_RECORD;
}
static inline bool is_passed_by_reference(const c_type *type) { return type->size > MAX_PASSED_BYTES; }
static inline bool is_copied_by_loop(const c_type *type) { return type->size > MAX_UNROLLED_BYTES; }
static inline c_type *natural_type(c_type *type) { return type->natural ? type->natural : type; }
static inline bool is_under_aligned(const c_type *type) {
  return type->natural && type->alignment < type->natural->alignment;
}

// The type in which a literal, a parameter or a result is kept. A struct stays as it is, since a kernel hands over its
// elements where they lie.
static inline c_type *natural_unless_record(c_type *type) { return is_aggregate(type) ? type : natural_type(type); }

// How a function's result of this type is declared in C++.
const char *result_code(arena *memory, const c_type *type);

// C's integer promotions and usual arithmetic conversions.
c_type *promoted_type(c_type *type);
c_type *common_type(c_type *a, c_type *b);

// Places the members of a record, whose `alignment` is what was asked for, or 0. `pack` is the largest alignment that
// a pragma leaves to a member, or 0.
void lay_out(c_type *record, size_t pack, bool padding_aligns);

// The alignment that an offset in a record is sure to have.
size_t alignment_at(const c_type *record, size_t offset);

// The member called `name`, or the anonymous one that holds it; else null.
const c_member *member_holding(const c_type *record, const char *name);

#endif
