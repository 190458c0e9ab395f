// The sort engine needs as much spare memory as it sorts. So the copy fills from the left, a piece at a time, and each
// piece borrows what is still empty: a half, a quarter, an eighth and so on. Keys that are dropped need no copy, so the
// pieces take turns in the memory that those would take.
//
// A piece is some whole segments, or else the rows between two keys of a sorted sample. The source is only read, so a
// failure or a fault leaves it as it was.
//
// Each bound decides for two pieces. If it answers both alike, every row falls in some piece, whatever the order is. So
// when the counts add up, no row is lost. An order or keys that may change their answers are not cut.
#include "algorithms/sort/low_memory_sort.h"

#include "algorithms/parts/compare.h"
#include "algorithms/rearrange.h"
#include "algorithms/segments.h"

#include <math.h>

enum {
  LEAST_CUT_BYTES = 32 << 20, // below it, the time of the extra passes counts for more than the memory
  SLACK_SHARE = 20,           // the copy is longer than the data by this fraction, which holds the last spare
  SOURCE_SLACK_SHARE = 25,    // the same for a sort from a source, whose engine has longer tables
  SHORT_PIECE_SHARE = 25,     // in a copy with less slack, the engine may allocate for a piece of this fraction
  ROWS_PER_SAMPLE = 256,
  LARGEST_SAMPLE = 1 << 16,
  SAMPLE_SEED = 1,
  DEVIATIONS = 3, // by which a piece is aimed short of its room
};

typedef struct progress {
  const sorting *what;
  rows copy;           // if the keys are dropped, theirs is the memory for one piece and its spares
  int64_t done;        // rows of the source
  int64_t filled;      // rows of the copy
  rows room;           // where the next piece goes
  int64_t short_piece; // the longest that need not have its spare there
} progress;

// A place in the order: just before or just after the keys that equal `key`, or with a null key, no limit.
typedef struct bound {
  const void *key;
  bool is_after_ties;
} bound;

static view *joined(call *c, rows each) { return each.values ? view_pair(c, each.keys, each.values) : each.keys; }

static rows find_room(call *c, const progress *at) {
  view *keys = at->copy.keys, *values = at->copy.values;
  return (rows){.keys = at->what->drops_keys ? keys : view_slice(c, keys, at->filled, keys->length),
                .values = values ? view_slice(c, values, at->filled, values->length) : NULL};
}

static int64_t longest_piece(const progress *at) {
  const rows room = at->room;
  const int64_t rest = (room.values ? room.values : room.keys)->length;
  int64_t longest = smaller(room.keys->length, rest) / 2 - SPARE_ALIGNMENT;
  if (at->what->drops_keys) // both spares may lie behind the keys
    longest = larger(longest, workspace_capacity(workspace_of(room.keys), room.keys->type->size + bytes_of_row(room)));
  return smaller(larger(longest, at->short_piece), rest);
}

static workspace room_behind(call *c, const view *room, int64_t count) {
  return workspace_of(view_slice(c, room, count, room->length));
}

static void sort_piece(call *c, rows room, int64_t count, view *offsets, const function *less) {
  if (count < 2) return;
  const rows piece = slice_rows(c, room, 0, count);
  workspace behind_keys = room_behind(c, room.keys, count);
  char *spare_keys = workspace_take(&behind_keys, room.keys->type, count), *spare_values = NULL;
  if (room.values) {
    workspace behind_values = room_behind(c, room.values, count);
    spare_values = workspace_take(&behind_values, room.values->type, count);
    if (!spare_values) spare_values = workspace_take(&behind_keys, room.values->type, count);
  }
  RUN(c, sort, .keys = piece.keys, .values = piece.values, .offsets = offsets, .less = less,
      .spares = {spare_keys, spare_values});
}

// Takes the first `count` rows of the room into the copy.
static void keep_piece(call *c, progress *at, int64_t count) {
  at->done += count;
  if (at->what->op && count > 0) {
    const rows piece = slice_rows(c, at->room, 0, count);
    const view *run_count = view_scalar(c, INDEX_TYPE);
    RUN(c, reduce_runs, .out_keys = piece.keys, .out_values = piece.values, .count = run_count,
        .runs = {piece.keys, at->what->equal}, .values = piece.values, .op = at->what->op);
    count = fetch_scalar(c, run_count);
  }
  at->filled += count;
  at->room = find_room(c, at);
}

// `refused` is 0 or 1 for the outcome of a test that puts a row outside, or NEVER.
enum { NEVER = 2 };
IMPEL_MAP_WITH(bool, passes_both, (uint8_t refused[2];), (bool first, bool second),
               { return ((uint8_t)first != env.refused[0]) & ((uint8_t)second != env.refused[1]); });

// Flags that equal `is_after_ties` for the keys past the bound.
static view *compare_with(call *c, const function *less, view *keys, bound limit) {
  if (!limit.key) return view_constant(c, BOOL_TYPE, &(bool){false}, keys->length);
  view *key = view_constant(c, keys->type, limit.key, keys->length);
  return limit.is_after_ties ? goes_before(c, less, key, keys) : goes_before(c, less, keys, key);
}

// The engine reads each pair anyway, so taking the key from the pair saves a second read.
static view *keys_within(call *c, view *pairs) {
  view *keys = view_new(c, VIEW_FIELD, pairs->children[0]->type, pairs->length, pairs->argument);
  keys->children[0] = pairs;
  keys->child_count = call_is_ok(c);
  return keys;
}

// Counts the rows between two bounds, and brings those that fit into the room. A device also tests a missing
// bound and ignores it, so that the first and the last piece need no kernels of their own.
static int64_t gather_between(call *c, const progress *at, rows part, bound low, bound high) {
  view *in = joined(c, part), *out = joined(c, at->room);
  if (!call_is_ok(c)) return 0;
  view *keys = part.values ? keys_within(c, in) : in;
  const function *less = at->what->less;
  const function *passes = LIBRARY_FUNCTION_WITH(
      c, passes_both, {low.key ? !low.is_after_ties : NEVER, high.key ? high.is_after_ties : NEVER});
  const bool tests_both = c->place.kind == IMPEL_PLACE_DEVICE;
  view *flags = VIEW_OF(c, passes, compare_with(c, less, keys, low.key || !tests_both ? low : high),
                        compare_with(c, less, keys, high.key || !tests_both ? high : low));
  return select_and_count(c, out, in, flags);
}

// If the pieces have values, the sample is sorted with meaningless ones, so that it needs no kernels of its own.
static view *sorted_sample(call *c, const progress *at, rows part) {
  const int64_t wanted = at->what->source.keys->length / ROWS_PER_SAMPLE;
  const int64_t length = smaller(wanted, LARGEST_SAMPLE);
  assign(c, at->room.keys, view_slice(c, shuffled(c, part.keys, SAMPLE_SEED), 0, length));
  sort_piece(c, at->room, length, NULL, at->what->less);
  return copy_of(c, view_slice(c, at->room.keys, 0, length));
}

// Rows that are sorted as one, though they are too many for a piece.
typedef struct stretch {
  rows part;
  int64_t begin, end;
  view *sample;
  bound reached;
} stretch;

static double share_before(const stretch *whole, int64_t position) {
  return (double)(position - whole->begin) / (double)(whole->end - whole->begin);
}

// A sampled key strays from its rank by chance, so a piece aims short of its room.
static int64_t cautious_length(const progress *at, const stretch *whole) {
  const double share = share_before(whole, at->done + longest_piece(at));
  const double deviation = sqrt(share * (1 - share) / (double)whole->sample->length);
  return longest_piece(at) - (int64_t)(DEVIATIONS * deviation * (double)(whole->end - whole->begin));
}

static bool can_leave_rest(const progress *at, const stretch *whole) {
  return at->what->unfinished && !at->what->offsets && whole->end - at->done <= at->filled - 2 * SPARE_ALIGNMENT;
}

void sort_last_piece(call *c, const last_piece *piece) {
  const rows spare = slice_rows(c, piece->copy, 0, piece->begin);
  const rows rest = slice_rows(c, piece->copy, piece->begin, piece->copy.keys->length);
  RUN(c, sort, .keys = rest.keys, .values = rest.values, .less = piece->less,
      .spares = {spare.keys->data, spare.values ? spare.values->data : NULL});
}

// These three return false if the call has failed or the order contradicts itself.

static bool take_last_piece(call *c, progress *at, const stretch *whole) {
  const int64_t count = gather_between(c, at, whole->part, whole->reached, (bound){NULL, false});
  if (count != whole->end - at->done) return false;
  if (count > longest_piece(at))
    *at->what->unfinished = (last_piece){slice_rows(c, at->copy, 0, whole->end), at->filled, at->what->less};
  else
    sort_piece(c, at->room, count, NULL, at->what->less);
  keep_piece(c, at, count);
  return true;
}

static bool take_piece(call *c, progress *at, stretch *whole, int64_t wanted) {
  if (wanted < at->short_piece / 4) return false;
  const int64_t rank = (int64_t)(share_before(whole, at->done + wanted) * (double)whole->sample->length);
  const bound high = {fetch(c, whole->sample, rank), false};
  const int64_t count = gather_between(c, at, whole->part, whole->reached, high);
  if (!call_is_ok(c)) return false;
  if (count > longest_piece(at)) return take_piece(c, at, whole, wanted / 4 * 3);
  sort_piece(c, at->room, count, NULL, at->what->less);
  keep_piece(c, at, count);
  whole->reached = high;
  if (count > wanted / 2) return true;

  // Many keys equal the bound. However many they are, they need no sorting.
  whole->reached.is_after_ties = true;
  const int64_t ties = gather_between(c, at, whole->part, high, whole->reached);
  if (ties > whole->end - at->done || ties > at->room.keys->length || count + ties < wanted / 8) return false;
  keep_piece(c, at, ties);
  return true;
}

static bool sort_stretch(call *c, progress *at, int64_t end) {
  stretch whole = {slice_rows(c, at->what->source, at->done, end), at->done, end, NULL, {NULL, false}};
  whole.sample = sorted_sample(c, at, whole.part);
  while (call_is_ok(c) && end - at->done > longest_piece(at) && !can_leave_rest(at, &whole))
    if (!take_piece(c, at, &whole, cautious_length(at, &whole))) return false;
  return call_is_ok(c) && (at->done == end || take_last_piece(c, at, &whole));
}

// Brings the rows up to `end` into the room as they are, and counts them.
static int64_t gather_up_to(call *c, const progress *at, int64_t end) {
  const rows part = slice_rows(c, at->what->source, at->done, end);
  assign(c, at->room.keys, part.keys);
  if (part.values) assign(c, at->room.values, part.values);
  return end - at->done;
}

// How many of the segments between `offsets` fit in the next piece.
static int64_t segments_that_fit(call *c, const progress *at, view *offsets) {
  view *ends = view_slice(c, offsets, 1, offsets->length);
  view *limit = view_constant(c, INDEX_TYPE, &(int64_t){at->done + longest_piece(at)}, ends->length);
  return first_true(c, VIEW_OF(c, builtin_function(c, FUNCTION_LESS, INDEX_TYPE), limit, ends));
}

static bool sort_segments(call *c, progress *at, view *offsets) {
  view *own_offsets = view_scratch(c, INDEX_TYPE, offsets->length);
  keep_piece(c, at, gather_up_to(c, at, fetch_integer(c, offsets, 0)));
  for (int64_t taken; offsets->length > 1; offsets = view_slice(c, offsets, taken, offsets->length)) {
    taken = segments_that_fit(c, at, offsets);
    if (taken == 0) {
      if (!sort_stretch(c, at, fetch_integer(c, offsets, ++taken))) return false;
      continue;
    }
    view *piece_offsets = view_slice(c, own_offsets, 0, taken + 1);
    assign(c, piece_offsets, counted_from(c, view_slice(c, offsets, 0, taken + 1), at->done));
    const int64_t count = gather_up_to(c, at, fetch_integer(c, offsets, taken));
    sort_piece(c, at->room, count, piece_offsets, at->what->less);
    keep_piece(c, at, count);
  }
  keep_piece(c, at, gather_up_to(c, at, at->what->source.keys->length));
  return true;
}

static rows lay_out_copy(call *c, const sorting *what, workspace memory) {
  const rows source = what->source;
  rows copy = {.values = what->sorted_values};
  int64_t length = what->drops_keys ? source.keys->length : workspace_capacity(memory, bytes_of_row(source));
  if (source.values && !copy.values) copy.values = workspace_array(c, &memory, source.values->type, length);
  if (what->drops_keys) length = (int64_t)((memory.bytes - 2 * SPARE_ALIGNMENT) / source.keys->type->size);
  copy.keys = workspace_array(c, &memory, source.keys->type, length);
  return copy;
}

static bool suits_as_source(const call *c, const view *keys, const function *less) {
  if (!call_is_ok(c) || !c->backend->shortest_sort_source || c->is_asynchronous || keys->limit) return false;
  return less->kind == FUNCTION_LESS && view_is_contiguous(keys) && type_is_number(keys->type) &&
         (keys->type->size == sizeof(uint32_t) || keys->type->size == sizeof(uint64_t)) &&
         keys->length >= c->backend->shortest_sort_source(c->work.device);
}

view *sort_from_source(call *c, const sorting *what, workspace *offered, workspace idle) {
  const rows source = what->source;
  if (what->offsets || !suits_as_source(c, source.keys, what->less)) return NULL;
  const impel_type *type = source.keys->type;
  const int64_t length = source.keys->length;
  const size_t row_bytes = bytes_of_row(source);
  const bool idle_suffices = workspace_capacity(idle, row_bytes) >= length / 4;
  if (!what->sorted_values && !idle_suffices) return NULL;
  if (workspace_capacity(*offered, row_bytes) < length)
    *offered = workspace_new(c, what->sorted_values ? length + length / SOURCE_SLACK_SHARE : length, row_bytes);
  workspace room = *offered;
  view *keys = workspace_array(c, &room, type, length);
  view *positions = what->sorted_values ? what->sorted_values : workspace_array(c, &room, source.values->type, length);
  if (!what->sorted_values) room = idle;
  const int64_t spare_length = workspace_capacity(room, row_bytes);
  char *spare_keys = workspace_take(&room, type, spare_length);
  char *spare_values = workspace_take(&room, positions->type, spare_length);
  const view *is_sorted = view_scalar(c, INDEX_TYPE);
  RUN(c, sort, .keys = keys, .values = positions, .less = what->less, .spares = {spare_keys, spare_values},
      .source = source.keys, .is_sorted = is_sorted, .spare_length = spare_length);
  return fetch_scalar(c, is_sorted) ? positions : NULL;
}

rows sort_by_pieces(call *c, const sorting *what, workspace *offered) {
  const int64_t length = what->source.keys->length;
  const size_t row_bytes = bytes_of_row(what->source);
  const int64_t capacity = workspace_capacity(*offered, row_bytes);
  if (c->is_asynchronous || what->source.keys->limit) return (rows){0}; // each piece would wait for its count
  if (length < (int64_t)(LEAST_CUT_BYTES / row_bytes) || capacity / 2 - SPARE_ALIGNMENT >= length) return (rows){0};
  if (!function_is_pure(what->less) || !view_is_pure(what->source.keys)) return (rows){0};
  const int64_t slack = what->sorted_values ? 0 : length / SLACK_SHARE;
  if (capacity < length) *offered = workspace_new(c, length + slack, row_bytes);
  if (!call_is_ok(c)) return (rows){0};

  progress at = {what, lay_out_copy(c, what, *offered), .short_piece = length / SHORT_PIECE_SHARE};
  at.room = find_room(c, &at);
  if (!(what->offsets ? sort_segments(c, &at, what->offsets) : sort_stretch(c, &at, length))) return (rows){0};
  return slice_rows(c, at.copy, 0, at.filled);
}
