// Complex numbers, which are the prelude's impel_complex in C++.
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

static c_type *part_type(c_type *type) { return is_complex(type) ? type->target : type; }

c_type *common_complex_type(c_type *a, c_type *b) { return complex_type(common_type(part_type(a), part_type(b))); }

expression complex_number(parser *p, expression real, expression imaginary) {
  c_type *type = complex_type(imaginary.type);
  return computed(p, type,
                  CODE(p, "(%s{%s, %s})", type->code, converted(p, real, type->target).code,
                       converted(p, imaginary, type->target).code));
}

// GNU's __real__ and __imag__, which give an lvalue.
expression complex_part(parser *p, expression number, bool is_imaginary) {
  if (number.holder && is_complex(number.type))
    refuse(p, "takes a part of a misaligned complex number. Use creal or cimag.");
  if (!is_complex(number.type))
    return is_imaginary ? converted(p, integer_constant(p, int_type(), 0), number.type) : number;
  const c_type *whole = number.type;
  number.type = whole->target;
  number.call = NULL;
  return narrowed(p, number, whole, &whole->members[is_imaginary]);
}

expression complex_converted(parser *p, expression value, c_type *type) {
  if (value.type == type) return value;
  if (!is_complex(value.type)) return complex_number(p, value, real_constant(p, type->target, 0));
  if (is_complex(type)) return computed(p, type, CODE(p, "(%s).as<%s>()", value.code, type->target->code));
  if (type->kind == IMPEL_KIND_BOOL || type == void_type())
    return computed(p, type, CODE(p, "((%s)(%s))", type->code, value.code));
  value.code = CODE(p, "(%s)", value.code);
  return converted(p, complex_part(p, value, false), type);
}

expression complex_operation(parser *p, const token *sign, expression left, expression right) {
  if ((!is_complex(left.type) && !is_number(left.type)) || (!is_complex(right.type) && !is_number(right.type)))
    refuse_syntax(p);
  c_type *type = common_complex_type(left.type, right.type);
  const bool compares = token_is(sign, "==") || token_is(sign, "!=");
  left = converted(p, left, compares || is_complex(left.type) ? type : type->target);
  right = converted(p, right, compares || is_complex(right.type) ? type : type->target);
  return computed(p, compares ? int_type() : type, CODE(p, "(%s %s %s)", left.code, sign->text, right.code));
}
