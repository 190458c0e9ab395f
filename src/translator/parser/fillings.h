// An initialiser as a tree. initializers.c reads it, and fillings.c writes it as C++.
#ifndef IMPEL_TRANSLATOR_PARSER_FILLINGS_H
#define IMPEL_TRANSLATOR_PARSER_FILLINGS_H

#include "translator/parser/operators.h"

// One value as it was written. A range of designators gives it to many parts, but it is evaluated once.
typedef struct given_value {
  expression value;
  bool is_repeated;
} given_value;

// What an object gets: a value, or parts, or with neither, zeroes.
typedef struct filling {
  given_value *given;
  struct filling *parts;
  size_t count, capacity;
} filling;

static inline bool is_padding(const c_member *member) { return member->is_bit_field && !member->name; }

static inline c_type *type_of_part(const c_type *aggregate, size_t index) {
  return aggregate->shape == SHAPE_ARRAY ? aggregate->target : aggregate->members[index].type;
}

#endif
