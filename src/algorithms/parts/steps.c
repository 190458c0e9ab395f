#include "algorithms/parts/steps.h"

static void agree_on_type(call *c, view **out, view **in) {
  const impel_type *type = (*out)->type;
  if ((*in)->type != type && type_is_number((*in)->type) && type_is_number(type)) *in = view_as(c, *in, type, "");
  *out = view_as(c, *out, (*in)->type, "what is written there");
}

bool assign(call *c, view *out, view *in) {
  if (in->length == 0 || !call_is_ok(c)) return call_is_ok(c);
  agree_on_type(c, &out, &in);
  return RUN(c, copy, .out = out, .in = in, .unless_faulted = c->is_asynchronous && c->has_marked_places);
}

bool assign_after(call *c, view *out, view *first, view *rest) {
  view *first_out = view_slice(c, out, 0, 1), *rest_out = view_slice(c, out, 1, out->length);
  if (rest->length == 0 || !call_is_ok(c)) return assign(c, first_out, first);
  agree_on_type(c, &first_out, &first);
  agree_on_type(c, &rest_out, &rest);
  return RUN(c, copy, .out = rest_out, .in = rest, .lone_out = first_out, .lone_in = first,
             .unless_faulted = c->is_asynchronous && c->has_marked_places);
}

view *copy_of(call *c, view *range) {
  view *copy = view_limited_as(view_scratch(c, range->type, range->length), range);
  copy->argument = range->argument;
  assign(c, copy, range);
  return copy;
}

view *contiguous(call *c, view *range) { return view_is_contiguous(range) ? range : copy_of(c, range); }

const void *fetch(call *c, view *range, int64_t position) {
  view *one = view_slice(c, range, position, position + 1);
  if (one->kind == VIEW_CONVERT && one->children[0]->kind == VIEW_STORED) { // which spares a GPU a kernel
    const void *stored = fetch(c, one->children[0], 0);
    void *converted = stored ? call_memory(c, one->type->size) : NULL;
    if (converted) type_convert_one(converted, one->type, stored, one->children[0]->type);
    return converted;
  }
  if (one->kind != VIEW_STORED) one = copy_of(c, one);
  void *element = call_is_ok(c) ? call_memory(c, one->type->size) : NULL;
  const impel_place place = call_is_chunked(c) ? one->place : c->place;
  return element && call_move(c, element, impel_host(), one->data, place, one->type->size) ? element : NULL;
}

int64_t fetch_integer(call *c, view *range, int64_t position) {
  const void *element = fetch(c, range, position);
  int64_t integer = 0;
  if (element) type_convert_one(&integer, INDEX_TYPE, element, range->type);
  return integer;
}

view *negation(call *c, view *flags) { return VIEW_OF(c, builtin_function(c, FUNCTION_NOT, BOOL_TYPE), flags); }

bool running_total(call *c, view *out, view *in) {
  in = view_as(c, in, out->type, "their total");
  const function *plus = builtin_function(c, FUNCTION_PLUS, out->type);
  return RUN(c, scan, .out = out, .in = in, .op = plus);
}

void check_holds_count(call *c, const view *out, int64_t largest) {
  const impel_type *type = out->type;
  const int bits = type->number.digits;
  if (!type_is_number(type))
    REFUSE(c, TYPE, "%s gets positions or counts, but its elements are %s. Use an integer type.",
           argument_text(c, out->argument), type->name);
  else if (bits < 63 && largest >= (INT64_C(1) << bits) + !type_is_integer(type))
    REFUSE(c, TYPE, "%s may have to hold %lld, which does not fit in %s. Use a wider type.",
           argument_text(c, out->argument), (long long)largest, type->name);
}

// A length past the limit could make the total wrap.
IMPEL_MAP(bool, is_bad_length, (int64_t length), { return length < 0 || length > (int64_t)1 << 48; });

bool check_lengths(call *c, view *lengths) {
  if (!type_is_index(lengths->type))
    return REFUSE(c, TYPE, "the elements of %s are %s, but lengths are integers of up to 64 bits.",
                  argument_text(c, lengths->argument), lengths->type->name);
  const int64_t bad = first_true(c, VIEW_OF(c, LIBRARY_FUNCTION(c, is_bad_length), lengths));
  if (call_is_ok(c) && bad < lengths->length)
    REFUSE(c, BOUNDS, "in %s, length [%lld] is %lld. A length is from 0 to 2^48.", argument_text(c, lengths->argument),
           (long long)bad, (long long)fetch_integer(c, lengths, bad));
  return call_is_ok(c);
}

expansion plan_expansion(call *c, view *sizes) {
  view *ends = view_scratch(c, INDEX_TYPE, sizes->length);
  running_total(c, ends, sizes);
  return (expansion){ends, ends->length > 0 ? fetch_integer(c, ends, ends->length - 1) : 0};
}

// Each element writes its position where its outputs start, and a running maximum spreads that over them.
view *expansion_sources(call *c, const expansion *plan) {
  const int64_t count = plan->ends->length;
  const impel_type *type = type_of_positions(count);
  view *sources = copy_of(c, view_as(c, view_sequence(c, 0, 0, plan->total), type, ""));
  if (plan->total > 0 && count > 1) {
    view *starts = view_slice(c, plan->ends, 0, count - 1), *ends = view_slice(c, plan->ends, 1, count);
    view *marks = view_permute(c, sources, starts),
         *positions = view_as(c, view_sequence(c, 1, 1, count - 1), type, "");
    view *has_outputs = VIEW_OF(c, builtin_function(c, FUNCTION_LESS, INDEX_TYPE), starts, ends);
    const function *larger = builtin_function(c, FUNCTION_MAX, type);
    RUN(c, copy, .out = marks, .in = positions, .mask = has_outputs);
    RUN(c, scan, .out = sources, .in = sources, .op = larger);
  }
  return view_as(c, sources, INDEX_TYPE, "");
}

view *open_test(call *c, view *in, const impel_function *predicate, int argument) {
  view *tested = CALL_HAS(c, KEYS) ? open_input_like(c, &c->options->keys, OPTION_KEYS, in) : in;
  const function *test = open_function(c, predicate, argument, tested->type);
  if (!test->result || !type_is_number(test->result)) {
    REFUSE(c, TYPE, "`%s` is used as a predicate, so it must return bool. Define it with IMPEL_MAP(bool, ...).",
           function_name(test));
    return view_nothing(c);
  }
  return view_as(c, VIEW_OF(c, test, tested), BOOL_TYPE, "");
}
