// A radix sort from the front. Each round sorts by seven more bytes, within the groups of strings that are still tied,
// and first skips the bytes that a whole group shares. What a few rounds leave is sorted by comparisons.
#include "algorithms/sort/string_sort.h"

#include "algorithms/tables/flatten.h"
#include "call/keys/strings.h"
#include "core/key_code.h"

enum { MOST_ROUNDS = 8, FEWEST_FOR_A_ROUND = 1024 };

// A digit has seven bytes, and then how many the string has from there on, up to eight.
IMPEL_SHARED(enum {DIGIT_BYTES = 7};);

IMPEL_MAP_WITH(uint64_t, digit_at, (uint64_t flips;), (impel_span string, int64_t depth), {
  const int64_t left = string.length - depth;
  const uint64_t bytes = left > 0 ? impel_string_word(string, depth) >> 8 << 8 : 0;
  return (bytes | (uint64_t)(left <= DIGIT_BYTES ? left : DIGIT_BYTES + 1)) ^ env.flips;
});

IMPEL_MAP_WITH(int64_t, shared_length, (int64_t known;), (impel_span string, impel_span leader), {
  return string.memory.data == leader.memory.data && string.length == leader.length
             ? string.length
             : impel_shared_length(string, leader, env.known);
});

// A CPU runs this over many strings before it reads any.
IMPEL_MAP_WITH(impel_span, prefetched, (int64_t depth;), (impel_span string), {
  IMPEL_NATIVE_ELSE(__builtin_prefetch((const char *)string.memory.data + env.depth), (void)0);
  return string;
});

IMPEL_SHARED(static inline bool starts_tie(impel_span digits, impel_span groups, int64_t i) {
  return i == 0 || i == digits.length || impel_at(uint64_t, digits, i) != impel_at(uint64_t, digits, i - 1) ||
         impel_at(uint32_t, groups, i) != impel_at(uint32_t, groups, i - 1);
});

IMPEL_MAP_WITH(bool, leads_tie, (impel_span digits, groups;), (int64_t i),
               { return starts_tie(env.digits, env.groups, i); });
IMPEL_MAP_WITH(bool, is_tied, (impel_span digits, groups; uint64_t flips;), (int64_t i), {
  const bool goes_on = (uint8_t)(impel_at(uint64_t, env.digits, i) ^ env.flips) > DIGIT_BYTES;
  return goes_on && !(starts_tie(env.digits, env.groups, i) && starts_tie(env.digits, env.groups, i + 1));
});

// The strings that are still tied, in their order so far. The arrays keep their full lengths.
typedef struct ties {
  int64_t count, group_count;
  view *places, *positions; // in the result, and in the input
  view *digits, *groups;    // the groups count from 0
  view *leads, *offsets;
} ties;

static view *first(call *c, const view *array, int64_t count) { return view_slice(c, array, 0, count); }

// Drops the strings that have found their places, and makes a group of each run of equal digits.
static void find_ties(call *c, ties *left, uint64_t flips) {
  const impel_span digits = span_of_view(first(c, left->digits, left->count)), groups = span_of_view(left->groups);
  view *each = view_sequence(c, 0, 1, left->count);
  view *both = view_pair(c, first(c, left->places, left->count), first(c, left->positions, left->count));
  left->count =
      select_and_count(c, view_pair(c, both, first(c, left->leads, left->count)),
                       view_pair(c, both, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, leads_tie, digits, groups), each)),
                       VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, is_tied, digits, groups, flips), each));
  if (left->count == 0) return;
  view *leads = first(c, left->leads, left->count);
  left->group_count = select_and_count(c, left->offsets, view_sequence(c, 0, 1, left->count), leads);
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

static void sort_by_next_digits(call *c, const ties *left, view *strings, int64_t known, uint64_t flips,
                                workspace spare) {
  static const uint32_t before_first = UINT32_MAX;
  const impel_type *group_type = left->groups->type;
  view *groups = first(c, left->groups, left->count), *digits = first(c, left->digits, left->count);
  RUN(c, scan, .out = groups, .in = view_as(c, first(c, left->leads, left->count), group_type, ""),
      .op = builtin_function(c, FUNCTION_PLUS, group_type), .init = &before_first);
  view *own = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, prefetched, known),
                      view_permute(c, strings, first(c, left->positions, left->count)));
  view *leaders = view_permute(c, strings, view_permute(c, left->positions, view_permute(c, left->offsets, groups)));
  view *depths = workspace_array(c, &(workspace){spare.memory, spare.bytes}, INDEX_TYPE, left->group_count);
  RUN(c, reduce_segments, .out = depths, .in = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, shared_length, known), own, leaders),
      .offsets = first(c, left->offsets, left->group_count + 1), .op = builtin_function(c, FUNCTION_MIN, INDEX_TYPE));
  assign(c, digits, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, digit_at, flips), own, view_permute(c, depths, groups)));
  sort_groups(c, left, digits, builtin_function(c, FUNCTION_LESS, digits->type), spare);
}

static void sort_by_first_digits(call *c, const ties *all, view *strings, uint64_t flips, workspace spare) {
  const view *shared = view_scalar(c, INDEX_TYPE);
  view *leader = view_permute(c, strings, view_sequence(c, 0, 0, all->count));
  RUN(c, reduce, .result = shared, .in = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, shared_length, 0), strings, leader),
      .op = builtin_function(c, FUNCTION_MIN, INDEX_TYPE));
  view *depth = view_sequence(c, fetch_scalar(c, shared), 0, all->count);
  assign(c, all->digits, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, digit_at, flips), strings, depth));
  sort_rows(c, &(sorting){{all->digits, all->positions}, .less = builtin_function(c, FUNCTION_LESS, all->digits->type)},
            spare);
}

bool sorts_as_strings(const call *c, const view *keys, const function *less) {
  return is_string_order(less) && keys->length >= FEWEST_FOR_A_ROUND && keys->length <= UINT32_MAX && !keys->limit &&
         !c->is_asynchronous && !call_is_chunked(c);
}

view *sorted_string_positions(call *c, view *strings, const function *less) {
  const impel_type *position_type = type_of_kind(IMPEL_KIND_UINT32), *digit_type = type_of_kind(IMPEL_KIND_UINT64);
  const int64_t count = strings->length;
  const uint64_t flips = less->descending ? UINT64_MAX : 0;
  view *each = view_as(c, view_sequence(c, 0, 1, count), position_type, ""),
       *order = view_scratch(c, position_type, count);
  ties left = {count,
               .places = copy_of(c, each),
               .positions = copy_of(c, each),
               .digits = view_scratch(c, digit_type, count),
               .groups = copy_of(c, view_as(c, view_sequence(c, 0, 0, count), position_type, "")),
               .leads = view_scratch(c, BOOL_TYPE, count),
               .offsets = view_scratch(c, INDEX_TYPE, count / 2 + 1)};
  const workspace spare = workspace_new(c, count, digit_type->size + position_type->size);
  sort_by_first_digits(c, &left, strings, flips, spare);
  assign(c, order, left.positions);
  for (int64_t round = 1; call_is_ok(c); round++) {
    find_ties(c, &left, flips);
    if (left.count == 0) break;
    view *positions = first(c, left.positions, left.count);
    const bool is_last = round == MOST_ROUNDS || left.count < FEWEST_FOR_A_ROUND;
    if (is_last)
      sort_groups(c, &left, view_permute(c, strings, positions), less, spare);
    else
      sort_by_next_digits(c, &left, strings, round * DIGIT_BYTES, flips, spare);
    assign(c, view_permute(c, order, first(c, left.places, left.count)), positions);
    if (is_last) break;
  }
  return order;
}
