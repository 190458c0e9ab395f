// Whether an operator is associative: (a op b) op c against a op (b op c), for some neighbours a, b and c. Elements
// that are not neighbours, or lie in different parts, never meet in the work, so they do not meet here.
#include "algorithms/parts/print.h"
#include "checking/preconditions/samples.h"

#include <math.h>
#include <string.h>

// A sample of large elements is smaller, so that it fits beside the pieces of a streamed call.
enum { MOST_TRIPLES = 256, FEWEST_TRIPLES = 2, COLUMN_BYTES = 16 << 10 };

// What is computed for each triple.
enum { FIRST, SECOND, THIRD, FIRST_TWO, LAST_TWO, FROM_LEFT, FROM_RIGHT, COLUMNS };

// Rounding can be far more than one unit in the last place, since an operator may take many steps, cancel, or compute
// a double in float. These are shares of the largest number that took part.
static const double FLOAT_ROUNDING = 0x1p-8, DOUBLE_ROUNDING = 0x1p-16;

// What the numbers of one triple show.
typedef struct findings {
  long double largest, widest_gap; // among finite floating-point numbers, and between the groupings
  bool has_floats;                 // as opposed to only doubles
  bool integers_differ;
} findings;

static long double number_at(const impel_type *type, const char *bytes) {
  long double aligned, number;
  type_convert_one(&number, type_of_kind(IMPEL_KIND_LONG_DOUBLE), memcpy(&aligned, bytes, type->size), type);
  return number;
}

// `at` is a part of the triple's first column, and `stride` leads to the same part of the next. Padding may differ
// freely, so what has no known fields is left out.
static void examine(findings *found, const impel_type *type, const char *at, size_t stride) {
  const char *left = at + FROM_LEFT * stride, *right = at + FROM_RIGHT * stride;
  if (type->field_count > 0) {
    for (const field *part = type->fields; part < type->fields + type->field_count; part++)
      for (size_t i = 0; i < part->count; i++)
        examine(found, part->type, at + part->offset + i * part->type->size, stride);
  } else if (type_is_integer(type)) {
    found->integers_differ |= memcmp(left, right, type->size) != 0;
  } else if (type_is_number(type)) {
    const long double a = number_at(type, left), b = number_at(type, right);
    if (a != b && !(isnan(a) && isnan(b)))
      found->widest_gap = fmaxl(found->widest_gap, isnan(a - b) ? INFINITY : fabsl(a - b));
    for (size_t column = 0; column < COLUMNS; column++) {
      const long double number = number_at(type, at + column * stride);
      if (isfinite(number)) found->largest = fmaxl(found->largest, fabsl(number));
    }
    found->has_floats |= type->kind == IMPEL_KIND_FLOAT;
  }
}

// An overflow in one grouping only is a kind of rounding. Rounding can also tip a choice, and so change an integer.
static bool groupings_differ(const impel_type *type, const char *triple, size_t stride) {
  findings found = {0};
  examine(&found, type, triple, stride);
  if (found.widest_gap == 0) return found.integers_differ;
  return isfinite(found.widest_gap) &&
         found.widest_gap > found.largest * (found.has_floats ? FLOAT_ROUNDING : DOUBLE_ROUNDING);
}

// Fills `starts` with the positions of the sampled triples, and returns their number.
static int64_t choose_triples(call *c, int64_t starts[MOST_TRIPLES], const view *range, parts cut) {
  const triples all = triples_of(c, range, cut);
  const int64_t fitting = FEWEST_TRIPLES + (int64_t)(COLUMN_BYTES / range->type->size);
  int64_t count = fitting < MOST_TRIPLES ? fitting : MOST_TRIPLES, kept = 0;
  if (count > all.count) count = all.count;
  for (int64_t k = 0; k < count; k++) starts[k] = sampled_position(k, count, all.count);
  const bool *is_usable =
      all.is_in_one_part && count > 0 ? download(c, elements_at(c, all.is_in_one_part, starts, count)) : NULL;
  for (int64_t k = 0; k < count; k++)
    if (!is_usable || is_usable[k]) starts[kept++] = all.origin + starts[k];
  return kept;
}

// A start of -1 stands for `init`, which is then the last triple's first element.
static const char *compute_columns(call *c, view *range, const function *op, const void *init, const int64_t *starts,
                                   int64_t count) {
  int64_t positions[3 * (MOST_TRIPLES + 1)];
  for (int64_t k = 0; k < 3 * count; k++) positions[k] = starts[k % count] + k / count;
  const bool has_init = positions[count - 1] < 0;
  if (has_init) positions[count - 1] = 0;

  view *table = view_scratch(c, range->type, COLUMNS * count), *columns[COLUMNS];
  for (int k = 0; k < COLUMNS; k++) columns[k] = view_slice(c, table, k * count, (k + 1) * count);
  if (assign(c, view_slice(c, table, 0, 3 * count), elements_at(c, range, positions, 3 * count)) && has_init)
    call_move(c, table->data + (count - 1) * table->step, c->place, init, impel_host(), range->type->size);
  assign(c, columns[FIRST_TWO], VIEW_OF(c, op, columns[FIRST], columns[SECOND]));
  assign(c, columns[LAST_TWO], VIEW_OF(c, op, columns[SECOND], columns[THIRD]));
  assign(c, columns[FROM_LEFT], VIEW_OF(c, op, columns[FIRST_TWO], columns[THIRD]));
  assign(c, columns[FROM_RIGHT], VIEW_OF(c, op, columns[FIRST], columns[LAST_TWO]));
  return download(c, table);
}

static bool report(call *c, const view *range, const function *op, int64_t start, const char *triple, size_t stride) {
  const char *words[COLUMNS];
  for (size_t k = 0; k < COLUMNS; k++) words[k] = element_in_words(c, range->type, triple + k * stride);
  char source[80] = "`.init` and the first two elements";
  if (start >= 0) snprintf(source, sizeof source, "the elements from position %lld", (long long)start);
  return REFUSE(c, OPERATOR,
                "the operator %s is not associative: %s, %s, %s give %s or %s by grouping. They are %s of %s. Do the "
                "work on single elements in an impel_map, and let the operator only combine results.",
                function_in_words(c, op), words[FIRST], words[SECOND], words[THIRD], words[FROM_LEFT],
                words[FROM_RIGHT], source, argument_text(c, range->argument));
}

bool find_broken_operator(call *c, view *range, const function *op, const void *init, parts cut) {
  const impel_type *type = range->type;
  if (!op->user || !call_is_ok(c) || (!type_is_number(type) && type->class != TYPE_STRUCT)) return call_is_ok(c);
  int64_t starts[MOST_TRIPLES + 1];
  int64_t count = choose_triples(c, starts, range, cut);
  if (init && range->length >= 2 && !cut.offsets && !cut.runs.keys) starts[count++] = -1;
  const char *table = count > 0 ? compute_columns(c, range, op, init, starts, count) : NULL;
  const size_t stride = (size_t)count * type->size;
  for (int64_t k = 0; table && k < count; k++) {
    const char *triple = table + (size_t)k * type->size;
    if (groupings_differ(type, triple, stride)) return report(c, range, op, starts[k], triple, stride);
  }
  return call_is_ok(c);
}
