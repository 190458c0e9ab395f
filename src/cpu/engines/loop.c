// Shares out the tiles of a loop whose body the caller's threads run, and folds what the iterations leave.
//
// A tile is a stretch of the iterations in row-major order, and a block is a stretch of tiles that one thread takes.
// With reductions, the extents alone decide both. A short loop keeps every value until its end, so it may be cut
// freely.
#include "core/loop_plan.h"
#include "cpu/engines/engines.h"
#include "cpu/runtime/faults.h"
#include "cpu/runtime/memory.h"
#include "cpu/runtime/team.h"
#include "cpu/runtime/waiting.h"
#include "cpu/tiles/operators.h"

#include <fenv.h>

enum {
  AXES = IMPEL_MAX_INDICES,
  MOST_KEPT_VALUES = 4096,
  FEWEST_REDUCED_TILES = 256,
  SHORTEST_REDUCED_TILE = 64,
  LONGEST_REDUCED_TILE = 2048,
  MOST_BLOCKS = 1024,
  USUAL_BLOCK_TILES = 16,
  TILES_FOR_A_THREAD = 32,
  VECTOR_MULTIPLE = 16,
  PUSHED_BYTES = 2048,
  NANOSECONDS_FOR_A_THREAD = 8000,
  ITERATIONS_FOR_A_THREAD = 32768, // however quick they were the last time
};

typedef struct push_buffer {
  impel_pushed pushed;
  char *first;
  const impel_appended *target;
} push_buffer;

// One thread's state. Its buffers follow.
typedef struct member {
  _Alignas(CACHE_LINE) _Atomic int64_t taken; // of this member's share of the blocks
  _Alignas(CACHE_LINE) impel_for_tile tile;
  struct impel_for_team *team;
  int index, emptied_shares;
  int64_t block, next_tile, end_tile;
  int64_t unfolded; // values that the latest tile left
  bool starts_block;
  int64_t start_time;
  femode_t own_modes;
  guard guard;
} member;

typedef struct impel_for_team {
  struct work *work;
  const loop_job *job;
  size_t bytes, member_bytes;
  int size;
  femode_t callers_modes;
  _Atomic int64_t busy_nanoseconds;

  // Fewer axes stand at the end of these.
  int64_t extent[AXES], tile_extent[AXES], tiles_along[AXES];
  int64_t total, tile_length, tile_count, block_tiles, block_count;

  bool keeps_values;
  int slots[IMPEL_MAX_REDUCTIONS];
  operation ops[IMPEL_MAX_REDUCTIONS];
  char *kept[IMPEL_MAX_REDUCTIONS]; // a value for each iteration, or else a total for each block
  char *members;
} loop_team;

static int64_t within(int64_t value, int64_t low, int64_t high) {
  return value < low ? low : value > high ? high : value;
}

static member *member_at(const loop_team *crew, int index) {
  return (member *)(void *)(crew->members + (size_t)index * crew->member_bytes);
}

static member *member_of(impel_for_tile *tile) { return (member *)(void *)((char *)tile - offsetof(member, tile)); }

// ---- Planning

static void find_extents(loop_team *crew) {
  const loop_plan *plan = crew->job->plan;
  const view *ends = crew->job->ends;
  for (int k = 0; k < AXES; k++)
    crew->extent[k] = k < AXES - plan->axis_count ? 1 : plan->extent[k - AXES + plan->axis_count];
  if (ends) crew->extent[AXES - 1] = ((const int64_t *)(const void *)ends->data)[ends->length - 1];
  crew->total = crew->extent[0] * crew->extent[1] * crew->extent[2];
}

// Nothing tells what a body costs but its last run. Before the first, it may be slow.
static int threads_for(const loop_team *crew) {
  const uint64_t each = __atomic_load_n(&crew->job->plan->source->picoseconds, __ATOMIC_RELAXED);
  const double total = (double)crew->total, by_time = total * (double)each / 1000 / NANOSECONDS_FOR_A_THREAD;
  const double wanted = each == 0 || by_time > total ? total : by_time + total / ITERATIONS_FOR_A_THREAD;
  return wanted < 2 ? 1 : team_size(crew->work, (uint64_t)wanted);
}

static bool is_extreme(const function *op) { return op->kind != FUNCTION_PLUS; }

// Which of two zeroes or NaNs wins in a body's vectors depends on where its row starts.
static bool folds_float_extremes(const loop_plan *plan) {
  for (int r = 0; r < plan->reduction_count && plan->source->folds_extremes; r++)
    if (is_extreme(plan->ops[r]) && type_is_float(plan->ops[r]->result)) return true;
  return false;
}

static int64_t tile_room(const loop_team *crew, bool is_fixed) {
  if (is_fixed) return within(crew->total / FEWEST_REDUCED_TILES, SHORTEST_REDUCED_TILE, LONGEST_REDUCED_TILE);
  const int64_t threads = folds_float_extremes(crew->job->plan) ? 2 : crew->size;
  const int64_t room = threads > 1 ? parts_needed(crew->total, threads * TILES_FOR_A_THREAD) : crew->total;
  return room < VECTOR_MULTIPLE && crew->total >= threads * 4 * VECTOR_MULTIPLE ? VECTOR_MULTIPLE : room;
}

static void cut_tiles(loop_team *crew) {
  const bool is_fixed = crew->job->totals && !crew->keeps_values;
  int64_t room = tile_room(crew, is_fixed);
  crew->tile_length = crew->tile_count = 1;
  for (int k = AXES - 1; k >= 0; k--) {
    int64_t part = parts_needed(crew->extent[k], parts_needed(crew->extent[k], room > 0 ? room : 1));
    if (k == AXES - 1 && part > VECTOR_MULTIPLE)
      part = within(parts_needed(part, VECTOR_MULTIPLE) * VECTOR_MULTIPLE, 1, crew->extent[k]);
    crew->tile_extent[k] = part;
    crew->tiles_along[k] = parts_needed(crew->extent[k], part);
    crew->tile_length *= part;
    crew->tile_count *= crew->tiles_along[k];
    room = part < crew->extent[k] ? 1 : room / part;
  }
  crew->block_tiles = is_fixed ? larger(parts_needed(crew->tile_count, MOST_BLOCKS),
                                        smaller(crew->tile_count / FEWEST_REDUCED_TILES, USUAL_BLOCK_TILES))
                               : 1;
  crew->block_count = crew->total > 0 ? parts_needed(crew->tile_count, crew->block_tiles) : 0;
}

static int64_t kept_count(const loop_team *crew) { return crew->keeps_values ? crew->total : crew->block_count; }

static const impel_appended *appended_by(const loop_plan *plan, const impel_listed *entry) {
  return (const void *)((const char *)plan->body->captures + entry->offset);
}

static size_t item_bytes(const impel_appended *target) { return target->room.memory.element >> 8; }

static size_t push_room(const impel_appended *target) {
  return item_bytes(target) * (item_bytes(target) < PUSHED_BYTES ? PUSHED_BYTES / item_bytes(target) : 1);
}

// What an entry of the list needs behind each member.
static size_t buffer_bytes(const loop_team *crew, const impel_listed *entry) {
  if (entry->role == impel_listed_as_appended)
    return whole_lines(sizeof(push_buffer) + push_room(appended_by(crew->job->plan, entry)));
  if (entry->role < impel_listed_as_sum || crew->keeps_values) return 0;
  return whole_lines((size_t)crew->tile_length * type_of_kind(entry->kind)->size);
}

loop_team *cpu_lend_loop(struct work *work, const loop_job *job, int32_t *threads) {
  const loop_plan *plan = job->plan;
  const impel_for_source *source = plan->source;
  loop_team model = {.work = work, .job = job, .member_bytes = sizeof(member)};
  find_extents(&model);
  model.size = threads_for(&model);
  model.keeps_values = model.total <= MOST_KEPT_VALUES;
  cut_tiles(&model);
  fegetmode(&model.callers_modes);

  size_t kept_at[IMPEL_MAX_REDUCTIONS + 1] = {whole_lines(sizeof model)};
  for (int k = 0, r = 0; k < source->listed_count; k++) {
    model.member_bytes += buffer_bytes(&model, &source->listed[k]);
    if (source->listed[k].role < impel_listed_as_sum) continue;
    model.slots[r] = source->listed_count - k;
    model.ops[r] = operation_of(work, plan->ops[r]);
    kept_at[r + 1] = kept_at[r] + whole_lines((size_t)kept_count(&model) * model.ops[r].size);
    r++;
  }
  model.bytes = kept_at[plan->reduction_count] + (size_t)model.size * model.member_bytes;
  char *memory = memory_get(model.bytes, work->why);
  if (!memory) return NULL;
  for (int r = 0; r < plan->reduction_count; r++) model.kept[r] = memory + kept_at[r];
  model.members = memory + kept_at[plan->reduction_count];
  for (int k = 0; k < model.size; k++) atomic_init(&member_at(&model, k)->taken, 0);
  *threads = region_size(work, model.size);
  return memcpy(memory, &model, sizeof model);
}

void cpu_reclaim_loop(struct work *work IMPEL_UNUSED, loop_team *crew) { memory_put(crew, crew->bytes); }

// ---- The caller's threads

static void place_buffers(member *self) {
  const loop_plan *plan = self->team->job->plan;
  char *next = (char *)(self + 1);
  for (int k = 0; k < plan->source->listed_count; k++) {
    const impel_listed *entry = &plan->source->listed[k];
    self->tile.slots[plan->source->listed_count - k] = next;
    if (entry->role == impel_listed_as_appended) {
      push_buffer *own = (void *)next;
      char *first = (char *)(own + 1);
      *own = (push_buffer){{first, first + push_room(appended_by(plan, entry))}, first, appended_by(plan, entry)};
    }
    next += buffer_bytes(self->team, entry);
  }
}

impel_for_tile *impel_for_join(loop_team *crew, int thread) {
  if (thread >= crew->size) return NULL;
  member *self = member_at(crew, thread);
  self->team = crew;
  self->index = thread;
  self->emptied_shares = 0;
  self->next_tile = self->end_tile = self->unfolded = 0;
  self->tile.captures = crew->job->plan->body->captures;
  self->tile.ends = crew->job->ends ? (const void *)crew->job->ends->data : NULL;
  self->tile.way_out = &self->guard.way_out;
  place_buffers(self);
  if (thread > 0) {
    fegetmode(&self->own_modes);
    fesetmode(&crew->callers_modes);
  }
  guard_enter(&self->guard, crew->work, crew->job->plan->body);
  self->start_time = nanoseconds_now();
  return &self->tile;
}

// A thread goes through its own share first, which keeps memory near it from sweep to sweep.
static bool take_block(member *self) {
  const loop_team *crew = self->team;
  for (; self->emptied_shares < crew->size; self->emptied_shares++) {
    const worker owner = {.index = (self->index + self->emptied_shares) % crew->size, .count = crew->size};
    const interval share = worker_share(&owner, crew->block_count);
    self->block = share.begin + worker_claim(&owner, &member_at(crew, owner.index)->taken);
    if (self->block >= share.end) continue;
    const interval tiles = part_of(self->block, crew->block_tiles, crew->tile_count);
    self->next_tile = tiles.begin;
    self->end_tile = tiles.end;
    return self->starts_block = true;
  }
  return false;
}

static int64_t extremes_in_a_slot(const loop_team *crew) {
  return crew->job->plan->source->folds_extremes ? 1 : crew->tile_length;
}

// The body adds its extremes to what its slots hold, so they are set only at the start of a block.
static void clear_extremes(const member *self, int64_t count) {
  const loop_team *crew = self->team;
  for (int r = 0; r < crew->job->plan->reduction_count; r++) {
    const char *neutral = (const char *)crew->job->plan->neutral + crew->job->totals->type->fields[r].offset;
    const size_t size = crew->ops[r].size;
    if (is_extreme(crew->ops[r].op))
      copy_strided(self->tile.slots[crew->slots[r]], (int64_t)size, neutral, 0, size, (size_t)count);
  }
}

static void fold_tile(member *self) {
  const loop_team *crew = self->team;
  for (int r = 0; r < crew->job->plan->reduction_count; r++) {
    const operation *with = &crew->ops[r];
    void *values = self->tile.slots[crew->slots[r]], *total = element_at(crew->kept[r], self->block, with->size);
    if (is_extreme(with->op)) {
      if (self->next_tile == self->end_tile) fold(with, total, values, (size_t)extremes_in_a_slot(crew));
      continue;
    }
    fold(with, self->starts_block ? total : values, values, (size_t)self->unfolded);
    if (!self->starts_block) combine(with, total, total, values);
  }
  self->starts_block = false;
  self->unfolded = 0;
}

// The first position whose pairs end after `pair`.
static int64_t position_of(const view *ends, int64_t pair) {
  const int64_t *all = (const void *)ends->data;
  int64_t low = 0, high = ends->length - 1;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (all[middle] > pair)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static void describe_tile(member *self, int64_t number) {
  const loop_team *crew = self->team;
  const loop_plan *plan = crew->job->plan;
  const int missing = AXES - (plan->axis_count > 0 ? plan->axis_count : 1);
  int64_t first = 0, stride = 1, count = 1;
  for (int k = AXES - 1; k >= missing; k--) {
    const interval own = part_of(number % crew->tiles_along[k], crew->tile_extent[k], crew->extent[k]);
    number /= crew->tiles_along[k];
    self->tile.begin[k - missing] = plan->begin[k - missing] + own.begin;
    self->tile.end[k - missing] = plan->begin[k - missing] + own.end;
    first += own.begin * stride;
    stride *= crew->extent[k];
    count *= own.end - own.begin;
  }
  if (crew->job->ends) self->tile.position = position_of(crew->job->ends, first);
  for (int r = 0; crew->keeps_values && r < plan->reduction_count; r++)
    self->tile.slots[crew->slots[r]] = element_at(crew->kept[r], first, crew->ops[r].size);
  if (self->starts_block) clear_extremes(self, crew->keeps_values ? count : extremes_in_a_slot(crew));
  self->unfolded = crew->keeps_values ? 0 : count;
}

bool impel_for_next(impel_for_tile *tile) {
  member *self = member_of(tile);
  if (self->unfolded > 0) fold_tile(self);
  if (has_faulted(self->team->work) || (self->next_tile == self->end_tile && !take_block(self))) return false;
  describe_tile(self, self->next_tile++);
  return true;
}

void impel_for_flush(impel_pushed *pushed) {
  push_buffer *own = (push_buffer *)pushed;
  const struct impel_writable_span room = own->target->room;
  const size_t size = item_bytes(own->target);
  const int64_t count = (int64_t)((size_t)(pushed->next - own->first) / size);
  const int64_t first = __atomic_fetch_add((int64_t *)own->target->counter.memory.data, count, __ATOMIC_RELAXED);
  if (first < room.length)
    memcpy(element_at(room.memory.data, first, size), own->first, part_length(first, room.length, count) * size);
  pushed->next = own->first;
}

void impel_for_leave(impel_for_tile *tile) {
  member *self = member_of(tile);
  const impel_for_source *source = self->team->job->plan->source;
  for (int k = 0; k < source->listed_count; k++)
    if (source->listed[k].role == impel_listed_as_appended) impel_for_flush(tile->slots[source->listed_count - k]);
  guard_leave(&self->guard);
  if (self->index > 0) fesetmode(&self->own_modes);
  self->team->busy_nanoseconds += nanoseconds_now() - self->start_time;
}

// ---- The end

bool cpu_loop(struct work *work, const loop_job *job) {
  const loop_team *crew = job->team;
  if (has_faulted(work)) return true;
  if (crew->total > 0)
    __atomic_store_n(&job->plan->source->picoseconds, (uint64_t)(crew->busy_nanoseconds * 1000 / crew->total) + 1,
                     __ATOMIC_RELAXED);
  if (job->totals) scalar_write(job->totals, job->plan->init);
  for (int r = 0; r < job->plan->reduction_count && crew->total > 0; r++) {
    void *total = job->totals->data + job->totals->type->fields[r].offset;
    fold(&crew->ops[r], crew->kept[r], crew->kept[r], (size_t)kept_count(crew));
    combine(&crew->ops[r], total, total, crew->kept[r]);
  }
  return true;
}
