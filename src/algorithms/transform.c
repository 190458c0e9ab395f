#include "algorithms/parts/compare.h"

// A built-in operator computes in the output's type if that is wider. `out` may be null.
static const impel_type *type_of_builtin(int kind, const impel_type *a, const impel_type *b, const impel_range *out) {
  const impel_type *usual = builtin_operand_type(kind, a, b), *wide = out ? impel_element_type(*out) : NULL;
  const bool may_overflow = kind == FUNCTION_PLUS || kind == FUNCTION_MINUS || kind == FUNCTION_TIMES;
  return may_overflow && wide && type_is_number(usual) && type_holds(wide, usual) && !type_is_complex(wide) ? wide
                                                                                                            : usual;
}

// The function is the argument before the inputs.
static view *open_mapped(call *c, const impel_range *out, const impel_function *given, const impel_range *inputs,
                         size_t count, int first_argument) {
  if (count == 0) REFUSE(c, ARGUMENT, "the function gets no input. To run it on positions, pass impel_iota(n).");
  if (count > IMPEL_MAX_INPUTS)
    REFUSE(c, LIMIT, "there are %zu inputs, and the limit is %d. Join some with impel_zip.", count, IMPEL_MAX_INPUTS);
  if (!call_is_ok(c)) return view_nothing(c);

  view *opened[IMPEL_MAX_INPUTS];
  opened[0] = open_input(c, inputs, first_argument);
  for (size_t i = 1; i < count; i++) opened[i] = open_input_like(c, &inputs[i], first_argument + (int)i, opened[0]);
  const impel_type *type = given && given->declaration ? NULL
                                                       : type_of_builtin(given ? given->builtin : 0, opened[0]->type,
                                                                         opened[count - 1]->type, out);
  const function *mapped = open_function(c, given, first_argument - 1, type);
  return view_map(c, mapped, opened, (int)count);
}

impel_status(impel_transform)(const impel_range *out, const impel_function *mapped, const impel_range *inputs,
                              size_t input_count, const impel_options *options) {
  call c;
  call_begin(&c, "impel_transform", options, TAKES_LIMIT);
  view *results = open_mapped(&c, out, mapped, inputs, input_count, 2);
  if (!results->type) {
    REFUSE(&c, ARGUMENT, "%s returns nothing. Run an effect with impel_for_each.", argument_text(&c, 1));
    return call_end(&c);
  }
  view *target = open_output(&c, out, 0, results->length);
  if (!type_converts(results->type, target->type)) view_as(&c, target, results->type, "what the function returns");
  for (int i = 0; i < results->child_count; i++) allow_in_place(&c, 0, 2 + i);
  c.moves_elements = true;
  require_one_shape(&c);
  allow_chunks(&c, results->length, 0);
  if (call_start(&c)) assign(&c, target, results);
  return call_end(&c);
}

impel_status(impel_for_each)(const impel_function *mapped, const impel_range *inputs, size_t input_count,
                             const impel_options *options) {
  call c;
  call_begin(&c, "impel_for_each", options, TAKES_LIMIT);
  view *effects = open_mapped(&c, NULL, mapped, inputs, input_count, 1);
  if (effects->type)
    REFUSE(&c, ARGUMENT,
           "%s returns a value, which would be lost. Use impel_transform, or define it with IMPEL_EFFECT.",
           argument_text(&c, 0));
  require_one_shape(&c);
  allow_chunks(&c, effects->length, 0);
  if (call_start(&c)) RUN(&c, copy, .in = effects);
  return call_end(&c);
}

static void fill_where(call *c, view *target, const void *element, view *flags) {
  view *filling = view_constant(c, target->type, element, target->length);
  RUN(c, copy, .out = target, .in = filling, .mask = flags);
}

impel_status(impel_replace)(const impel_range *range, const impel_value *old_value, const impel_value *new_value,
                            const impel_options *options) {
  call c;
  call_begin(&c, "impel_replace", options, TAKES(EQUAL));
  view *target = open_in_place(&c, range, 0, NULL);
  allow_sparse_writes(&c, 0);
  const wanted_value old = open_wanted(&c, target, old_value, 1);
  const void *element = open_value(&c, new_value, 2, target->type);
  if (call_start(&c)) fill_where(&c, target, element, matches(&c, target, &old));
  return call_end(&c);
}

impel_status(impel_replace_if)(const impel_range *range, const impel_function *predicate, const impel_value *new_value,
                               const impel_options *options) {
  call c;
  call_begin(&c, "impel_replace_if", options, TAKES(KEYS));
  view *target = open_in_place(&c, range, 0, NULL);
  view *flags = open_test(&c, target, predicate, 1);
  const void *element = open_value(&c, new_value, 2, target->type);
  allow_in_place(&c, 0, OPTION_KEYS);
  allow_sparse_writes(&c, 0);
  if (call_start(&c)) fill_where(&c, target, element, flags);
  return call_end(&c);
}

impel_status(impel_adjacent_difference)(const impel_range *out, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_adjacent_difference", options, TAKES(OP));
  view *source = open_input(&c, in, 1);
  const int64_t length = source->length;
  view *target = open_output(&c, out, 0, length);
  if (!type_converts(source->type, target->type)) view_as(&c, target, source->type, "the input");
  const function_kind kind = CALL_HAS(&c, OP) ? (function_kind)options->op.builtin : FUNCTION_MINUS;
  const impel_type *type =
      type_is_number(source->type) ? accumulator_for(kind, source->type, target->type, NULL) : source->type;
  const function *minus =
      CALL_HAS(&c, OP) ? open_function(&c, &options->op, OPTION_OP, type) : builtin_function(&c, kind, type);
  if (!minus->result) REFUSE(&c, ARGUMENT, "%s returns nothing.", argument_text(&c, OPTION_OP));
  allow_in_place(&c, 0, 1);
  c.moves_elements = true;
  require_one_shape(&c);
  if (call_start(&c) && length > 0) {
    if (c.works_in_place) source = copy_of(&c, source);
    view *differences = VIEW_OF(&c, minus, view_slice(&c, source, 1, length), view_slice(&c, source, 0, length - 1));
    assign_after(&c, target, view_slice(&c, source, 0, 1), differences);
  }
  return call_end(&c);
}
