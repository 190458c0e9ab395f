#include "checking/collisions.h"

#include "call/functions.h"
#include "call/operands.h"
#include "call/run.h"

#include <impel/atomic.h>

// Sets or clears the bit of a place. The result is 0, or one more than the place if it sets a bit that was set.
IMPEL_MAP_WITH(int64_t, marked_again, (uint32_t * bits; int64_t length; bool clears;), (int64_t place), {
  const uint32_t bit = 1U << (place & 31);
  if (place < 0 || place >= env.length) return 0;
  if (!env.clears) return impel_atomic_or(env.bits + place / 32, bit) & bit ? place + 1 : 0;
  impel_atomic_exchange(env.bits + place / 32, 0);
  return 0;
});

// Reading these places is a fault if one lies outside the array.
static view *checked_against(call *c, view *places, int64_t array_length) {
  view *checked = view_permute(c, view_sequence(c, 0, 1, array_length), places);
  checked->argument = places->argument;
  return checked;
}

// A bad index and a repeated one are both faults, so a queue need not wait to learn of them. Only the words that are
// used get cleared, so a few indices into a long array take little time.
static void mark_places(call *c, view *places, int64_t array_length) {
  const int argument = places->argument;
  void *bits = view_scratch(c, type_of_kind(IMPEL_KIND_UINT32), array_length / 32 + 1)->data;
  places = checked_against(c, places, array_length);
  for (int pass = 0; pass < 2; pass++) {
    view *marks = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, marked_again, bits, array_length, pass == 0), places);
    view *lookup = view_permute(c, view_sequence(c, 0, 1, 1), marks);
    lookup->argument = REPEATED_INDEX + argument;
    lookup->limit = c->limit;
    RUN(c, copy, .out = view_discard(c, INDEX_TYPE, places->length), .in = lookup);
  }
  c->has_marked_places = true;
  call_await_faults(c);
  if (!c->is_asynchronous) call_release(c, bits);
}

// A place outside the array is a fault of its own, which the work reports.
IMPEL_MAP_WITH(bool, is_same_place, (int64_t length;), (int64_t first, int64_t second),
               { return first == second && first >= 0 && first < env.length; });

static view *stored_indices(call *c, view *indices) {
  view *stored = view_scratch(c, INDEX_TYPE, indices->length);
  RUN(c, copy, .out = stored, .in = indices);
  return stored;
}

// The places are sorted, with their writers beside them, and a collision is then two equal neighbours.
static void check_places(call *c, view *places, view *writers, int64_t array_length) {
  const int argument = places->argument;
  const int64_t count = places->length;
  places = stored_indices(c, c->moves_elements ? checked_against(c, places, array_length) : places);
  writers = stored_indices(c, writers);
  const function *less = builtin_function(c, FUNCTION_LESS, INDEX_TYPE);
  RUN(c, sort, .keys = places, .values = writers, .less = less);
  view *repeats = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, is_same_place, array_length), view_slice(c, places, 0, count - 1),
                          view_slice(c, places, 1, count));
  const int64_t at = first_true(c, repeats);
  int64_t place, both[2];
  if (at == repeats->length) return;
  if (call_move(c, &place, impel_host(), places->data + at * places->step, c->place, sizeof place) &&
      call_move(c, both, impel_host(), writers->data + at * writers->step, c->place, sizeof both))
    REFUSE(c, COLLISION,
           "in %s, indices [%lld] and [%lld] are both %lld, so that element is written twice and either write may "
           "win. Make the indices differ, or combine the values with impel_reduce_by_unsorted_key.",
           argument_text(c, argument), (long long)both[0], (long long)both[1], (long long)place);
}

// The elements `writers` of the output land on the elements `places` of `target`. The two are one view until a
// permutation comes between.
static void follow_writes(call *c, view *target, view *places, view *writers) {
  if (target->kind == VIEW_STORED && places != writers) {
    if (c->work.checks_fully || c->chunking.spans_devices) // marks would lie on one device
      check_places(c, places, writers, target->length);
    else
      mark_places(c, places, target->length);
  }
  if (target->kind == VIEW_PERMUTE) {
    view *indices = target->children[1]; // read in order where that will do, so that they can stream
    const bool is_in_order = places->kind == VIEW_SEQUENCE && places == writers;
    view *moved = is_in_order ? view_slice(c, indices, 0, places->length) : view_permute(c, indices, places);
    moved->argument = target->argument;
    follow_writes(c, target->children[0], moved, writers);
    return;
  }
  for (int i = 0; i < target->child_count && call_is_ok(c); i++) follow_writes(c, target->children[i], places, writers);
}

static bool holds_permute(const view *range) {
  for (int i = 0; i < range->child_count; i++)
    if (holds_permute(range->children[i])) return true;
  return range->kind == VIEW_PERMUTE && !view_is_laid_out(range);
}

bool find_collision(call *c, view *out, view *mask) {
  if (out->length < 2 || !holds_permute(out)) return call_is_ok(c);
  view *writers = view_sequence(c, 0, 1, out->length);
  if (mask) {
    view *chosen = view_scratch(c, INDEX_TYPE, out->length);
    writers = view_slice(c, chosen, 0, select_and_count(c, chosen, writers, mask));
  }
  if (writers->length > 1 && call_is_ok(c)) follow_writes(c, out, writers, writers);
  return call_is_ok(c);
}

bool check_outputs_for_collisions(call *c) {
  for (operand *each = c->operands; each && call_is_ok(c); each = each->next) {
    // Work in place would lose its input before the count is known.
    if (!each->is_counted && !(allowed_aliases(c, each) && c->works_in_place && each->mode == WRITES)) continue;
    each->is_counted = false;
    find_collision(c, view_slice(c, each->range, 0, each->written), NULL);
  }
  return call_is_ok(c);
}

bool check_moved_once(call *c) {
  for (operand *each = c->operands; each; each = each->next)
    if (each->range && (each->mode == UPDATES || (c->works_in_place && allowed_aliases(c, each))))
      find_collision(c, each->range, NULL);
  return call_is_ok(c);
}
