#include "algorithms/parts/compare.h"

#include "translator/translate.h"

#include <math.h>

IMPEL_SHARED(static inline exact_number exact_sum(double high, double low) {
  const double nearest = high + low;
  return (exact_number){nearest, low - (nearest - high)};
});
IMPEL_MAP(exact_number, exact_signed, (int64_t x),
          { return exact_sum((double)(x & ~(int64_t)0xffff), (double)(x & 0xffff)); });
IMPEL_MAP(exact_number, exact_unsigned, (uint64_t x),
          { return exact_sum((double)(x & ~(uint64_t)0xffff), (double)(x & 0xffff)); });
IMPEL_MAP(exact_number, exact_real, (double x), { return (exact_number){x, 0}; });

IMPEL_MAP(exact_number, exact_long, (long double x), {
  return (exact_number){(double)x, isfinite((double)x) ? (double)(x - (double)x) : 0};
});

static bool fits_exact_number(const impel_type *type) {
  return type_is_float(type) || (type_is_integer(type) && type->size <= sizeof(int64_t));
}

static const impel_type *common_type(call *c, const impel_type *a, const impel_type *b) {
  if (a == b || !type_is_number(a) || !type_is_number(b)) return a;
  if (type_holding(a, b)) return type_holding(a, b);
  if (!fits_exact_number(a) || !fits_exact_number(b))
    REFUSE(c, TYPE, "no type holds both %s and %s, so they cannot be compared. Convert one with impel_cast.", a->name,
           b->name);
  return LIBRARY_FUNCTION(c, exact_real)->result;
}

view *view_exactly(call *c, view *numbers) {
  const impel_type *type = numbers->type;
  if (type_holds(type_of_kind(IMPEL_KIND_DOUBLE), type)) return VIEW_OF(c, LIBRARY_FUNCTION(c, exact_real), numbers);
  if (type_is_float(type)) return VIEW_OF(c, LIBRARY_FUNCTION(c, exact_long), numbers);
  return VIEW_OF(c, type_is_signed(type) ? LIBRARY_FUNCTION(c, exact_signed) : LIBRARY_FUNCTION(c, exact_unsigned),
                 numbers);
}

static view *view_as_operand(call *c, view *range, const function *comparison) {
  const impel_type *type = comparison->parameters[0];
  if (comparison->user || type_is_number(type) || !type_is_number(range->type) ||
      type != LIBRARY_FUNCTION(c, exact_real)->result)
    return view_as(c, range, type, comparison->user ? "what the function compares" : "what they are compared with");
  return view_exactly(c, range);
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

bool function_is_pure(const function *applied) {
  for (int k = 0; k < part_count(applied); k++)
    if (!function_is_pure(applied->parts[k])) return false;
  if (!applied->user) return true;
  const translation *read = translate(applied->user, &(failure){.status = IMPEL_OK});
  return read && !read->has_effects;
}

bool view_is_pure(const view *range) {
  for (int i = 0; i < range->child_count; i++)
    if (!view_is_pure(range->children[i])) return false;
  return !range->function || function_is_pure(range->function);
}

int64_t first_out_of_order(call *c, view *range, const function *less) {
  const int64_t length = range->length;
  if (length == 0) return 0;
  return 1 + first_true(c, goes_before(c, less, view_slice(c, range, 1, length), view_slice(c, range, 0, length - 1)));
}

// An integer such as 5 is compared in the elements' own type, if it is one of their values.
static bool fits_exactly(const impel_value *given, const impel_type *type) {
  return type_is_integer(given->type) && type_is_number(type) && number_fits(given->bytes, given->type, type);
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
