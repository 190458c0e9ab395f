#include "call/accumulator.h"

#include "call/functions.h"
#include "call/views.h"
#include "translator/units.h"

#include <math.h>
#include <string.h>

// Wrapping commutes with these, so the output's own width gives the same bits.
static bool wraps_alike(function_kind kind, const impel_type *in, const impel_type *out) {
  return kind != FUNCTION_MIN && kind != FUNCTION_MAX && type_is_integer(in) && type_is_integer(out) &&
         out != BOOL_TYPE;
}

// No type holds both. Sums and differences of 64-bit integers are still exact until they are rounded at the end.
static const impel_type *type_beyond_both(function_kind kind, const impel_type *in, const impel_type *out) {
  if (type_is_integer(in) && type_is_integer(out)) return in;
  if (kind >= FUNCTION_BIT_AND && kind <= FUNCTION_BIT_XOR) return in;
  if ((kind == FUNCTION_PLUS || kind == FUNCTION_MINUS) && type_is_integer(in) && in->size == sizeof(int64_t))
    return type_of_kind(IMPEL_KIND_INT128);
  return type_of_arithmetic(type_of_arithmetic(in, out), type_of_kind(IMPEL_KIND_DOUBLE));
}

static const impel_type *type_for_elements(function_kind kind, const impel_type *in, const impel_type *out) {
  if (type_holds(out, in)) return out;
  if (kind == FUNCTION_LOGICAL_AND || kind == FUNCTION_LOGICAL_OR) return BOOL_TYPE;
  if (wraps_alike(kind, in, out)) return out;
  return type_holding(in, out) ? type_holding(in, out) : type_beyond_both(kind, in, out);
}

const impel_type *accumulator_for(function_kind kind, const impel_type *in, const impel_type *out,
                                  const impel_value *init) {
  if (out->class == TYPE_NAMELESS) return in;
  if (!type_is_number(in) || !type_is_number(out)) return out;
  const impel_type *type = type_for_elements(kind, in, out);
  if (type_is_half(type)) type = type_of_kind(IMPEL_KIND_FLOAT);
  if (!init || !type_is_number(init->type) || number_fits(init->bytes, init->type, type)) return type;
  if (type_is_complex(init->type)) return type_of_arithmetic(type, type_of_kind(IMPEL_KIND_FLOAT_COMPLEX));
  if (!type_is_integer(type)) return type; // it rounds `init` as it rounds all else
  if (type->size > sizeof(int64_t) && !type_is_integer(out))
    return type_of_arithmetic(out, type_of_kind(IMPEL_KIND_DOUBLE));
  return type_for_elements(kind, init->type, type) == type || type_holding(type, init->type)
             ? type_for_elements(kind, init->type, type)
             : NULL;
}

const function *open_op(call *c, const impel_type *in, const impel_type *out) {
  const function_kind kind = CALL_HAS(c, OP) ? (function_kind)c->options->op.builtin : FUNCTION_PLUS;
  if (kind == FUNCTION_MINUS)
    REFUSE(c, ARGUMENT,
           "`impel_minus` is not associative, so its result would depend on the grouping. Add, and subtract the sum.");
  if (kind == FUNCTION_EXACT_PLUS)
    REFUSE(c, ARGUMENT, "`impel_exact_plus` works only in impel_reduce and the reductions by key. Use `impel_plus`.");
  const impel_value *init = CALL_HAS(c, INIT) && value_is_set(&c->options->init) ? &c->options->init : NULL;
  const impel_type *type =
      kind == FUNCTION_USER || (in == out && !init && !type_is_half(out)) ? out : accumulator_for(kind, in, out, init);
  if (!type) {
    REFUSE(c, TYPE, "%s is no value of %s, and no type holds both. Give a value of the elements' type.",
           argument_text(c, OPTION_INIT), in->name);
    type = out;
  }
  return CALL_HAS(c, OP) ? open_option(c, &c->options->op, OPTION_OP, IMPEL_FORM_OP, type)
                         : builtin_function(c, kind, type);
}

static const void *identity_in(call *c, const function *op, const impel_type *type) {
  if (type_is_float(type) && (op->kind == FUNCTION_MIN || op->kind == FUNCTION_MAX))
    return converted_value(c, &(double){op->kind == FUNCTION_MIN ? INFINITY : -INFINITY},
                           type_of_kind(IMPEL_KIND_DOUBLE), type);

  static const max_align_t zero;
  if (op->kind == FUNCTION_PLUS) return &zero;
  const __uint128_t sign_bit =
      type_is_integer(type) && type_is_signed(type) ? (__uint128_t)1 << type->number.digits : 0;
  __uint128_t bits = 0;
  if (op->kind == FUNCTION_TIMES || op->kind == FUNCTION_LOGICAL_AND) bits = 1;
  if (op->kind == FUNCTION_BIT_AND) bits = ~bits;
  if (op->kind == FUNCTION_MIN) bits = ~sign_bit;
  if (op->kind == FUNCTION_MAX) bits = sign_bit;
  return converted_value(c, &bits, type_of_kind(IMPEL_KIND_UINT128), type);
}

static void set_identities(call *c, const function *op, char *element, const impel_type *type) {
  const void *identity = type_is_number(type) ? identity_in(c, op, type) : NULL;
  if (identity) memcpy(element, identity, type->size);
  for (int k = 0; k < type->field_count && !type_is_number(type); k++)
    for (size_t item = 0; item < type->fields[k].count; item++)
      set_identities(c, op, element + type->fields[k].offset + item * type->fields[k].type->size, type->fields[k].type);
}

static const void *identity_of_struct(call *c, const function *op) {
  char *element = call_is_ok(c) ? call_memory(c, op->result->size) : NULL;
  if (element) set_identities(c, op, memset(element, 0, op->result->size), op->result);
  return element;
}

const void *open_start(call *c, const function *op, const impel_type *out) {
  if (CALL_HAS(c, INIT)) return open_init(c, op->result);
  if (op->user) return NULL;
  const bool is_extreme = op->kind == FUNCTION_MIN || op->kind == FUNCTION_MAX;
  if (!type_is_number(op->result)) return is_extreme ? NULL : identity_of_struct(c, op);
  if (!is_extreme || !type_holds(op->result, out)) return identity_in(c, op, op->result);
  const void *identity = identity_in(c, op, out);
  return identity ? converted_value(c, identity, out, op->result) : NULL;
}

const impel_type *folded_type(call *c, const impel_type *type) {
  const impel_function *op = CALL_HAS(c, OP) && call_is_ok(c) ? &c->options->op : NULL;
  const user_function *user = op && op->declaration ? user_function_of(op->declaration, &c->why) : NULL;
  if (user) return user->result ? user->result : type;
  const bool grows = !op || op->builtin == IMPEL_BUILTIN_PLUS || op->builtin == IMPEL_BUILTIN_TIMES ||
                     op->builtin == IMPEL_BUILTIN_EXACT_PLUS;
  if (grows && type_is_half(type)) return type_of_kind(IMPEL_KIND_FLOAT);
  return grows && type_is_integer(type) && type->size < sizeof(int64_t) ? type_of_kind(IMPEL_KIND_INT64) : type;
}
