// A struct is summed field by field, each in a pass of its own. Sums by key are sums of segments.
#include "algorithms/exact_sum.h"

#include "algorithms/segments.h"
#include "core/unrounded.h"

static bool have_like_fields(const impel_type *a, const impel_type *b) {
  if (a->field_count != b->field_count) return false;
  for (int k = 0; k < a->field_count; k++)
    if (a->fields[k].count != b->fields[k].count || !have_like_fields(a->fields[k].type, b->fields[k].type))
      return false;
  return true;
}

static void check_types(call *c, const impel_type *sum, const impel_type *term, bool is_whole) {
  for (int k = 0; k < sum->field_count; k++) check_types(c, sum->fields[k].type, term->fields[k].type, is_whole);
  if (sum->field_count > 0 || (type_is_integer(sum) && type_is_integer(term))) return;
  if (!type_takes_exact_sums(sum) && !(is_whole && sum == unrounded_type()))
    REFUSE(c, TYPE, "`impel_exact_plus` cannot round a sum of %s to %s. Make the result a float or a double.",
           term->name, sum->name);
  if (!type_holds(type_of_kind(IMPEL_KIND_DOUBLE), term) && !(is_whole && term == unrounded_type()))
    REFUSE(c, TYPE, "`impel_exact_plus` adds numbers that a double holds, not %s. Convert them with impel_cast.",
           term->name);
}

// A struct that was given by its address has no name, so the input names it.
static exact_start open_sums(call *c, view *out, const view *in, bool is_whole) {
  if (out->type->class == TYPE_NAMELESS || !have_like_fields(out->type, in->type))
    view_as(c, out, in->type, "the input");
  if (!have_like_fields(out->type, in->type))
    REFUSE(c, TYPE, "`impel_exact_plus` cannot sum %s into %s. Convert the terms with impel_cast.", in->type->name,
           out->type->name);
  if (!call_is_ok(c)) return (exact_start){0};
  check_types(c, out->type, in->type, is_whole);
  const impel_type *type = type_of_kind(IMPEL_KIND_DOUBLE);
  if (out->type->field_count > 0 || type_is_integer(out->type))
    type = out->type == type_unrounded(in->type) ? in->type : out->type;
  const impel_value *init = CALL_HAS(c, INIT) && value_is_set(&c->options->init) ? &c->options->init : NULL;
  if (init && type_is_number(init->type) && type_is_number(type) && !number_fits(init->bytes, init->type, type))
    REFUSE(c, TYPE, "%s is no value of %s, so the sum would not be exact.", argument_text(c, OPTION_INIT), type->name);
  return (exact_start){type, open_init(c, type)};
}

static const void *converted(call *c, exact_start from, const impel_type *type) {
  void *value = from.bytes ? call_memory(c, type->size) : NULL;
  if (value) type_convert_one(value, type, from.bytes, from.type);
  return value;
}

// What the partial sums of a few ranks come to. With no `parts`, it is the result for no terms.
static const void *merged(call *c, const impel_type *type, view *parts, const void *init) {
  exact_sum sum = {0};
  for (int64_t i = 0; parts && i < parts->length; i++) {
    const exact_sum *part = fetch(c, parts, i);
    if (part) exact_merge(&sum, part);
  }
  void *result = call_memory(c, type->size);
  if (result) exact_finish(result, type, &sum, init);
  return result;
}

static void sum_numbers(call *c, view *out, view *in, view *offsets, exact_start first) {
  const impel_type *narrow = type_of_kind(IMPEL_KIND_FLOAT), *wide = type_of_kind(IMPEL_KIND_DOUBLE);
  static const max_align_t zero;
  const bool wraps = type_is_integer(out->type);
  const void *init = converted(c, first, wraps ? out->type : wide);
  if (in->type == unrounded_type()) {
    scalar_set(c, out, merged(c, out->type, in, init));
    return;
  }
  in = view_as(c, in, wraps ? out->type : type_holds(narrow, in->type) ? narrow : wide, "");
  function *op = call_memory(c, sizeof *op);
  if (!call_is_ok(c)) return;
  describe_builtin(op, wraps ? FUNCTION_PLUS : FUNCTION_EXACT_PLUS, in->type)->result = out->type;
  const void *empty = !wraps ? merged(c, out->type, NULL, init) : init ? init : &zero;
  if (offsets)
    RUN(c, reduce_segments, .out = out, .in = in, .offsets = offsets, .op = op, .init = init, .empty = empty);
  else
    RUN(c, reduce, .result = out, .in = in, .op = op, .init = init, .empty = empty);
}

static size_t item_offset(const field *whole, size_t item) { return whole->offset + item * whole->type->size; }

static view *item_of(call *c, view *range, int k, size_t item) {
  const field *whole = &range->type->fields[k];
  return view_field(c, range, whole->type, (int64_t)item_offset(whole, item));
}

static void sum_fields(call *c, view *out, view *in, view *offsets, exact_start first) {
  if (!call_is_ok(c)) return;
  if (out->type->field_count == 0) sum_numbers(c, out, in, offsets, first);
  for (int k = 0; k < out->type->field_count; k++) {
    for (size_t item = 0; item < out->type->fields[k].count && call_is_ok(c); item++) {
      const field *whole = first.bytes ? &first.type->fields[k] : NULL;
      const exact_start part = whole ? (exact_start){whole->type, first.bytes + item_offset(whole, item)} : first;
      sum_fields(c, item_of(c, out, k, item), item_of(c, in, k, item), offsets, part);
    }
  }
}

// The sums pass through scratch if the output's fields cannot be written singly, or if it may be the input.
void exact_sum_segments(call *c, view *out, view *in, view *offsets, exact_start first) {
  const bool is_direct = (out->kind == VIEW_STORED || out->type->field_count == 0) && !c->works_in_place;
  view *sums = is_direct ? out : view_scratch(c, out->type, out->length);
  sum_fields(c, sums, in, offsets, first);
  if (!is_direct) assign(c, out, sums);
}

void exact_reduce_call(call *c, const impel_range *result, view *in) {
  view *offsets = open_offsets(c);
  view *out = offsets ? open_output(c, result, 0, offsets->length - 1) : open_result(c, result, 0);
  const exact_start first = open_sums(c, out, in, !offsets);
  if (!offsets) allow_chunks(c, in->length, 0);
  if (!call_start(c)) return;
  if (!offsets)
    sum_fields(c, out, in, NULL, first);
  else if (out->length > 0 && check_offsets(c, offsets, in, NULL))
    exact_sum_segments(c, out, in, offsets, first);
}

exact_start open_exact_sums(call *c, view *out, const view *in) { return open_sums(c, out, in, false); }

// Each run ends after its largest position.
void exact_reduce_runs(call *c, const reduce_runs_job *job) {
  const int64_t room = job->out_values->length;
  view *offsets = view_scratch(c, INDEX_TYPE, room + 1);
  assign(c, offsets, view_sequence(c, 0, 0, 1));
  RUN(c, reduce_runs, .out_keys = job->out_keys, .out_values = view_slice(c, offsets, 1, room + 1), .count = job->count,
      .runs = job->runs, .values = view_sequence(c, 1, 1, job->values->length),
      .op = builtin_function(c, FUNCTION_MAX, INDEX_TYPE));
  const int64_t found = fetch_scalar(c, job->count), count = found < room ? found : room;
  if (count <= 0) return;
  exact_sum_segments(c, view_slice(c, job->out_values, 0, count), (view *)job->values,
                     view_slice(c, offsets, 0, count + 1), (exact_start){0});
}
