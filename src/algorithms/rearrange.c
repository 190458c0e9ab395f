#include "algorithms/rearrange.h"

#include "algorithms/parts/stored.h"
#include "checking/collisions.h"

impel_status(impel_gather)(const impel_range *out, const impel_range *source, const impel_range *indices,
                           const impel_options *options) {
  call c;
  call_begin(&c, "impel_gather", options, 0);
  view *table = open_input(&c, source, 1);
  view *picked = view_permute(&c, table, open_input(&c, indices, 2));
  view *target = view_as(&c, open_output_for(&c, out, 0, picked->length, picked->type), picked->type, "the source");
  allow_in_place(&c, 0, 2);
  if (call_start(&c)) assign(&c, target, picked);
  return call_end(&c);
}

impel_status(impel_scatter)(const impel_range *out, const impel_range *in, const impel_range *indices,
                            const impel_options *options) {
  call c;
  call_begin(&c, "impel_scatter", options, 0);
  view *source = open_input(&c, in, 1);
  view *table =
      view_as(&c, open_sparse_output(&c, out, 0, out ? (int64_t)impel_length(*out) : 0), source->type, "the input");
  view *target = view_permute(&c, table, open_input_like(&c, indices, 2, source));
  if (call_start(&c) && check_written_once(&c, target, NULL)) assign(&c, target, source);
  return call_end(&c);
}

static void swap_views(call *c, view *first, view *second) {
  if (first->type->size <= MAX_SORTED_BYTES) {
    assign(c, view_pair(c, first, second), view_pair(c, second, first));
    return;
  }
  view *held = copy_of(c, first);
  assign(c, first, second);
  assign(c, second, held);
}

impel_status(impel_swap)(const impel_range *first, const impel_range *second, const impel_options *options) {
  call c;
  call_begin(&c, "impel_swap", options, 0);
  view *one = open_moved(&c, first, 0, NULL);
  view *other = open_moved(&c, second, 1, one);
  if (type_is_number(one->type) && type_is_number(other->type) && one->type != other->type)
    REFUSE(&c, TYPE, "%s holds %s and %s holds %s. Swapping needs one type.", argument_text(&c, 0), one->type->name,
           argument_text(&c, 1), other->type->name);
  other = as_stored(&c, view_as(&c, other, one->type, "the first range"));
  one = as_stored(&c, one);
  if (one->type != other->type)
    REFUSE(&c, TYPE,
           "%s and %s are stored in different types, so a swap could change their values. Swapping needs one type.",
           argument_text(&c, 0), argument_text(&c, 1));
  if (call_start(&c)) swap_views(&c, one, other);
  return call_end(&c);
}

impel_status(impel_reverse)(const impel_range *range, const impel_options *options) {
  call c;
  call_begin(&c, "impel_reverse", options, 0);
  view *whole = as_stored(&c, open_moved(&c, range, 0, NULL));
  const int64_t half = whole->length / 2;
  if (call_start(&c)) swap_views(&c, view_slice(&c, whole, 0, half), view_slice(&c, view_reversed(&c, whole), 0, half));
  return call_end(&c);
}

enum { MOST_SHIFTS = 6, LEAST_SHIFTED_BYTES = 4 << 20 }; // fewer bytes do not repay a step of their own

// Copies that are made in turn.
typedef struct copies {
  int count;
  view *to[MOST_SHIFTS + 2], *from[MOST_SHIFTS + 2];
} copies;

static void add_copy(call *c, copies *list, view *to, int64_t to_begin, view *from, int64_t from_begin,
                     int64_t length) {
  if (length == 0) return;
  list->to[list->count] = view_slice(c, to, to_begin, to_begin + length);
  list->from[list->count++] = view_slice(c, from, from_begin, from_begin + length);
}

static copies rotation_by_copy(call *c, view *whole, int64_t front) {
  const int64_t length = whole->length, back = length - front;
  view *rotated = view_scratch(c, whole->type, length);
  copies list = {0};
  add_copy(c, &list, rotated, 0, whole, front, back);
  add_copy(c, &list, rotated, back, whole, 0, front);
  add_copy(c, &list, whole, 0, rotated, 0, length);
  return list;
}

// Sets the shorter part aside. The longer one then moves only once, in steps that each fill the gap.
static copies rotation_by_shifts(call *c, view *whole, int64_t front) {
  const int64_t back = whole->length - front, gap = smaller(front, back), longer = larger(front, back);
  const bool goes_down = gap == front;
  view *held = view_scratch(c, whole->type, gap);
  copies list = {0};
  add_copy(c, &list, held, 0, whole, goes_down ? 0 : front, gap);
  for (int64_t done = 0; done < longer; done += gap) {
    const int64_t count = smaller(gap, longer - done), low = goes_down ? done : longer - done - count;
    add_copy(c, &list, whole, goes_down ? low : low + gap, whole, goes_down ? low + gap : low, count);
  }
  add_copy(c, &list, whole, goes_down ? back : 0, held, 0, gap);
  return list;
}

// Shifts would lose elements if they stopped halfway, so they are only for plain moves that need no further memory.
static void rotate(call *c, view *whole, int64_t front) {
  const int64_t gap = smaller(front, whole->length - front);
  const size_t size = whole->type->size;
  const bool is_plain = view_is_contiguous(whole) && !c->executor;
  const bool shifts = is_plain && (size_t)gap * size >= LEAST_SHIFTED_BYTES && whole->length - gap <= MOST_SHIFTS * gap;
  const copies list = (shifts ? rotation_by_shifts : rotation_by_copy)(c, whole, front);
  if (is_plain && c->backend->move_in_turn && call_is_ok(c)) {
    byte_move moves[MOST_SHIFTS + 2];
    for (int k = 0; k < list.count; k++)
      moves[k] = (byte_move){list.to[k]->data, list.from[k]->data, (size_t)list.to[k]->length * size};
    call_has_no_fault(c, c->backend->move_in_turn(&c->work, moves, list.count));
  } else {
    for (int k = 0; k < list.count; k++) assign(c, list.to[k], list.from[k]);
  }
}

impel_status(impel_rotate)(const impel_range *range, size_t middle, const impel_options *options) {
  call c;
  call_begin(&c, "impel_rotate", options, 0);
  view *whole = as_stored(&c, open_moved(&c, range, 0, NULL));
  const int64_t length = whole->length, front = (int64_t)middle;
  if (middle > (size_t)length)
    REFUSE(&c, BOUNDS, "the middle is %lld, but %s has %lld elements.", (long long)front, argument_text(&c, 0),
           (long long)length);
  if (call_start(&c)) rotate(&c, whole, front);
  return call_end(&c);
}

// A Feistel network permutes the numbers of `bits` bits. Applied until the number is below `length`, it permutes those.
IMPEL_MAP_WITH(int64_t, shuffled_position, (uint64_t key; int64_t length; int bits;), (int64_t position), {
  const int low_bits = env.bits / 2;
  const uint32_t low_mask = (1U << low_bits) - 1, high_mask = (1U << (env.bits - low_bits)) - 1;
  uint32_t low = (uint32_t)position & low_mask, high = (uint32_t)(position >> low_bits);
  do {
    for (int round = 0; round < 8; round++) {
      const uint32_t round_key = (uint32_t)(env.key * (uint64_t)(2 * round + 1) >> 32);
      uint32_t mixed = ((round % 2 ? high : low) ^ round_key) * 0x9e3779b1U;
      mixed = (mixed ^ mixed >> 15) * 0x85ebca6bU;
      mixed ^= mixed >> 16;
      if (round % 2)
        low = (low + mixed) & low_mask;
      else
        high = (high + mixed) & high_mask;
    }
    position = (int64_t)high << low_bits | low;
  } while (position >= env.length);
  return position;
});

static uint64_t spread_seed(uint64_t seed) {
  for (int round = 0; round < 3; round++) seed = (seed + 1 + (seed >> 32)) * 0xd6e8feb86659fd93U;
  return seed ^ seed >> 32;
}

view *shuffled(call *c, view *range, uint64_t seed) {
  // On fewer bits the network reaches only a few of the orders.
  enum { FEWEST_BITS = 8 };
  int bits = FEWEST_BITS;
  while (INT64_C(1) << bits < range->length) bits++;
  const function *order = LIBRARY_FUNCTION_WITH(c, shuffled_position, spread_seed(seed), range->length, bits);
  return view_permute(c, range, VIEW_OF(c, order, view_sequence(c, 0, 1, range->length)));
}

impel_status(impel_shuffle)(const impel_range *out, const impel_range *in, uint64_t seed,
                            const impel_options *options) {
  call c;
  call_begin(&c, "impel_shuffle", options, 0);
  view *source = open_input(&c, in, 1);
  view *target = view_as(&c, open_output(&c, out, 0, source->length), source->type, "the input");
  allow_in_place(&c, 0, 1);
  move_as_stored(&c, &target, &source);
  if (call_start(&c)) assign(&c, target, shuffled(&c, c.works_in_place ? copy_of(&c, source) : source, seed));
  return call_end(&c);
}
