// Each row weighs its elements and one more, and the weight is cut into equal shares. So neither one huge row nor many
// empty ones hold up a thread.
#include "algorithms/tables/flatten.h"

#include <string.h>

enum { CPU_SHARE_BYTES = 1024, GPU_SHARE_BYTES = 32 };

IMPEL_MAP(int64_t, row_length, (impel_span row), { return row.length; });

flattening plan_flattening(call *c, view *rows) {
  flattening plan = {contiguous(c, rows), view_scratch(c, INDEX_TYPE, rows->length + 1), 0};
  assign(c, plan.offsets, view_sequence(c, 0, 0, 1));
  running_total(c, view_slice(c, plan.offsets, 1, rows->length + 1),
                VIEW_OF(c, LIBRARY_FUNCTION(c, row_length), plan.rows));
  plan.total = fetch_integer(c, plan.offsets, rows->length);
  return plan;
}

IMPEL_SHARED(enum {PREFETCHED_ROW = 8};);

// Copies the elements from `first` up to `last` of a row. Bytes may be signed on one side and unsigned on the other.
IMPEL_SHARED(static inline void copy_part(impel_span out, int64_t offset, impel_span row, int64_t first, int64_t last) {
  const uint64_t element = out.memory.element, size = element >> 8;
  const bool are_bytes = size == 1 && row.memory.element >> 8 == 1;
  memcpy(impel_span_element(out, offset + first, element, 0),
         impel_span_element(row, first, are_bytes ? row.memory.element : element, 0), (size_t)(last - first) * size);
});

// clang-format off
IMPEL_EFFECT_WITH(copy_share, (impel_span rows, offsets; impel_writable_span out; int64_t weight;),
                  (int64_t begin, int64_t row), {
  for (const int64_t end = begin + env.weight; row < env.rows.length; row++) {
    const int64_t offset = impel_at(int64_t, env.offsets, row), start = offset + row;
    if (start >= end) return;
    if (row + PREFETCHED_ROW < env.rows.length)
      IMPEL_NATIVE_ELSE(__builtin_prefetch(impel_at(impel_span, env.rows, row + PREFETCHED_ROW).memory.data), (void)0);
    const impel_span source = impel_at(impel_span, env.rows, row);
    const int64_t first = begin > start ? begin - start : 0;
    const int64_t last = end - start < source.length ? end - start : source.length;
    if (first < last) copy_part(impel_read_only(env.out), offset, source, first, last);
  }
});
// clang-format on

void flatten(call *c, const view *out, const flattening *plan) {
  if (plan->total == 0 || !call_is_ok(c)) return;
  const int64_t row_count = plan->rows->length, size = (int64_t)out->type->size;
  const int64_t weight = ((c->place.kind == IMPEL_PLACE_HOST ? CPU_SHARE_BYTES : GPU_SHARE_BYTES) + size - 1) / size;
  view *begins = view_sequence(c, 0, weight, (plan->total + row_count + weight - 1) / weight);
  view *row_ends = VIEW_OF(c, builtin_function(c, FUNCTION_PLUS, INDEX_TYPE),
                           view_slice(c, plan->offsets, 1, row_count + 1), view_sequence(c, 1, 1, row_count));
  view *first_rows = view_scratch(c, INDEX_TYPE, begins->length);
  RUN(c, search, .out = first_rows, .sorted = row_ends, .queries = begins,
      .less = builtin_function(c, FUNCTION_LESS, INDEX_TYPE), .upper = true);
  const impel_writable_span target = {out->length, span_of_view(out).memory};
  const function *copy =
      LIBRARY_FUNCTION_WITH(c, copy_share, span_of_view(plan->rows), span_of_view(plan->offsets), target, weight);
  RUN(c, copy, .in = VIEW_OF(c, copy, begins, first_rows));
}

impel_status impel_flatten_typed(const impel_range *values, const impel_range *offsets, const impel_type *type,
                                 const impel_range *rows, const impel_options *options) {
  call c;
  call_begin(&c, "impel_flatten", options, 0);
  if (!type) REFUSE(&c, ARGUMENT, "it has no element type.");
  if (!type) return call_end(&c);
  view *source = view_as(&c, open_input(&c, rows, 3), type_of_span(false), "a row");
  view *room = view_as(&c, open_room_for(&c, values, 0, INT64_MAX, type), type, "an element of a row");
  view *bounds = open_output_for(&c, offsets, 1, source->length + 1, INDEX_TYPE);
  if (!call_start(&c)) return call_end(&c);
  WITH_REHEARSALS (&c, source) {
    const flattening plan = plan_flattening(&c, source);
    check_holds_count(&c, bounds, plan.total);
    if (!check_room(&c, room, plan.total)) continue;
    view *flat = view_is_contiguous(room) ? view_slice(&c, room, 0, plan.total) : view_scratch(&c, type, plan.total);
    flatten(&c, flat, &plan);
    if (!view_is_contiguous(room)) assign(&c, room, flat);
    assign(&c, bounds, plan.offsets);
  }
  return call_end(&c);
}
