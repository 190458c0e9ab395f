#include "call/accumulator.h"
#include "call/functions.h"
#include "core/unrounded.h"
#include "translator/units.h"

#include <impel/bindings.h>

const impel_type *impel_type_of_kind(impel_kind kind) { return number_of_kind(kind); }

impel_kind impel_type_kind(const impel_type *type) { return type ? type->kind : IMPEL_KIND_OTHER; }

impel_function impel_builtin_function(impel_builtin builtin) { return (impel_function){.builtin = builtin}; }

const char *impel_function_name(impel_function given) {
  if (given.declaration) return given.declaration->name;
  if (given.builtin <= IMPEL_BUILTIN_NONE || given.builtin > IMPEL_BUILTIN_EXACT_PLUS) return NULL;
  return function_name(&(const function){.kind = (function_kind)given.builtin});
}

const impel_type *impel_result_type(impel_function given) {
  failure ignored;
  ignored.status = IMPEL_OK;
  const user_function *user = given.declaration ? user_function_of(given.declaration, &ignored) : NULL;
  return user ? user->result : NULL;
}

const impel_type *impel_accumulator_type(const impel_type *in, const impel_type *out, const impel_options *options) {
  if (!in || !out || options->op.declaration) return impel_result_type(options->op);
  const function_kind kind = options->op.builtin ? (function_kind)options->op.builtin : FUNCTION_PLUS;
  if (kind == FUNCTION_EXACT_PLUS && out->class != TYPE_NAMELESS) return out;
  return accumulator_for(kind, in, out, value_is_set(&options->init) ? &options->init : NULL);
}

const impel_type *impel_partial_type(impel_function op, const impel_type *accumulator) {
  return accumulator && op.builtin == IMPEL_BUILTIN_EXACT_PLUS ? type_unrounded(accumulator) : accumulator;
}

impel_status impel_report_error(impel_status status, const char *name, const impel_site *site, const char *message) {
  failure why;
  why.status = IMPEL_OK;
  fail(&why, status, "%s", message ? message : impel_status_name(status));
  return failure_publish(&why, name ? name : "a call", site);
}
