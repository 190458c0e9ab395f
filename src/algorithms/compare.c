#include "algorithms/compare.h"

// No arithmetic type holds both an int64_t and a uint64_t or a double, but this pair does, and sorts as they do.
IMPEL_STRUCT(exact_number, { double nearest, remainder; });

IMPEL_SHARED(static inline exact_number exact_sum(double high, double low) {
  const double nearest = high + low;
  return (exact_number){nearest, low - (nearest - high)};
});
IMPEL_MAP(exact_number, exact_signed, (int64_t x),
          { return exact_sum((double)(x & ~(int64_t)0xffff), (double)(x & 0xffff)); });
IMPEL_MAP(exact_number, exact_unsigned, (uint64_t x),
          { return exact_sum((double)(x & ~(uint64_t)0xffff), (double)(x & 0xffff)); });
IMPEL_MAP(exact_number, exact_real, (double x), { return (exact_number){x, 0}; });

static const impel_type *common_type(call *c, const impel_type *a, const impel_type *b) {
  if (a == b || !type_is_number(a) || !type_is_number(b)) return a;
  const impel_type *const candidates[] = {a, b, INDEX_TYPE, type_of_kind(IMPEL_KIND_DOUBLE)};
  for (size_t i = 0; i < sizeof candidates / sizeof candidates[0]; i++)
    if (type_holds(candidates[i], a) && type_holds(candidates[i], b)) return candidates[i];
  return LIBRARY_FUNCTION(c, exact_real)->result;
}

static view *view_as_operand(call *c, view *range, const function *comparison) {
  const impel_type *type = comparison->parameters[0];
  if (comparison->user || type_is_number(type) || !type_is_number(range->type) ||
      type != LIBRARY_FUNCTION(c, exact_real)->result)
    return view_as(c, range, type, comparison->user ? "what the function compares" : "what they are compared with");
  if (type_is_float(range->type)) return VIEW_OF(c, LIBRARY_FUNCTION(c, exact_real), range);
  return VIEW_OF(
      c, type_is_signed(range->type) ? LIBRARY_FUNCTION(c, exact_signed) : LIBRARY_FUNCTION(c, exact_unsigned), range);
}

static const function *between(call *c, const function *comparison, view **first, view **second) {
  if ((*first)->type == comparison->parameters[0] && (*second)->type == comparison->parameters[0]) return comparison;
  const bool is_one_view = *first == *second;
  *first = view_as_operand(c, *first, comparison);
  *second = is_one_view ? *first : view_as_operand(c, *second, comparison);
  return comparison;
}

const function *open_less_between(call *c, view **first, view **second) {
  return between(c, open_less(c, common_type(c, (*first)->type, (*second)->type)), first, second);
}

const function *open_equal_between(call *c, view **first, view **second) {
  return between(c, open_equal(c, common_type(c, (*first)->type, (*second)->type)), first, second);
}

view *view_as_compared(call *c, view *range, const function *comparison) {
  const impel_type *type = comparison->parameters[0];
  if (type_is_number(type) && type_is_number(range->type) && !type_holds(type, range->type))
    REFUSE(c, TYPE,
           "the elements of %s are %s, and would change on the way through `%s`, which compares %s. Give it their own "
           "type.",
           argument_text(c, range->argument), range->type->name, function_name(comparison), type->name);
  return view_as(c, range, type, "what is compared");
}

runs open_runs(call *c, view *keys) {
  const function *equal = open_equal(c, keys->type);
  return (runs){view_as_compared(c, keys, equal), equal};
}

view *goes_before(call *c, const function *less, view *first, view *second) {
  if (!less->user || !less->descending) return VIEW_OF(c, less, first, second);
  function *ascending = call_memory(c, sizeof *ascending);
  if (!ascending) return view_nothing(c);
  *ascending = *less;
  ascending->descending = false;
  return VIEW_OF(c, ascending, second, first);
}

int64_t first_out_of_order(call *c, view *range, const function *less) {
  const int64_t length = range->length;
  if (length == 0) return 0;
  return 1 + first_true(c, goes_before(c, less, view_slice(c, range, 1, length), view_slice(c, range, 0, length - 1)));
}

// An integer such as 5 is compared in the elements' own type, if it is one of their values.
static bool fits_exactly(const impel_value *given, const impel_type *type) {
  if (!type_is_integer(given->type) || !type_is_number(type)) return false;
  const impel_type *widest = type_of_kind(IMPEL_KIND_LONG_DOUBLE);
  long double narrowed, before, after;
  type_convert_one(&narrowed, type, given->bytes, given->type);
  type_convert_one(&after, widest, &narrowed, type);
  type_convert_one(&before, widest, given->bytes, given->type);
  return before == after;
}

wanted_value open_wanted(call *c, const view *in, const impel_value *given, int argument) {
  wanted_value wanted = {.argument = argument, .type = in->type, .value = open_value(c, given, argument, in->type)};
  if (wanted.value && given->type != in->type && !fits_exactly(given, in->type)) {
    wanted.type = given->type;
    wanted.value = open_value(c, given, argument, given->type);
  }
  wanted.equal = open_equal(c, common_type(c, in->type, wanted.type));
  return wanted;
}

view *matches(call *c, view *in, const wanted_value *wanted) {
  view *value = view_constant(c, wanted->type, wanted->value, in->length);
  value->argument = wanted->argument;
  between(c, wanted->equal, &in, &value);
  return VIEW_OF(c, wanted->equal, in, value);
}
