// Finding the elements of given ranks without sorting everything. A sorted sample gives two elements that almost surely
// enclose those ranks, and only what lies between the two is sorted. If they miss, or ties swell it, everything is.
#include "algorithms/sort/rank.h"

#include "algorithms/parts/compare.h"
#include "algorithms/parts/stored.h"
#include "algorithms/rearrange.h"
#include "checking/preconditions/preconditions.h"

#include <math.h>

enum {
  SAMPLE_SEED = 1,
  SHORTEST_SAMPLED = 1 << 14,
  SHORTEST_SAMPLE = 200,
  ELEMENTS_PER_SAMPLE = 32,
  LARGEST_SAMPLE = 1 << 16
};
enum { SHORT_MIDDLE_SHARE = 24 }; // two copies of this fraction of the data fit in the spare tenth

static void sort_keys(call *c, view *keys, const function *less, workspace room) {
  const sorting what = sorting_in_place(c, keys, NULL, less);
  sort_rows(c, &what, room);
}

// Flags for the elements that surely lie before and after some ranks. Either may be null.
typedef struct fences {
  view *before, *after;
} fences;

static fences fences_around(call *c, view *keys, int64_t begin, int64_t end, const function *less, workspace room) {
  const int64_t length = keys->length;
  fences found = {NULL, NULL};
  if (length < SHORTEST_SAMPLED || end - begin > length / 4) return found;

  // For the first few ranks, a small sample leaves about as many candidates as it has elements.
  const double enough = SHORTEST_SAMPLE + 2 * sqrt((double)length) + 4 * (double)end;
  const int64_t samples = smaller(smaller(length / ELEMENTS_PER_SAMPLE, LARGEST_SAMPLE), (int64_t)enough);
  view *sample = workspace_copy(c, &room, view_slice(c, shuffled(c, keys, SAMPLE_SEED), 0, samples));
  sort_keys(c, sample, less, room);

  // A rank in the sample strays by about its square root.
  const double scale = (double)samples / (double)length, margin = 5 * sqrt((double)end * scale) + 3;
  const int64_t low = (int64_t)((double)begin * scale - margin), high = (int64_t)((double)end * scale + margin);
  if (low > 0) found.before = goes_before(c, less, keys, view_constant(c, keys->type, fetch(c, sample, low), length));
  if (high < samples)
    found.after = goes_before(c, less, view_constant(c, keys->type, fetch(c, sample, high), length), keys);
  return found;
}

view *flags_beyond_rank(call *c, view *keys, int64_t count, const function *less) {
  return fences_around(c, keys, 0, count, less, NO_WORKSPACE).after;
}

// Puts the elements of the ranks from `begin` to `end` in their places, and the others on their side of them.
static void sort_ranks(call *c, view *keys, int64_t begin, int64_t end, const function *less) {
  if (loses_values(keys)) {
    sort_keys(c, keys, less, NO_WORKSPACE);
    return;
  }
  const int64_t length = keys->length;
  const workspace room = length < SHORTEST_SAMPLED ? NO_WORKSPACE : workspace_new(c, length, keys->type->size);
  fences outside = fences_around(c, keys, begin, end, less, room);
  if (!outside.before && !outside.after) {
    sort_keys(c, keys, less, room);
    return;
  }
  // Each flag is read twice. If it stays the same, every element is selected, so none is lost when the counts add up.
  if (outside.before && !view_is_pure(outside.before)) outside.before = copy_of(c, outside.before);
  if (outside.after && !view_is_pure(outside.after)) outside.after = copy_of(c, outside.after);
  view *is_outside =
      !outside.before  ? outside.after
      : !outside.after ? outside.before
                       : VIEW_OF(c, builtin_function(c, FUNCTION_LOGICAL_OR, BOOL_TYPE), outside.before, outside.after);
  view *parted = workspace_array(c, &(workspace){room.memory, room.bytes}, keys->type, length);
  const int64_t low = outside.before ? select_and_count(c, parted, keys, outside.before) : 0;
  const int64_t high = low + select_and_count(c, view_slice(c, parted, low, length), keys, negation(c, is_outside));
  const bool has_room = high - low <= (length - high) / 2 || high - low <= length / SHORT_MIDDLE_SHARE;
  if (low <= begin && high >= end && high <= length && has_room) {
    view *rest = view_slice(c, parted, high, length);
    sort_keys(c, view_slice(c, parted, low, high), less, workspace_of(rest));
    if ((outside.after ? select_and_count(c, rest, keys, outside.after) : 0) == rest->length) {
      assign(c, keys, parted);
      return;
    }
  }
  sort_keys(c, keys, less, room);
}

static impel_status sort_part(const char *name, const impel_range *keys, size_t begin, size_t end,
                              const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES_ORDER);
  view *sorted = open_moved(&c, keys, 0, NULL);
  if (begin > end || end > (size_t)sorted->length)
    REFUSE(&c, BOUNDS, "%s is %lld, but %s has %lld elements.", argument_text(&c, 1), (long long)(begin ? begin : end),
           argument_text(&c, 0), (long long)sorted->length);
  const function *less = open_less(&c, sorted->type);
  view_as(&c, sorted, less->parameters[0], "what the order compares");
  if (!call_start(&c) || begin == end || !check_order(&c, sorted, less, WHOLE_RANGE)) return call_end(&c);
  WITH_REHEARSALS (&c, sorted) {
    const int64_t first = varied(&c, (int64_t)begin, sorted->length);
    sort_ranks(&c, sorted, first, first + (int64_t)(end - begin), less);
  }
  return call_end(&c);
}

impel_status(impel_partial_sort)(const impel_range *keys, size_t count, const impel_options *options) {
  return sort_part("impel_partial_sort", keys, 0, count, options);
}

impel_status(impel_nth_element)(const impel_range *keys, size_t position, const impel_options *options) {
  return sort_part("impel_nth_element", keys, position, position + 1, options);
}
