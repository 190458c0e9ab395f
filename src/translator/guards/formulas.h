// A formula says how an index or a pointer is computed from variables, so that the values that it takes in a loop can
// be worked out before the loop. Only a short expression without side effects or reads of memory has one.
#ifndef IMPEL_TRANSLATOR_GUARDS_FORMULAS_H
#define IMPEL_TRANSLATOR_GUARDS_FORMULAS_H

#include "translator/parser/parser.h"

typedef enum formula_kind {
  FORMULA_CONSTANT,   // `value`
  FORMULA_VARIABLE,   // `variable`, or a member of it that lies `value` bytes in
  FORMULA_ADDRESS,    // of `variable`
  FORMULA_CAST,       // of `left`
  FORMULA_OPERATION,  // `left sign right`
  FORMULA_COMPARISON, // the same, in `type`
  FORMULA_OFFSET,     // the pointer or span `left`, moved by `right` times `value` bytes
  FORMULA_STEP,       // adds `value` to the variable `left`
} formula_kind;

typedef struct formula {
  formula_kind kind;
  c_type *type;
  int64_t value;
  const char *code, *sign;
  const struct formula *left, *right;
  symbol *variable;
  struct provenance *provenance; // of a variable or an address
  struct region *region;         // where a variable was read
  bool is_in_union;
  int size; // in nodes
} formula;

// Each returns null if there is none.
const formula *formula_of(parser *p, const expression *value);
const formula *variable_formula(parser *p, symbol *variable);
formula *member_formula(parser *p, const formula *record, const c_member *member, const expression *result);
const formula *address_formula(parser *p, const expression *object);
const formula *offset_formula(parser *p, const formula *pointer, const formula *count, int64_t step);
const formula *moved_formula(parser *p, const formula *pointer, size_t bytes);
const formula *cast_formula(parser *p, const expression *operand, c_type *type);

// `type` is the one that the operands are converted to.
const formula *binary_formula(parser *p, const token *sign, const expression *left, const expression *right,
                              c_type *type);

// For `target += amount` or `-=`. Without an amount, it is for `++` or `--`.
const formula *step_formula(parser *p, const token *sign, const expression *target, const expression *amount);

#endif
