#include "algorithms/axes.h"

#include "algorithms/exact_sum.h"
#include "algorithms/sort/sort.h"
#include "checking/preconditions/preconditions.h"

#include <math.h>
#include <stdlib.h>

static range_shape shape_or_line(const view *range) {
  return range->shape ? *range->shape : (range_shape){1, {range->length}};
}

axis_cut *open_axis(call *c, const view *in) {
  if (CALL_HAS(c, SEGMENTS) || CALL_HAS(c, KEYS))
    REFUSE(c, ARGUMENT, "`.axis` and `.%s` both cut the input into parts. Give one of them.",
           CALL_HAS(c, KEYS) ? "keys" : "segments");
  const range_shape shape = shape_or_line(in);
  const int axis = axis_number(&shape, CALL_HAS(c, AXIS) ? c->options->axis : 0);
  char words[SHAPE_TEXT_BYTES];
  if (axis < 0)
    REFUSE(c, ARGUMENT, "`.axis` is %d, but %s has the shape %s. Give it its axes with impel_shaped.", c->options->axis,
           argument_text(c, in->argument), shape_text(&shape, words));
  axis_cut *cut = call_is_ok(c) ? call_memory(c, sizeof *cut) : NULL;
  if (!cut) return NULL;
  *cut = (axis_cut){.outer = 1, .length = shape.extent[axis], .inner = 1};
  for (int k = 0; k < shape.axis_count; k++)
    if (k != axis) *(k < axis ? &cut->outer : &cut->inner) *= shape.extent[k];
  return cut;
}

view *line_by_line(call *c, view *range, const axis_cut *cut) {
  const grid_layout turned = {3, {cut->outer, cut->inner, cut->length}, {cut->length * cut->inner, 1, cut->inner}, 0};
  return range && cut->inner > 1 && cut->length > 1 && range->length > 0 ? view_laid_out(c, range, &turned) : range;
}

view *line_offsets(call *c, const axis_cut *cut) { return view_sequence(c, 0, cut->length, line_count(cut) + 1); }

void check_result_shape(call *c, const view *out, const view *in, int64_t along) {
  if (!out->shape || !call_is_ok(c)) return;
  range_shape wanted = shape_or_line(in);
  wanted.extent[axis_number(&wanted, CALL_HAS(c, AXIS) ? c->options->axis : 0)] = along;
  char found_text[SHAPE_TEXT_BYTES], wanted_text[SHAPE_TEXT_BYTES];
  if (!shapes_match(out->shape, &wanted))
    REFUSE(c, BOUNDS, "%s has the shape %s, but the results have the shape %s.", argument_text(c, out->argument),
           shape_text(out->shape, found_text), shape_text(&wanted, wanted_text));
}

// ---- Folds

// A scan and a reduction round differently. So where a chunk has nothing negative, its sums stop at the one from which
// the next chunk starts, and never fall. These ceilings follow the carries, and a NaN among them is no limit.
static bool needs_ceilings(const function *op, const axis_cut *cut) {
  return cut->scans && op->kind == FUNCTION_PLUS &&
         (op->result->kind == IMPEL_KIND_FLOAT || op->result->kind == IMPEL_KIND_DOUBLE);
}

IMPEL_MAP(double, ceiling_of, (double lowest, double sum), { return lowest < 0 ? (double)NAN : sum; });

static view *with_ceilings(call *c, view *carries, view *in, const axis_cut *chunks) {
  view *both = view_slice(c, carries, 0, carries->length);
  both->length *= 2;
  view *ceilings = view_slice(c, both, carries->length, both->length);
  RUN(c, fold_axis, .out = ceilings, .in = in, .op = builtin_function(c, FUNCTION_MIN, in->type), .cut = chunks);
  assign(c, ceilings, VIEW_OF(c, LIBRARY_FUNCTION(c, ceiling_of), ceilings, carries));
  return both;
}

// Where lines are too few to occupy the back end, it takes them in chunks. Returns null if it takes them whole, and
// else the total of each chunk, with room for any ceilings. `*cuts` then has the cut of the chunks and that of
// their totals.
static view *chunk_totals(call *c, view *in, const function *op, axis_cut *cut, axis_cut **cuts) {
  cut->chunk = c->backend->axis_chunk(cut, in->type->size);
  if (cut->chunk >= cut->length) cut->chunk = cut->length;
  axis_cut *both = cut->chunk < cut->length ? call_memory(c, 2 * sizeof *both) : NULL;
  if (!both) return NULL;
  both[0] = (axis_cut){cut->outer, cut->length, cut->inner, .chunk = cut->chunk};
  both[1] = (axis_cut){cut->outer, (cut->length - 1) / cut->chunk + 1, cut->inner, .scans = cut->scans};
  *cuts = both;
  const int64_t count = line_count(cut) * both[1].length;
  view *totals = view_slice(c, view_scratch(c, in->type, needs_ceilings(op, cut) ? 2 * count : count), 0, count);
  RUN(c, fold_axis, .out = totals, .in = in, .op = op, .cut = &both[0]);
  return totals;
}

static void fold_lines(call *c, view *out, view *in, const function *op, const void *init, axis_cut *cut) {
  axis_cut *cuts = NULL;
  view *totals = call_is_ok(c) ? chunk_totals(c, in, op, cut, &cuts) : NULL;
  if (totals) fold_lines(c, cut->scans ? totals : out, totals, op, init, &cuts[1]);
  if (totals && needs_ceilings(op, cut)) totals = with_ceilings(c, totals, in, &cuts[0]);
  if (cut->scans || !totals)
    RUN(c, fold_axis, .out = out, .in = in, .carries = totals, .op = op, .init = init, .cut = cut);
}

// The extents decide how many passes there are, so a record gets those of short and of long lines.
static void fold_any_lines(call *c, view *out, view *in, const function *op, const void *init, axis_cut *cut) {
  static const int64_t lengths[] = {2, 16, 1 << 16, INT64_C(1) << 30};
  WITH_REHEARSALS (c, in) {
    const int64_t choice = varied(c, 0, sizeof lengths / sizeof *lengths);
    axis_cut other = *cut;
    if (choice > 0)
      other = (axis_cut){1, lengths[choice - 1], cut->inner > 1 ? 2 : 1, .scans = cut->scans,
                         .is_exclusive = cut->is_exclusive};
    fold_lines(c, out, in, op, init, c->is_rehearsal ? &other : cut);
  }
}

// The lines of a transposed matrix are best read as the other lines of the matrix itself.
static view *as_it_lies(call *c, view *in, axis_cut *cut) {
  const grid_layout *places = whole_layout_of(in);
  if (!places || places->axis_count != 2 || llabs(places->stride[0]) >= llabs(places->stride[1]) ||
      places->stride[0] == 0 || (cut->outer > 1 && cut->inner > 1) || places->extent[cut->outer > 1] != cut->length ||
      line_count(cut) == 1)
    return in;
  const grid_layout flipped = {
      2, {places->extent[1], places->extent[0]}, {places->stride[1], places->stride[0]}, places->offset};
  *cut = (axis_cut){cut->inner, cut->length, .inner = cut->outer};
  return view_laid_out(c, in->children[0], &flipped);
}

void reduce_lines(call *c, view *out, view *in, const function *op, const void *init, axis_cut *cut) {
  if (in->type->size > MAX_AXIS_BYTES) {
    view *lines = line_by_line(c, in, cut), *offsets = line_offsets(c, cut);
    RUN(c, reduce_segments, .out = out, .in = lines, .offsets = offsets, .op = op, .init = init);
    return;
  }
  in = as_it_lies(c, in, cut);
  fold_any_lines(c, out, in, op, init, cut);
}

static bool check_lines(call *c, view *in, const function *op, const void *init, const axis_cut *cut) {
  return !c->work.checks_fully ||
         check_operator(c, line_by_line(c, in, cut), op, init, (parts){.offsets = line_offsets(c, cut)});
}

void reduce_along_axis(call *c, const impel_range *result, view *in) {
  axis_cut *cut = open_axis(c, in);
  if (!cut) return;
  view *out = open_output(c, result, 0, line_count(cut));
  check_result_shape(c, out, in, 1);
  if (sums_exactly(c)) {
    const exact_start first = open_exact_sums(c, out, in);
    if (call_start(c) && out->length > 0)
      exact_sum_segments(c, out, line_by_line(c, in, cut), line_offsets(c, cut), first);
    return;
  }
  const function *op = open_op(c, in->type, out->type);
  const void *empty = open_start(c, op, out->type);
  in = view_as(c, in, op->result, "the accumulator");
  out = view_as(c, out, op->result, "the accumulator");
  const void *init = open_init(c, op->result);
  if (cut->length == 0 && out->length > 0 && !empty)
    REFUSE(c, ARGUMENT,
           "the axis is empty, and the operator has no value of its own to start from. Give one with `.init`.");
  if (!call_start(c) || out->length == 0) return;
  if (cut->length == 0)
    assign(c, out, view_constant(c, op->result, empty, out->length));
  else if (check_lines(c, in, op, init, cut))
    reduce_lines(c, out, in, op, init, cut);
}

void scan_along_axis(call *c, const scan_job *whole, axis_cut *cut) {
  view *in = (view *)whole->in, *out = (view *)whole->out;
  if (in->length == 0 || !check_lines(c, in, whole->op, whole->init, cut)) return;
  if (cut->inner > 1 && in->type->size <= MAX_AXIS_BYTES) {
    cut->scans = true;
    cut->is_exclusive = whole->exclusive;
    fold_any_lines(c, out, in, whole->op, whole->init, cut);
    return;
  }
  out = line_by_line(c, out, cut);
  in = line_by_line(c, in, cut);
  const view *offsets = line_offsets(c, cut);
  RUN(c, scan, out, in, whole->op, whole->init, whole->exclusive, .offsets = offsets);
}

// ---- Positions and ranks

IMPEL_MAP_WITH(int64_t, index_in_line, (int64_t length;), (int64_t position), { return position % env.length; });

view *as_indices_in_lines(call *c, view *out, const axis_cut *cut) {
  return view_mapped_output(c, LIBRARY_FUNCTION_WITH(c, index_in_line, cut->length), out);
}

void top_k_along_axis(call *c, view *out, view *in, view *values, const function *less) {
  const axis_cut *cut = open_axis(c, in);
  if (!cut) return;
  const int64_t lines = line_count(cut), wanted = lines > 0 ? out->length / lines : 0;
  if (wanted * lines != out->length || wanted > cut->length)
    REFUSE(c, BOUNDS, "%s has %lld elements. It needs the same number, at most %lld, for each of %lld lines.",
           argument_text(c, out->argument), (long long)out->length, (long long)cut->length, (long long)lines);
  if (lines > 0) check_result_shape(c, out, in, wanted);
  if (!call_start(c) || wanted == 0) return;
  view *keys = line_by_line(c, in, cut), *offsets = line_offsets(c, cut);
  if (!check_order(c, keys, less, (parts){.offsets = offsets})) return;
  const rows source = {keys, values ? line_by_line(c, values, cut) : NULL};
  const rows both = sorted_copy(c, &(sorting){source, offsets, less, .drops_keys = values != NULL}, NO_WORKSPACE);
  view *sorted = values ? both.values : both.keys;
  const grid_layout firsts = {3, {cut->outer, wanted, cut->inner}, {cut->inner * cut->length, 1, cut->length}, 0};
  assign(c, out, view_laid_out(c, sorted, &firsts));
}
