// Whether a comparator is a strict weak order, and whether a range is sorted by it.
#include "algorithms/parts/compare.h"
#include "algorithms/parts/print.h"
#include "checking/preconditions/samples.h"

enum {
  LARGEST_SAMPLE = 48,
  MOST_COMPARED_BYTES = 16 << 20, // a sample of large elements is smaller
  SAMPLED_SEGMENTS = 4,
  LARGEST_SWEPT_ELEMENT = 256,
};

// A few elements, and the comparator's answer for each two of them.
typedef struct sample {
  view *range;
  const function *less;
  int count;
  int64_t positions[LARGEST_SAMPLE];
  const bool *answers;
} sample;

static bool is_before(const sample *of, int a, int b) { return of->answers[a * of->count + b]; }
static bool is_tied(const sample *of, int a, int b) { return !is_before(of, a, b) && !is_before(of, b, a); }

static const char *element_at(call *c, view *range, int64_t position) {
  return element_in_words(c, range->type, fetch(c, range, position));
}

static const char *witness(call *c, const sample *of, int k) { return element_at(c, of->range, of->positions[k]); }

static void check_pair(call *c, const sample *of, int a, int b) {
  if (!is_before(of, a, b) || !is_before(of, b, a)) return;
  const char *name = function_in_words(c, of->less), *range = argument_text(c, of->range->argument);
  if (a == b)
    REFUSE(c, COMPARATOR,
           "the comparator puts an item before itself: %s is true for %s and itself, at position %lld of %s. Return "
           "false for equal items, as < and > do and <= and >= do not.",
           name, witness(c, of, a), (long long)of->positions[a], range);
  else
    REFUSE(c, COMPARATOR,
           "the comparator puts each of two items before the other: %s does so for %s and %s, at positions %lld and "
           "%lld of %s. Look at a later field only if the earlier ones are equal.",
           name, witness(c, of, a), witness(c, of, b), (long long)of->positions[a], (long long)of->positions[b], range);
}

static void check_triple(call *c, const sample *of, int a, int b, int d) {
  const bool breaks_chain = is_before(of, a, b) && is_before(of, b, d) && !is_before(of, a, d);
  const bool breaks_tie = is_tied(of, a, b) && is_tied(of, b, d) && is_before(of, a, d);
  if (!breaks_chain && !breaks_tie) return;
  REFUSE(c, COMPARATOR,
         "the comparator is not transitive: by %s, %s. Here a is %s, b is %s and c is %s, at positions %lld, %lld and "
         "%lld of %s. %s",
         function_in_words(c, of->less),
         breaks_tie ? "a ties with b and b with c, but a goes before c"
                    : "a goes before b and b before c, but not a before c",
         witness(c, of, a), witness(c, of, b), witness(c, of, d), (long long)of->positions[a],
         (long long)of->positions[b], (long long)of->positions[d], argument_text(c, of->range->argument),
         breaks_tie ? "A NaN or a tolerance does this. Give NaNs a place in the order, and compare exactly."
                    : "Compute one key from each item, and compare the keys.");
}

// The sample comes from the `length` elements that start at `begin`.
static void check_sample(call *c, view *range, const function *less, int64_t begin, int64_t length) {
  int count = length < LARGEST_SAMPLE ? (int)length : LARGEST_SAMPLE;
  while (count > 3 && (size_t)count * (size_t)count * range->type->size > MOST_COMPARED_BYTES) count--;
  const int64_t pairs = (int64_t)count * count;
  int64_t *choices = (int64_t *)call_memory_on(c, impel_host(), 2 * (size_t)pairs * sizeof *choices);
  if (!choices) return;
  sample taken = {.range = range, .less = less, .count = count};
  for (int k = 0; k < count; k++) taken.positions[k] = begin + sampled_position(k, count, length);
  for (int64_t k = 0; k < pairs; k++) {
    choices[k] = k / count;
    choices[pairs + k] = k % count;
  }
  view *elements = copy_of(c, elements_at(c, range, taken.positions, count));
  taken.answers = download(
      c, VIEW_OF(c, less, elements_at(c, elements, choices, pairs), elements_at(c, elements, choices + pairs, pairs)));

  for (int a = 0; a < count && call_is_ok(c); a++) check_pair(c, &taken, a, a);
  for (int k = 0; k < pairs && call_is_ok(c); k++) check_pair(c, &taken, k / count, k % count);
  for (int k = 0; k < pairs; k++)
    for (int d = 0; d < count && call_is_ok(c); d++) check_triple(c, &taken, k / count, k % count, d);
}

// An order on three elements is a strict weak one if it agrees with their ranks: how many go before each.
IMPEL_MAP(bool, is_inconsistent, (bool aa, bool ab, bool ba, bool bc, bool cb, bool ac, bool ca), {
  const int a = ba + ca, b = ab + cb, c = ac + bc;
  return aa || ab != (a < b) || ba != (b < a) || bc != (b < c) || cb != (c < b) || ac != (a < c) || ca != (c < a);
});

// A single odd element, such as a NaN, would slip through any sample, but shows beside its neighbours.
static void sweep_neighbours(call *c, view *range, const function *less, parts cut) {
  const triples all = triples_of(c, range, cut);
  if (all.count == 0) return;
  view *at[3];
  for (int k = 0; k < 3; k++) at[k] = view_slice(c, range, all.origin + k, all.origin + k + all.count);
  view *flags = VIEW_OF(c, LIBRARY_FUNCTION(c, is_inconsistent), VIEW_OF(c, less, at[0], at[0]),
                        VIEW_OF(c, less, at[0], at[1]), VIEW_OF(c, less, at[1], at[0]), VIEW_OF(c, less, at[1], at[2]),
                        VIEW_OF(c, less, at[2], at[1]), VIEW_OF(c, less, at[0], at[2]), VIEW_OF(c, less, at[2], at[0]));
  if (all.is_in_one_part) {
    view *within = copy_of(c, view_constant(c, BOOL_TYPE, &(bool){false}, all.count));
    RUN(c, copy, .out = within, .in = flags, .mask = all.is_in_one_part);
    flags = within;
  }
  const int64_t suspect = first_true(c, flags);
  if (suspect < all.count) check_sample(c, range, less, all.origin + suspect, 3);
}

// A bad index in a slice would be reported with the position that it has there.
static void meet_faults_of(call *c, view *range) {
  if (view_can_fault(range)) assign(c, view_discard(c, range->type, range->length), range);
}

static void check_comparator(call *c, view *range, const function *given, parts cut) {
  function *less = call_memory(c, sizeof *less);
  if (!less) return;
  *less = *given;
  less->descending = false;
  range = view_as(c, range, less->parameters[0], "what the order compares");

  const int64_t segments = cut.offsets ? cut.offsets->length - 1 : 0;
  const int64_t sampled = segments < SAMPLED_SEGMENTS ? segments : SAMPLED_SEGMENTS;
  if (!cut.offsets) check_sample(c, range, less, 0, range->length);
  for (int64_t k = 0; k < sampled; k++) {
    const int64_t segment = sampled_position(k, sampled, segments), begin = fetch_integer(c, cut.offsets, segment);
    check_sample(c, range, less, begin, fetch_integer(c, cut.offsets, segment + 1) - begin);
  }
  if ((cut.offsets || range->length > LARGEST_SAMPLE) && range->type->size <= LARGEST_SWEPT_ELEMENT)
    sweep_neighbours(c, range, less, cut);
}

bool find_broken_order(call *c, view *range, const function *less, parts cut) {
  if (!less->user || !call_is_ok(c)) return call_is_ok(c);
  if (!cut.offsets) meet_faults_of(c, range);
  check_comparator(c, range, less, cut);
  return call_is_ok(c);
}

bool find_unsorted(call *c, view *range, const function *less, const char *role) {
  meet_faults_of(c, range);
  if (less->user && call_is_ok(c)) check_comparator(c, range, less, WHOLE_RANGE);
  const int64_t position = first_out_of_order(c, range, less);
  if (!call_is_ok(c) || position == range->length) return call_is_ok(c);
  return REFUSE(c, UNSORTED,
                "%s is out of order at position %lld: in %s, %s comes after %s. Sort it first, with the `.less` and "
                "`.descending` of this call.",
                role, (long long)position, argument_text(c, range->argument), element_at(c, range, position),
                element_at(c, range, position - 1));
}
