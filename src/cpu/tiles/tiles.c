#include "cpu/tiles/tiles.h"

#include "cpu/runtime/faults.h"
#include "cpu/runtime/slow_functions.h"
#include "cpu/tiles/convert.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/functions.h"
#include "cpu/tiles/keys/probe.h"
#include "cpu/tiles/layouts.h"

enum {
  ROOM_BYTES = 12 << 10, // all of a strip's inner results, which should stay in the first-level cache
  STRIP_MULTIPLE = 64,   // leaves vector loops no remainder
  MOST_KNOWN = 16,
  PREFETCHED_BYTES = 2048,
  TIMINGS_AFTER_SLOW = 16,
  FEWEST_REORDERED = 4096,
};

// A part of a tile that is short enough for all its inner results to fit in the worker's room.
typedef struct strip {
  const worker *worker;
  size_t count;
  int64_t first;
  const int64_t *positions;
  char *free_room;
  int known_count;
  struct {
    const view *range;
    const void *elements;
  } known[MOST_KNOWN];
} strip;

// The room that a strip takes: `each` for every element, and `padding` to align its buffers.
typedef struct demand {
  size_t each, padding;
  int user_maps;
} demand;

static void add_demand(demand *total, const view *range, bool listed) {
  total->each += range->type ? range->type->size : 0;
  total->padding += CACHE_LINE;
  total->user_maps += range->kind == VIEW_MAP && range->function->kind == FUNCTION_USER;
  for (int k = 0; k < range->child_count; k++) {
    const bool child_is_listed = listed || (range->kind == VIEW_PERMUTE && k == 0);
    if (child_is_listed || !view_is_contiguous(range->children[k]))
      add_demand(total, range->children[k], child_is_listed);
  }
}

void team_will_use(team *crew, const view *range) {
  if (range->child_count == 0) return;
  demand total = {0};
  add_demand(&total, range, true);
  const size_t wanted = total.each * part_length(0, range->length, ROOM_BYTES);
  const size_t granted = wanted < ROOM_BYTES ? wanted : ROOM_BYTES;
  const size_t bytes = (granted > total.each ? granted : total.each) + total.padding;
  if (bytes > crew->room_bytes) crew->room_bytes = bytes;
  crew->user_maps += total.user_maps;
}

size_t view_cost(const view *range) {
  size_t cost = range->kind == VIEW_STORED ? range->type->size : 1;
  if (range->kind == VIEW_MAP || range->kind == VIEW_MAPPED_OUTPUT) cost += function_cost(range->function);
  if (range->kind == VIEW_PERMUTE) cost += view_is_laid_out(range) ? 2 : CACHE_LINE / 2;
  for (int k = 0; k < range->child_count; k++) cost += view_cost(range->children[k]);
  return cost;
}

bool view_reads(const view *in, const void *data) {
  for (int k = 0; k < in->child_count; k++)
    if (view_reads(in->children[k], data)) return true;
  return in->kind == VIEW_STORED && in->data == data;
}

static size_t strip_length(const tile *at, const view *range) {
  if (range->child_count == 0) return at->count;
  demand total = {0};
  add_demand(&total, range, at->positions != NULL);
  const size_t room = at->worker->room_bytes - total.padding;
  if (total.each * at->count <= room) return at->count;
  const size_t fitting = room / total.each;
  return fitting < STRIP_MULTIPLE ? fitting : fitting / STRIP_MULTIPLE * STRIP_MULTIPLE;
}

static void remember(strip *at, const view *range, const void *elements) {
  if (at->known_count == MOST_KNOWN) return;
  at->known[at->known_count].range = range;
  at->known[at->known_count++].elements = elements;
}

// Member by member, since clearing the list of known views would cost more than a short strip's work.
static void start_strip(strip *at, const worker *self, char *room, int64_t first, const int64_t *positions,
                        size_t count) {
  at->worker = self;
  at->count = count;
  at->first = first;
  at->positions = positions;
  at->free_room = room;
  at->known_count = 0;
}

static void start_strip_in(strip *at, const tile *whole, size_t done, size_t length) {
  start_strip(at, whole->worker, whole->worker->room, whole->first + (int64_t)done,
              whole->positions ? whole->positions + done : NULL,
              whole->count - done < length ? whole->count - done : length);
}

static void *take_room(strip *at, const view *range) {
  void *taken = at->free_room;
  at->free_room += whole_lines(at->count * range->type->size);
  return taken;
}

// Where a view keeps the strip, if it keeps it contiguously.
static void *stored_strip(const strip *at, const view *range) {
  return view_is_contiguous(range) && !at->positions ? range->data + at->first * range->step : NULL;
}

static void compute(strip *at, const view *in, void *to);

static bool only_changes_sign(const view *in) {
  if (in->kind != VIEW_CONVERT) return false;
  const impel_type *from = in->children[0]->type;
  return from->size == in->type->size && from->size > 1 && type_is_integer(from) && type_is_integer(in->type);
}

static const void *load(strip *at, const view *in) {
  const void *stored = stored_strip(at, in);
  if (stored) return stored;
  for (int k = 0; k < at->known_count; k++)
    if (at->known[k].range == in) return at->known[k].elements;
  if (only_changes_sign(in)) return load(at, in->children[0]);
  void *elements = take_room(at, in);
  compute(at, in, elements);
  remember(at, in, elements);
  return elements;
}

// Starts a strip of a permute's source at the permute's indices. False if one of them is bad.
static bool follow_indices(strip *at, const view *permute, strip *source) {
  const int64_t *indices = load(at, permute->children[1]);
  const int64_t limit = permute->children[0]->length;
  const size_t bad = view_is_laid_out(permute) ? at->count : find_bad_index(indices, limit, at->count);
  if (bad < at->count)
    raise_fault(at->worker->work, (fault){.kind = FAULT_INDEX,
                                          .subject = (unsigned)permute->argument,
                                          .position = at->positions ? at->positions[bad] : at->first + (int64_t)bad,
                                          .value = indices[bad],
                                          .limit = limit});
  start_strip(source, at->worker, at->free_room, 0, indices, at->count);
  return bad == at->count;
}

static void compute_stored(const strip *at, const view *in, void *to) {
  const size_t size = in->type->size;
  if (at->positions)
    gather(to, in->data, in->step, at->positions, size, at->count);
  else if (view_is_contiguous(in))
    memmove(to, in->data + at->first * in->step, at->count * size);
  else
    copy_strided(to, (int64_t)size, in->data + at->first * in->step, in->step, size, at->count);
}

static int64_t sequence_element(const view *sequence, int64_t position) {
  return (int64_t)((uint64_t)sequence->first + (uint64_t)position * (uint64_t)sequence->step);
}

static void compute_sequence(const strip *at, const view *in, int64_t *to) {
  if (!at->positions) write_sequence(to, sequence_element(in, at->first), in->step, at->count);
  for (size_t i = 0; at->positions && i < at->count; i++) to[i] = sequence_element(in, at->positions[i]);
}

// A lone worker times each function once, and goes on timing for as long as one of them is slow.
static void apply_map(const strip *at, const function *applied, void *out, const void *const *in) {
  int *timings_left = &at->worker->notes->timings_left;
  if (*timings_left == 0 || !is_worth_timing(applied, at->count))
    apply_function(at->worker->work, applied, out, in, at->count);
  else if (apply_with_help(at->worker->work, applied, out, in, at->count))
    *timings_left = TIMINGS_AFTER_SLOW;
  else
    --*timings_left;
}

// Keeps memory busy while the engine works on the results of a map or a conversion.
static void prefetch_next_strip(const strip *at, const view *map) {
  if (at->first + 2 * (int64_t)at->count > map->length) return;
  const size_t most = map->child_count > 2 ? PREFETCHED_BYTES / 4 : PREFETCHED_BYTES; // too many at once stall the core
  for (int k = 0; k < map->child_count; k++) {
    const view *child = only_changes_sign(map->children[k]) ? map->children[k]->children[0] : map->children[k];
    const void *stored = stored_strip(at, child);
    const size_t end = at->count * child->type->size, bytes = end < most ? end : most;
    for (size_t line = 0; stored && line < bytes; line += CACHE_LINE) prefetch_ahead(stored, end + line);
  }
}

// The loop that lifts a span's checks runs its last element first. A call that is short or sequential keeps its order.
static impel_loop *index_loop_for(const tile *at, const view *map, const view *sequence) {
  const bool may_reorder = map->length >= FEWEST_REORDERED && at->count > 1 && at->worker->work->threads != 1;
  const bool suits =
      map->function->can_fault && may_reorder && sequence->first >= 0 && sequence->first <= INT64_MAX - map->length;
  return suits ? best_loop(loops_of(map->function)->index) : NULL;
}

// A function of 0, 1, 2, ... may have a loop that counts for itself, so the compiler sees it walk its arrays in order.
static bool count_through(const tile *at, const view *map, void *to) {
  const view *input = map->children[0], *sequence = input->kind == VIEW_CONVERT ? input->children[0] : input;
  if (sequence->kind != VIEW_SEQUENCE || sequence->step != 1 || map->function->kind != FUNCTION_USER || at->positions ||
      at->worker->notes->timings_left > 0)
    return false;
  struct work *work = at->worker->work;
  const int64_t first = sequence_element(sequence, at->first);
  impel_tile positions;
  positions.out = to;
  positions.in[0] = &first;
  positions.count = at->count;
  impel_loop *loop = index_loop_for(at, map, sequence);
  if (loop) {
    if (!run_index_loop(work, map->function, loop, &positions) && to) memset(to, 0, at->count * map->type->size);
    return true;
  }
  loop = best_loop(loops_of(map->function)->count);
  if (loop) run_loop(work, map->function, loop, &positions);
  return loop != NULL;
}

static bool probe_without_widening(strip *at, const view *map, void *to) {
  const view *hashes = map->children[0];
  if (map->function->kind != FUNCTION_PROBE || hashes->kind != VIEW_CONVERT ||
      hashes->children[0]->type->kind != IMPEL_KIND_UINT32)
    return false;
  const uint32_t *short_hashes = load(at, hashes->children[0]);
  prefetch_next_strip(at, hashes);
  probe_short_hashes(to, map->function->parts[0]->captures, short_hashes, at->count);
  return true;
}

// Compilers guard a vector loop with a test for overlap, and some fall back on a scalar loop even where the output is
// exactly an input. So such results make a detour through the room.
static void compute_map(strip *at, const view *in, void *to) {
  if (count_through(&(tile){.worker = at->worker, .count = at->count, .first = at->first, .positions = at->positions},
                    in, to))
    return;
  if (probe_without_widening(at, in, to)) return;
  const void *inputs[IMPEL_MAX_INPUTS];
  bool is_in_place = false;
  for (int k = 0; k < in->child_count; k++) {
    inputs[k] = load(at, in->children[k]);
    is_in_place |= inputs[k] == to;
  }
  void *results = is_in_place && at->count >= STRIP_MULTIPLE ? take_room(at, in) : to;
  apply_map(at, in->function, results, inputs);
  prefetch_next_strip(at, in);
  if (results != to) memcpy(to, results, at->count * in->type->size);
}

static bool is_pair_of_words(const impel_type *type) {
  const size_t size = type->fields[0].type->size;
  return is_word_size(size) && type->fields[1].type->size == size && type->size == 2 * size;
}

// Every column is read before the first field is written, since the columns may be fields of the target.
static void compute_zip(strip *at, const view *in, char *to) {
  const void *columns[MAX_VIEW_CHILDREN];
  for (int k = 0; k < in->child_count; k++) columns[k] = load(at, in->children[k]);
  if (in->child_count == 2 && is_pair_of_words(in->type)) {
    interleave_words(to, columns[0], columns[1], in->type->size / 2, at->count);
    return;
  }
  for (int k = 0; k < in->child_count; k++) {
    const size_t size = in->children[k]->type->size;
    copy_strided(to + in->type->fields[k].offset, (int64_t)in->type->size, columns[k], (int64_t)size, size, at->count);
  }
}

static void compute_converted(strip *at, const view *in, void *to) {
  const view *child = in->children[0];
  if (child->kind == VIEW_SEQUENCE && !at->positions && type_is_integer(in->type) && in->type->size == sizeof(uint32_t))
    write_narrow_sequence(to, (uint32_t)sequence_element(child, at->first), (uint32_t)child->step, at->count);
  else
    convert_numbers(to, in->type->kind, load(at, child), child->type->kind, at->count);
  prefetch_next_strip(at, in);
}

static void compute_permute(strip *at, const view *in, void *to) {
  strip source;
  if (!at->positions && has_stored_rows(in))
    copy_rows(in, at->first, at->count, to, false);
  else if (follow_indices(at, in, &source))
    compute(&source, in->children[0], to);
  else
    memset(to, 0, at->count * in->type->size);
}

static void compute(strip *at, const view *in, void *to) {
  const view *child = in->children[0];
  switch (in->kind) {
  case VIEW_STORED: compute_stored(at, in, to); break;
  case VIEW_SEQUENCE: compute_sequence(at, in, to); break;
  case VIEW_CONSTANT: copy_strided(to, (int64_t)in->type->size, in->data, 0, in->type->size, at->count); break;
  case VIEW_MAP: compute_map(at, in, to); break;
  case VIEW_CONVERT: compute_converted(at, in, to); break;
  case VIEW_ZIP: compute_zip(at, in, to); break;
  case VIEW_FIELD:
    copy_strided(to, (int64_t)in->type->size, (const char *)load(at, child) + in->first, (int64_t)child->type->size,
                 in->type->size, at->count);
    break;
  case VIEW_PERMUTE: compute_permute(at, in, to); break;
  case VIEW_LAYOUT: list_elements(to, in, at->first, at->positions, at->count); break;
  case VIEW_DISCARD:
  case VIEW_MAPPED_OUTPUT: break;
  }
}

void tile_read_into(const tile *at, const view *in, void *to) {
  if (!in->type && count_through(at, in, NULL)) return;
  const size_t length = strip_length(at, in);
  for (size_t done = 0; done < at->count; done += length) {
    strip part;
    start_strip_in(&part, at, done, length);
    if (at->known) remember(&part, at->known, element_at(at->known_elements, (int64_t)done, at->known->type->size));
    compute(&part, in, in->type ? element_at(to, (int64_t)done, in->type->size) : NULL);
  }
}

const void *tile_compute(tile *at, const view *in, void *spare) {
  if (in == at->known) return at->known_elements;
  tile_read_into(at, in, spare);
  at->known = in;
  at->known_elements = spare;
  return spare;
}

static void store(strip *at, const view *out, const void *elements);

static void *target_for(strip *at, const view *out) {
  void *stored = stored_strip(at, out);
  return stored ? stored : take_room(at, out);
}

static void store_stored(const strip *at, const view *out, const void *elements) {
  const size_t size = out->type->size;
  char *first = out->data + at->first * out->step;
  if (at->positions) {
    scatter(out->data, out->step, at->positions, elements, (int64_t)size, size, at->count);
  } else if (!view_is_contiguous(out)) {
    copy_strided(first, out->step, elements, (int64_t)size, size, at->count);
  } else if (first != elements && view_is_streamed(out)) {
    stream_bytes(first, elements, at->count * size);
    at->worker->notes->has_streamed = true;
  } else if (first != elements) {
    memmove(first, elements, at->count * size);
  }
}

// Converts the elements, or maps them, on their way to the child.
static void store_changed(strip *at, const view *out, const void *elements) {
  const view *child = out->children[0];
  void *changed = target_for(at, child);
  if (out->kind == VIEW_CONVERT)
    convert_numbers(changed, child->type->kind, elements, out->type->kind, at->count);
  else
    apply_function(at->worker->work, out->function, changed, &elements, at->count);
  store(at, child, changed);
}

// Every field is taken out before a column that is not contiguous is written, since it may be a field of `elements`.
static void store_zip(strip *at, const view *out, const char *elements) {
  void *columns[MAX_VIEW_CHILDREN];
  for (int k = 0; k < out->child_count; k++) {
    const size_t size = out->children[k]->type->size;
    columns[k] = target_for(at, out->children[k]);
    if (out->children[k]->kind != VIEW_DISCARD)
      copy_strided(columns[k], (int64_t)size, elements + out->type->fields[k].offset, (int64_t)out->type->size, size,
                   at->count);
  }
  for (int k = 0; k < out->child_count; k++) store(at, out->children[k], columns[k]);
}

static void store_permute(strip *at, const view *out, const void *elements) {
  strip target;
  if (!at->positions && has_stored_rows(out))
    copy_rows(out, at->first, at->count, (void *)elements, true);
  else if (follow_indices(at, out, &target))
    store(&target, out->children[0], elements);
}

static void store(strip *at, const view *out, const void *elements) {
  switch (out->kind) {
  case VIEW_STORED: store_stored(at, out, elements); break;
  case VIEW_CONVERT:
  case VIEW_MAPPED_OUTPUT: store_changed(at, out, elements); break;
  case VIEW_ZIP: store_zip(at, out, elements); break;
  case VIEW_PERMUTE: store_permute(at, out, elements); break;
  default: break;
  }
}

void tile_write(const tile *at, const view *out, const void *elements) {
  const size_t length = strip_length(at, out);
  for (size_t done = 0; done < at->count; done += length) {
    strip part;
    start_strip_in(&part, at, done, length);
    store(&part, out, element_at(elements, (int64_t)done, out->type->size));
  }
}
