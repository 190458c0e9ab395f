#include "call/rehearsals.h"

#include "core/process/threads.h"

#include <stdatomic.h>

enum {
  RECORDED_PASSES = 400,
  LIKELY_PASSES = 3,  // each halves the counts of the one before
  CORES_TO_SPARE = 8, // with fewer, only the first of those is worth its compiles
  MOST_JOBS = 100,    // of one rehearsal, since made-up answers can keep an algorithm going
  LONGEST_LENGTH_BITS = 36,
  KIND_SLOTS = 1 << 12,
};

// Bytes that a rehearsal may change, and that are put back after it.
typedef struct saved {
  void *home;
  size_t size;
  struct saved *next;
  char bytes[];
} saved;

typedef struct rehearsals {
  executor executor;
  call *call;
  view *const *views;
  int view_count;
  saved *saved;
  int pass, pass_count, job_count;
  int64_t length; // in this pass
  uint64_t random_state;
  uintptr_t used_bytes; // of made-up memory
  failure why;          // what must fail the real call too
} rehearsals;

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

// ---- Each kind of call is rehearsed once

static uint64_t mix_function(uint64_t hash, const function *applied) {
  return applied ? mix(hash,
                       (uint64_t)(applied->user ? applied->user->id : 0) << 8 | 2 * applied->kind | applied->descending)
                 : hash;
}

static uint64_t mix_view(uint64_t hash, const view *range) {
  hash = mix(mix(hash, (uintptr_t)range->type), 4 * range->kind + 2 * view_is_contiguous(range) + !range->limit);
  if (range->kind == VIEW_FIELD) hash = mix(hash, (uint64_t)range->first);
  for (int k = 0; k < range->child_count; k++) hash = mix_view(hash, range->children[k]);
  return mix_function(hash, range->function);
}

// A record has all lengths anyway.
static uint64_t kind_of(const call *c, int64_t length) {
  if (devices_in_use()->is_recording()) length = 0;
  uint64_t hash =
      mix((uintptr_t)c->name, (uint64_t)c->place.device << 8 | (uint64_t)__builtin_clzll((uint64_t)length | 1));
  hash = mix(mix(hash, c->site ? (uint64_t)c->site->line : 0), 2 * (uint64_t)c->given + c->is_asynchronous);
  if (CALL_HAS(c, OP)) hash = mix(hash, (uint64_t)c->options->op.builtin);
  for (const operand *each = c->operands; each; each = each->next)
    hash = each->range ? mix_view(hash, each->range) : mix_function(hash, each->function);
  return hash | 1;
}

// A kind may be forgotten, which only costs another rehearsal.
static atomic_ullong known_kinds[KIND_SLOTS][2];

static bool is_known(uint64_t kind) {
  atomic_ullong *slots = known_kinds[(kind >> 1) % KIND_SLOTS];
  return slots[0] == kind || slots[1] == kind;
}

static void remember(uint64_t kind) {
  atomic_ullong *slots = known_kinds[(kind >> 1) % KIND_SLOTS];
  slots[1] = slots[0];
  slots[0] = kind;
}

// ---- Answers. Those of the first passes are the likely ones.

static uint64_t random_below(rehearsals *all, uint64_t limit) {
  all->random_state += UINT64_C(0xd1b54a32d192ed03);
  return (mix(mix(0, all->random_state), 0) >> 1) % limit;
}

static int64_t make_up_number(rehearsals *all, int64_t likely, int64_t most) {
  if (all->pass < LIKELY_PASSES) return likely;
  if (likely > most) likely = most;
  const int64_t any = (int64_t)random_below(all, (uint64_t)most + 1);
  const int64_t choices[] = {likely, likely, 0, most, most, any, any / 16};
  return choices[random_below(all, sizeof choices / sizeof *choices)];
}

static void write_number(void *to, size_t bytes, int64_t number) {
  memset(to, 0, bytes);
  if (bytes == sizeof number) memcpy(to, &number, sizeof number);
  if (bytes == sizeof(int32_t)) memcpy(to, &(int32_t){(int32_t)(number & INT32_MAX)}, sizeof(int32_t));
}

int64_t varied(call *c, int64_t number, int64_t most) {
  return c->is_rehearsal ? make_up_number((rehearsals *)c->executor, number, most) : number;
}

// Blocks lie apart from each other and from all real memory, since an engine may ask whether two overlap.
char *make_up_memory(call *c, size_t bytes) {
  rehearsals *all = (rehearsals *)c->executor;
  const uintptr_t address = (UINTPTR_MAX >> 2) + 1 + all->used_bytes;
  all->used_bytes += bytes + -bytes % SPARE_ALIGNMENT;
  return (char *)address;
}

void make_up_bytes(call *c, void *to, size_t bytes) {
  rehearsals *all = (rehearsals *)c->executor;
  write_number(to, bytes, make_up_number(all, 1, all->length));
}

// A search for a mistake is likely to find none, and an output is likely to have room to spare.
static bool pretend_to_run(executor *self, const any_job *job) {
  rehearsals *all = (rehearsals *)self;
  call *c = all->call;
  int64_t shortest = INT64_MAX - 1;
  const view *scalar = NULL;
  for (const job_operand *each = job_operands(job); each->offset; each++) {
    const view *range = job_view(job, each);
    if (range && each->role == ROLE_SCALAR) scalar = range;
    if (range && each->role != ROLE_SCALAR && range->length < shortest) shortest = range->length;
  }
  if (shortest < 0 || ++all->job_count > MOST_JOBS || !devices_in_use()->rehearse(&c->work, job, &all->why))
    return REFUSE(c, ARGUMENT, "the rehearsal is over.");
  if (!scalar || !scalar_is_on_host(scalar)) return true;
  c->is_asynchronous = false;
  const view *stored = scalar_storage(scalar);
  write_number(
      stored->data, stored->type->size,
      make_up_number(all, job->kind == ENGINE_find ? shortest : shortest >> (1 + all->pass % LIKELY_PASSES), shortest));
  return true;
}

static bool pretend_to_wait(executor *self, const char *reason IMPEL_UNUSED) {
  ((rehearsals *)self)->call->is_asynchronous = false;
  return true;
}

static void pretend_to_await_faults(executor *self) { pretend_to_wait(self, NULL); }

// ---- Passes

static void save(rehearsals *all, void *home, size_t size) {
  saved *copy = call_memory(all->call, sizeof *copy + size);
  if (!copy) return;
  *copy = (saved){home, size, all->saved};
  memcpy(copy->bytes, home, size);
  all->saved = copy;
}

#define SAVE(all, object) save(all, (void *)&(object), sizeof(object)) // NOLINT(bugprone-sizeof-expression)

static void save_lengths(rehearsals *all, view *range) {
  SAVE(all, range->length);
  for (int k = 0; k < range->child_count; k++) save_lengths(all, range->children[k]);
}

static void set_lengths(view *range, int64_t length) {
  range->length = length;
  for (int k = 0; k < range->child_count; k++) set_lengths(range->children[k], length);
}

static void save_call(rehearsals *all) {
  call *c = all->call;
  SAVE(all, c->executor);
  SAVE(all, c->is_asynchronous);
  SAVE(all, c->counts_are_known);
  SAVE(all, c->last_operand);
  for (operand *each = c->operands; each; each = each->next) SAVE(all, *each);
  for (int k = 0; k < all->view_count; k++)
    if (all->views[k]) save_lengths(all, all->views[k]);
}

static void begin_rehearsal(rehearsals *all) {
  all->length = all->views[0]->length;
  all->job_count = 0;
  all->used_bytes = 0;
  all->call->executor = &all->executor;
  all->call->is_rehearsal = true;
  if (all->pass < LIKELY_PASSES) return;
  all->length = (int64_t)random_below(all, UINT64_C(2) << random_below(all, LONGEST_LENGTH_BITS));
  for (int k = 0; k < all->view_count; k++)
    if (all->views[k]) set_lengths(all->views[k], all->length);
}

// Chunks are calls of their own, and full checking reads the data.
rehearsals *begin_rehearsals(call *c, view *const *views, int count) {
  const device_table *devices = devices_in_use();
  if (!devices->rehearse || !call_is_ok(c) || c->is_rehearsal || call_is_chunked(c) || c->work.checks_fully ||
      is_known(kind_of(c, views[0]->length)))
    return NULL;
  rehearsals *all = call_memory(c, sizeof *all);
  if (!all) return NULL;
  *all = (rehearsals){{pretend_to_run, pretend_to_wait, pretend_to_await_faults, NULL},
                      c,
                      views,
                      count,
                      .pass_count = devices->is_recording()               ? RECORDED_PASSES
                                    : threads_offered() >= CORES_TO_SPARE ? LIKELY_PASSES
                                                                          : 1};
  save_call(all);
  if (!call_is_ok(c)) return NULL;
  begin_rehearsal(all);
  return all;
}

bool end_rehearsal(rehearsals **state) {
  rehearsals *all = *state;
  call *c = all->call;
  for (const saved *each = all->saved; each; each = each->next) memcpy(each->home, each->bytes, each->size);
  c->is_rehearsal = false;
  if (c->why.status == IMPEL_ERROR_MEMORY) fail(&all->why, c->why.status, "%s", c->why.message);
  c->why.status = IMPEL_OK;
  if (++all->pass < all->pass_count && all->why.status == IMPEL_OK) {
    begin_rehearsal(all);
    return true;
  }
  devices_in_use()->load_rehearsed(&c->work);
  if (all->why.status == IMPEL_OK)
    remember(kind_of(c, all->views[0]->length));
  else
    fail(&c->why, all->why.status, "%s", all->why.message);
  *state = NULL;
  return true;
}
