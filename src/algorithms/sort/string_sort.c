// A radix sort from the front. Each round sorts by seven more bytes, within the groups of strings that are still tied,
// and first skips the bytes that a whole group shares. What a few rounds leave is sorted by comparisons.
#include "algorithms/sort/string_sort.h"

#include "algorithms/tables/flatten.h"
#include "call/keys/strings.h"
#include "core/key_code.h"

enum { MOST_ROUNDS = 8, FEWEST_FOR_A_ROUND = 1024 };

// clang-format off
IMPEL_SHARED(
  // A digit has seven bytes, and then how many the string has from there on, up to eight.
  enum { DIGIT_BYTES = 7 };

  IMPEL_INLINE uint64_t digit_of(uint64_t bytes, int64_t left) {
    return bytes >> 8 << 8 | (uint64_t)(left <= DIGIT_BYTES ? left : DIGIT_BYTES + 1);
  }

  IMPEL_INLINE uint64_t digit_in(impel_span string, int64_t depth) {
    return string.length > depth ? digit_of(impel_string_word(string, depth), string.length - depth) : 0;
  }

  IMPEL_INLINE uint32_t depth_of_split(impel_span string, impel_span leader, int64_t known) {
    const int64_t depth = string.memory.data == leader.memory.data && string.length == leader.length
                              ? string.length
                              : impel_shared_length(string, leader, known);
    return depth < UINT32_MAX ? (uint32_t)depth : UINT32_MAX;
  }
);
// clang-format on

IMPEL_MAP_WITH(uint64_t, digit_at, (uint64_t flips;), (impel_span string, uint32_t depth),
               { return digit_in(string, depth) ^ env.flips; });
IMPEL_MAP(int64_t, split_from, (impel_span string, impel_span leader), { return depth_of_split(string, leader, 0); });

// A CPU runs this over many strings before it reads any.
IMPEL_MAP_WITH(impel_span, prefetched, (int64_t depth;), (impel_span string), {
  IMPEL_NATIVE_ELSE(__builtin_prefetch((const char *)string.memory.data + env.depth), (void)0);
  IMPEL_NATIVE_ELSE(__builtin_prefetch((const char *)string.memory.data + env.depth + 3 * (int64_t)DIGIT_BYTES),
                    (void)0);
  return string;
});

// Notes where a string parts from its group's leader, and its digit there.
IMPEL_EFFECT_WITH(note_split, (impel_writable_span splits, digits; int64_t known;),
                  (int64_t i, impel_span string, impel_span leader), {
                    const uint32_t split = depth_of_split(string, leader, env.known);
                    impel_at(uint32_t, env.splits, i) = split;
                    impel_at(uint64_t, env.digits, i) = digit_in(string, split);
                  });

// Up to its split a string has its leader's bytes, so its digit at the group's depth needs no second look at it.
IMPEL_MAP_WITH(uint64_t, digit_at_depth, (impel_span depths, leading_digits; uint64_t flips;),
               (uint64_t at_split, uint32_t split, uint32_t group), {
                 const int64_t shared = split - impel_at(uint32_t, env.depths, group);
                 const int shift = 8 * (int)(shared < DIGIT_BYTES ? shared : DIGIT_BYTES);
                 const uint64_t leading = impel_at(uint64_t, env.leading_digits, group) & ~(UINT64_MAX >> shift);
                 return digit_of(leading | at_split >> shift, shared + (uint8_t)at_split) ^ env.flips;
               });

IMPEL_MAP(bool, starts_run, (bool leads, uint64_t before, uint64_t digit), { return leads | (before != digit); });
IMPEL_MAP_WITH(bool, is_tied, (uint64_t flips;), (uint64_t digit, bool starts, bool next_starts),
               { return ((uint8_t)(digit ^ env.flips) > DIGIT_BYTES) & !(starts & next_starts); });

// The strings that are still tied, in their order so far. The arrays keep their full lengths.
typedef struct ties {
  int64_t count, group_count;
  view *places, *positions; // in the result, and in the input
  view *digits;
  view *leads, *offsets; // of the groups
} ties;

static view *first(call *c, const view *array, int64_t count) { return view_slice(c, array, 0, count); }

static impel_writable_span writable_span_of(const view *array) {
  const impel_span span = span_of_view(array);
  return (impel_writable_span){span.length, span.memory};
}

static void set_flags(call *c, view *flags, bool value) {
  assign(c, flags, view_constant(c, BOOL_TYPE, &value, flags->length));
}

// Drops the strings that have found their places, and makes a group of each run of equal digits.
static void find_ties(call *c, ties *left, uint64_t flips, workspace spare) {
  const int64_t count = left->count;
  view *starts = workspace_array(c, &spare, BOOL_TYPE, count + 1), *tied = workspace_array(c, &spare, BOOL_TYPE, count);
  set_flags(c, first(c, starts, 1), true);
  set_flags(c, view_slice(c, starts, count, count + 1), true);
  assign(c, view_slice(c, starts, 1, count),
         VIEW_OF(c, LIBRARY_FUNCTION(c, starts_run), view_slice(c, left->leads, 1, count),
                 first(c, left->digits, count - 1), view_slice(c, left->digits, 1, count)));
  assign(c, tied,
         VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, is_tied, flips), first(c, left->digits, count), first(c, starts, count),
                 view_slice(c, starts, 1, count + 1)));
  view *places = first(c, left->places, count), *positions = first(c, left->positions, count);
  left->count = select_and_count(c, places, places, tied);
  if (left->count == 0) return;
  select_and_count(c, positions, positions, tied);
  select_and_count(c, left->leads, first(c, starts, count), tied);
  left->group_count =
      select_and_count(c, left->offsets, view_sequence(c, 0, 1, left->count), first(c, left->leads, left->count));
  assign(c, view_slice(c, left->offsets, left->group_count, left->group_count + 1),
         view_sequence(c, left->count, 0, 1));
}

static void sort_groups(call *c, const ties *left, view *keys, const function *less, workspace spare) {
  sort_rows(c,
            &(sorting){{keys, first(c, left->positions, left->count)},
                       first(c, left->offsets, left->group_count + 1),
                       less,
                       .drops_keys = type_is_string(keys->type)},
            spare);
}

// Strings lie all over memory, so this reads each only once.
static void make_next_digits(call *c, const ties *left, view *strings, int64_t known, uint64_t flips, workspace spare) {
  static const uint32_t before_first = UINT32_MAX;
  const impel_type *number = left->positions->type;
  const int64_t count = left->count, group_count = left->group_count;
  view *groups = workspace_array(c, &spare, number, count), *splits = workspace_array(c, &spare, number, count);
  view *depths = workspace_array(c, &spare, number, group_count), *digits = first(c, left->digits, count);
  view *leading_digits = workspace_array(c, &spare, digits->type, group_count);
  RUN(c, scan, .out = groups, .in = view_as(c, first(c, left->leads, count), number, ""),
      .op = builtin_function(c, FUNCTION_PLUS, number), .init = &before_first);
  const function *fetched = LIBRARY_FUNCTION_WITH(c, prefetched, known);
  view *leaders =
      copy_of(c, view_permute(c, strings, view_permute(c, left->positions, first(c, left->offsets, group_count))));
  // A processor drops some prefetches that come so fast, and a second turn makes up for them.
  view *own = VIEW_OF(c, fetched, view_permute(c, strings, first(c, left->positions, count)));
  RUN(c, copy,
      .in = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, note_split, writable_span_of(splits), writable_span_of(digits), known),
                    view_sequence(c, 0, 1, count), VIEW_OF(c, fetched, own), view_permute(c, leaders, groups)));
  RUN(c, reduce_segments, .out = depths, .in = splits, .offsets = first(c, left->offsets, group_count + 1),
      .op = builtin_function(c, FUNCTION_MIN, number));
  assign(c, leading_digits, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, digit_at, 0), VIEW_OF(c, fetched, leaders), depths));
  call_release(c, leaders->data);
  assign(c, digits,
         VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, digit_at_depth, span_of_view(depths), span_of_view(leading_digits), flips),
                 digits, splits, groups));
}

static int64_t shared_by_all(call *c, view *strings) {
  const view *shared = view_scalar(c, INDEX_TYPE);
  view *leader = view_permute(c, strings, view_sequence(c, 0, 0, strings->length));
  RUN(c, reduce, .result = shared, .in = VIEW_OF(c, LIBRARY_FUNCTION(c, split_from), strings, leader),
      .op = builtin_function(c, FUNCTION_MIN, INDEX_TYPE));
  return fetch_scalar(c, shared);
}

// Most often a few strings show that there is no common prefix.
static void make_first_digits(call *c, const ties *all, view *strings, uint64_t flips) {
  const int64_t depth = shared_by_all(c, first(c, strings, FEWEST_FOR_A_ROUND)) > 0 ? shared_by_all(c, strings) : 0;
  assign(c, all->digits,
         VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, digit_at, flips), strings, view_sequence(c, depth, 0, all->count)));
}

bool sorts_as_strings(const call *c, const view *keys, const function *less) {
  return is_string_order(less) && keys->length >= FEWEST_FOR_A_ROUND && keys->length <= UINT32_MAX && !keys->limit &&
         !c->is_asynchronous && !call_is_chunked(c);
}

view *sorted_string_positions(call *c, view *strings, const function *less) {
  const impel_type *position_type = type_of_kind(IMPEL_KIND_UINT32), *digit_type = type_of_kind(IMPEL_KIND_UINT64);
  const int64_t count = strings->length;
  // Many kernels read the strings, and a GPU would compile each of them anew for every lazy range.
  if (c->place.kind == IMPEL_PLACE_DEVICE) strings = contiguous(c, strings);
  const uint64_t flips = less->descending ? UINT64_MAX : 0;
  view *each = view_as(c, view_sequence(c, 0, 1, count), position_type, ""),
       *order = view_scratch(c, position_type, count);
  ties left = {count,
               .places = copy_of(c, each),
               .positions = copy_of(c, each),
               .digits = view_scratch(c, digit_type, count),
               .leads = view_scratch(c, BOOL_TYPE, count),
               .offsets = view_scratch(c, INDEX_TYPE, count / 2 + 1)};
  // A group has at least two strings, so this holds the arrays of make_next_digits, and the spares of a sort.
  const workspace spare =
      workspace_new(c, count, 2 * position_type->size + (position_type->size + digit_type->size) / 2);
  const function *by_digits = builtin_function(c, FUNCTION_LESS, digit_type);
  set_flags(c, left.leads, false);
  make_first_digits(c, &left, strings, flips);
  sort_rows(c, &(sorting){{left.digits, left.positions}, .less = by_digits}, spare);
  assign(c, order, left.positions);
  for (int64_t round = 1; call_is_ok(c); round++) {
    find_ties(c, &left, flips, spare);
    if (left.count == 0) break;
    view *positions = first(c, left.positions, left.count);
    const bool is_last = round == MOST_ROUNDS || left.count < FEWEST_FOR_A_ROUND;
    if (is_last) {
      sort_groups(c, &left, view_permute(c, strings, positions), less, spare);
    } else {
      make_next_digits(c, &left, strings, round * DIGIT_BYTES, flips, spare);
      sort_groups(c, &left, first(c, left.digits, left.count), by_digits, spare);
    }
    assign(c, view_permute(c, order, first(c, left.places, left.count)), positions);
    if (is_last) break;
  }
  return order;
}
