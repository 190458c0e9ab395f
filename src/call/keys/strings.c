#include "call/keys/strings.h"

#include "core/key_code.h"

IMPEL_LESS(string_order, (impel_span a, impel_span b), { return impel_string_is_less(a, b); });
IMPEL_EQUAL(string_equality, (impel_span a, impel_span b), { return impel_strings_are_equal(a, b); });
IMPEL_OP(impel_span, string_min, (impel_span a, impel_span b), { return impel_string_is_less(b, a) ? b : a; });
IMPEL_OP(impel_span, string_max, (impel_span a, impel_span b), { return impel_string_is_less(a, b) ? b : a; });
IMPEL_MAP(uint64_t, string_hash, (impel_span string), { return impel_string_hash(string); });

impel_declaration *string_function(function_kind kind) {
  switch (kind) {
  case FUNCTION_LESS: return &string_order_impel_declaration;
  case FUNCTION_EQUAL: return &string_equality_impel_declaration;
  case FUNCTION_MIN: return &string_min_impel_declaration;
  case FUNCTION_MAX: return &string_max_impel_declaration;
  case FUNCTION_HASH: return &string_hash_impel_declaration;
  default: return NULL;
  }
}

bool is_string_order(const function *less) {
  return less->user && less->user->declaration == &string_order_impel_declaration;
}
