#include "exec/chunked/chunks.h"

#include "call/footprint.h"
#include "call/operands.h"
#include "call/staging.h"
#include "call/views.h"
#include "core/process/threads.h"

#include <pthread.h>
#include <string.h>

// What the chunks of one job have in common, under its lock.
typedef struct relay {
  pthread_mutex_t lock;
  pthread_cond_t has_changed;
  int64_t next_chunk, turn;
  int running[MAX_DEVICES]; // chunks on each
  bool has_failed;
  int64_t failed_chunk; // the one whose failure was handed up
} relay;

// A view that stands twice in a job does so in each chunk, which lets an engine read it once.
typedef struct cut_view {
  const view *whole;
  access mode;
  view *part;
  struct cut_view *next;
} cut_view;

// Added to the argument of a permute that was cut, so that its fault is known to count from the chunk's start.
enum { COUNTS_IN_CHUNK = ARGUMENT_IDS };

static const view *sharded_leaf(const view *range) {
  if (!range || range->kind == VIEW_STORED) return range && range->place.kind == IMPEL_PLACE_SHARDED ? range : NULL;
  const view *found = NULL;
  for (int i = range->kind == VIEW_PERMUTE; !found && i < range->child_count; i++)
    found = sharded_leaf(range->children[i]);
  return found;
}

static void cut_along(cutting *cuts, const view *leader) {
  const shard_table *table = shards_at(leader->data);
  for (int i = 0; i < table->count; i++) {
    const shard *part = &table->shards[leader->step > 0 ? i : table->count - 1 - i];
    share own = {.device = part->memory.place.device};
    positions_in_shard(part, leader->data, leader->step, cuts->length, &own.begin, &own.end);
    if (own.begin < own.end) cuts->shards[cuts->count++] = own;
  }
}

void cut_job(cutting *cuts, const call *c, int64_t length, int64_t chunk_length, const view *const *views, int count) {
  const view *leader = NULL;
  for (int i = 0; c->chunking.spans_devices && !leader && i < count; i++) leader = sharded_leaf(views[i]);
  *cuts = (cutting){.follows_shards = leader != NULL, .plan = c->chunking.plan, .length = length};
  if (leader) {
    cut_along(cuts, leader);
    return;
  }
  const int64_t device_share = (length - 1) / cuts->plan->device_count + 1;
  cuts->chunk_length = chunk_length < device_share ? chunk_length : device_share;
  cuts->count = (length - 1) / cuts->chunk_length + 1;
}

share share_at(const cutting *cuts, int64_t index) {
  if (cuts->follows_shards) return cuts->shards[index];
  const int64_t begin = index * cuts->chunk_length;
  return (share){begin, index + 1 < cuts->count ? begin + cuts->chunk_length : cuts->length,
                 cuts->plan->devices[index % cuts->plan->device_count]};
}

static void chunk_begin(chunk *self, call *whole, share own) {
  self->share = own;
  self->whole = whole;
  self->cut_views = NULL;
  call *c = &self->call;
  call_init(c, whole->name);
  c->site = whole->site;
  c->place = impel_device(own.device);
  c->backend = backend_of(c->place);
  c->moves_data = true;
  c->work.device = own.device;
  c->work.first_element = own.begin;
  c->work.threads = whole->work.threads;
  c->work.checks_fully = whole->work.checks_fully;
  c->work.skips_guards = whole->work.skips_guards;
}

static bool chunk_end(chunk *self) {
  move_back(&self->call);
  blocks_free(self->call.blocks);
  return call_is_ok(&self->call);
}

// Hands the fault or the failure of a chunk that has ended to the call around it.
static void hand_up(const chunk *self, call *outer) {
  fault raised = self->call.work.fault;
  if (raised.kind == FAULT_NONE) {
    fail(&outer->why, self->call.why.status, "%s", self->call.why.message);
    return;
  }
  if (raised.kind == FAULT_INDEX && raised.subject >= COUNTS_IN_CHUNK) {
    raised.subject -= COUNTS_IN_CHUNK;
    raised.position += self->share.begin;
  }
  outer->work.fault = raised;
}

// Full checking reports the lowest element, whichever chunk ends first.
static bool has_lower_bad_pointer(const chunk *self, const call *outer) {
  return self->call.why.status == IMPEL_ERROR_ACCESS && outer->why.status == IMPEL_ERROR_ACCESS &&
         self->index < self->relay->failed_chunk;
}

// The next chunk, once its device has room; or -1. The caller holds the lock.
static int64_t take_chunk(relay *shared, const cutting *cuts) {
  while (!shared->has_failed && shared->next_chunk < cuts->count) {
    int *running = &shared->running[share_at(cuts, shared->next_chunk).device];
    if (cuts->follows_shards || *running < cuts->plan->slots) {
      ++*running;
      return shared->next_chunk++;
    }
    pthread_cond_wait(&shared->has_changed, &shared->lock);
  }
  return -1;
}

// Chunks are taken in order, so a chunk waits only for ones that are under way, however few threads there are.
static void work_through(call *c, const cutting *cuts, relay *shared, chunk_task *task, void *context) {
  chunk self;
  self.relay = shared;
  pthread_mutex_lock(&shared->lock);
  while ((self.index = take_chunk(shared, cuts)) >= 0) {
    pthread_mutex_unlock(&shared->lock);
    chunk_begin(&self, c, share_at(cuts, self.index));
    allow_spills(cuts->plan->spills);
    task(&self, context);
    allow_spills(false);
    const bool has_failed = !chunk_end(&self);
    pthread_mutex_lock(&shared->lock);
    if (has_failed && (!shared->has_failed || has_lower_bad_pointer(&self, c))) {
      c->why.status = IMPEL_OK;
      hand_up(&self, c);
      shared->failed_chunk = self.index;
    }
    shared->has_failed |= has_failed;
    shared->running[self.share.device]--;
    pthread_cond_broadcast(&shared->has_changed);
  }
  pthread_mutex_unlock(&shared->lock);
}

typedef struct worker_arguments {
  call *c;
  const cutting *cuts;
  relay *shared;
  chunk_task *task;
  void *context;
} worker_arguments;

static void run_worker(void *arguments) {
  const worker_arguments *given = arguments;
  work_through(given->c, given->cuts, given->shared, given->task, given->context);
}

// Each device gets a thread even where OpenMP offers fewer, since such a thread mostly waits.
static int thread_count(const call *c, const cutting *cuts) {
  const chunk_plan *rules = cuts->plan;
  const int room = rules->slots * rules->device_count;
  int threads = threads_offered() < room ? threads_offered() : room;
  if (threads < rules->device_count) threads = rules->device_count;
  if (cuts->follows_shards || cuts->count < threads) threads = (int)cuts->count;
  if (c->work.threads > 0 && c->work.threads < threads) threads = c->work.threads;
  return rules->is_sequential ? 1 : threads;
}

bool run_chunks(call *c, const cutting *cuts, chunk_task *task, void *context) {
  if (!call_is_ok(c)) return false;
  relay shared = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .next_chunk = 0};
  c->chunking.has_run_chunks = true;
  const int threads = thread_count(c, cuts);
  log_line("works in %lld chunks, %d at a time", (long long)cuts->count, threads);
  run_in_parallel(threads, run_worker, &(worker_arguments){c, cuts, &shared, task, context});
  pthread_cond_destroy(&shared.has_changed);
  pthread_mutex_destroy(&shared.lock);
  return call_is_ok(c);
}

bool chunk_take_turn(chunk *self) {
  if (!call_is_ok(&self->call)) return false;
  relay *shared = self->relay;
  pthread_mutex_lock(&shared->lock);
  while (shared->turn < self->index && !shared->has_failed) pthread_cond_wait(&shared->has_changed, &shared->lock);
  const bool may_go_on = !shared->has_failed;
  pthread_mutex_unlock(&shared->lock);
  // This failure is never reported. It keeps the chunk from moving back outputs that it has not written.
  return may_go_on || REFUSE(&self->call, DEVICE, "another chunk failed.");
}

bool chunk_pass_turn(chunk *self) {
  if (!call_is_ok(&self->call)) return false;
  pthread_mutex_lock(&self->relay->lock);
  self->relay->turn++;
  pthread_cond_broadcast(&self->relay->has_changed);
  pthread_mutex_unlock(&self->relay->lock);
  return true;
}

// On one device, the whole call has moved the spans there already.
const function *chunk_function(chunk *self, const function *whole) {
  function *joined = whole && part_count(whole) > 0 ? call_memory(&self->call, sizeof *joined) : NULL;
  if (joined) {
    *joined = *whole;
    for (int k = 0; k < part_count(whole); k++) joined->parts[k] = chunk_function(self, whole->parts[k]);
    return joined;
  }
  const impel_type *captures = whole && whole->user ? whole->user->captures : NULL;
  if (!captures || !captures->has_addresses || !self->whole->chunking.spans_devices) return whole;
  call *c = &self->call;
  function *own = call_memory(c, sizeof *own);
  void *captured = call_memory(c, captures->size);
  if (!own || !captured) return whole;
  *own = *whole;
  own->captures = memcpy(captured, whole->captures, captures->size);
  add_operand(c, (operand){.function = own});
  return own;
}

// A table is the source of a permute, and stays whole. One that is written lies where all chunks reach it.
static view *cut(chunk *self, const view *whole, int64_t begin, int64_t length, access mode, bool is_table);

static view *cut_afresh(chunk *self, const view *whole, int64_t begin, int64_t length, access mode, bool is_table) {
  call *c = &self->call;
  if (whole->child_count == 0) {
    view *leaf = view_slice(c, whole, begin, begin + length);
    add_operand(c, (operand){.range = leaf, .mode = mode, .written = length});
    return leaf;
  }
  view *part = view_new(c, whole->kind, whole->type, length, whole->argument);
  if (!call_is_ok(c)) return part;
  *part = *whole;
  part->length = length;
  part->function = chunk_function(self, whole->function);
  const bool permutes = whole->kind == VIEW_PERMUTE;
  if (permutes) part->children[0] = cut(self, whole->children[0], 0, whole->children[0]->length, READS, true);
  if (permutes && !is_table) part->argument += COUNTS_IN_CHUNK;
  for (int i = permutes; i < whole->child_count; i++)
    part->children[i] = cut(self, whole->children[i], begin, length, permutes ? READS : mode, is_table);
  return part;
}

static view *cut(chunk *self, const view *whole, int64_t begin, int64_t length, access mode, bool is_table) {
  for (const cut_view *each = self->cut_views; each && !is_table; each = each->next)
    if (each->whole == whole && each->mode == mode) return each->part;
  view *part = cut_afresh(self, whole, begin, length, mode, is_table);
  cut_view *kept = is_table ? NULL : call_memory(&self->call, sizeof *kept);
  if (!kept) return part;
  *kept = (cut_view){whole, mode, part, self->cut_views};
  self->cut_views = kept;
  return part;
}

view *chunk_view(chunk *self, const view *whole, access mode) {
  return whole ? cut(self, whole, self->share.begin, self->share.end - self->share.begin, mode, false) : NULL;
}

bool chunk_start(chunk *self) {
  call *c = &self->call;
  return call_is_ok(c) && collect_uses(c) && (!self->whole->chunking.spans_devices || prefetch_managed(c)) &&
         move_in(c) && use_device_addresses(c);
}

bool chunk_copy(chunk *self, const view *out, const view *in, const view *mask) {
  call *c = &self->call;
  if (call_is_ok(c) && !mask && out && view_is_contiguous(out) && view_is_contiguous(in))
    return move_between(&c->work, out->data, out->place, in->data, in->place, (size_t)in->length * in->type->size);
  return chunk_start(self) && RUN(c, copy, .out = out, .in = in, .mask = mask);
}

// One of the two begins is 0, and a fault counts from the other.
static bool copy_aside(chunk *self, const view *to, int64_t to_begin, const view *from, int64_t from_begin,
                       int64_t length) {
  if (length == 0 || !call_is_ok(&self->call)) return call_is_ok(&self->call);
  const int64_t begin = to_begin + from_begin;
  chunk step;
  chunk_begin(&step, self->whole, (share){begin, begin + length, self->share.device});
  const view *out = cut(&step, to, to_begin, length, WRITES, false);
  chunk_copy(&step, out, cut(&step, from, from_begin, length, READS, false), NULL);
  if (chunk_end(&step)) return true;
  hand_up(&step, &self->call);
  return call_has_no_fault(&self->call, call_is_ok(&self->call));
}

bool chunk_store(chunk *self, const view *to, int64_t begin, const view *from) {
  return copy_aside(self, to, begin, from, 0, from->length);
}

bool chunk_load(chunk *self, const view *to, const view *from, int64_t begin) {
  return copy_aside(self, to, 0, from, begin, to->length);
}
