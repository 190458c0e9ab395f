#include "call/call.h"

#include "call/footprint.h"
#include "call/hazards.h"
#include "call/operands.h"
#include "call/plain.h"
#include "call/scalars.h"
#include "call/staging.h"
#include "checking/collisions.h"
#include "checking/unwritten.h"
#include "core/checking.h"
#include "core/profiler.h"
#include "exec/chunked/plan.h"
#include "memory/watchers.h"
#include "translator/translate.h"

#include <stdlib.h>

typedef struct block {
  impel_place place;
  char *memory;
  size_t bytes; // 0 if the memory lies behind this header, in one block from the C library
  struct block *next;
} block;

enum { BLOCK_HEADER_BYTES = 64, MOST_SCRATCH_IN_ARENA = 2048 };

static bool function_is_given(const impel_function *given) { return given->declaration || given->builtin; }
static bool range_is_given(const impel_range *given) { return given->node_count || given->status; }

static uint32_t options_given(const impel_options *options) {
  if (!HOLDS(options, segments)) return 0;
  uint32_t given = options->descending ? TAKES(DESCENDING) : 0;
  if (options->init.type) given |= TAKES(INIT);
  if (function_is_given(&options->op)) given |= TAKES(OP);
  if (function_is_given(&options->less)) given |= TAKES(LESS);
  if (function_is_given(&options->equal)) given |= TAKES(EQUAL);
  if (range_is_given(&options->values)) given |= TAKES(VALUES);
  if (range_is_given(&options->keys)) given |= TAKES(KEYS);
  if (range_is_given(&options->segments)) given |= TAKES(SEGMENTS);
  return given;
}

static void follow_options(call *c, const impel_options *options, uint32_t takes) {
  if (!HOLDS(options, check)) {
    REFUSE(c, ARGUMENT, "the options' `size` is %zu. Set it to sizeof(impel_options).", options->size);
    return;
  }
  c->place = options->on;
  c->moves_data = options->on.kind != IMPEL_PLACE_NONE;
  if (options->size > sizeof *options)
    REFUSE(c, ARGUMENT, "the options are those of a newer Impel than this library. Update the library.");
  if (options->threads < 0) REFUSE(c, ARGUMENT, "`.threads` is %d. Give 1 or more, or leave it out.", options->threads);
  if (options->check == IMPEL_CHECK_FULL)
    c->work.checks_fully = true;
  else if (options->check != IMPEL_CHECK_DEFAULT)
    REFUSE(c, ARGUMENT, "`.check` is %d. Give IMPEL_CHECK_FULL, or leave it out.", (int)options->check);
  if (c->given & ~takes)
    REFUSE(c, ARGUMENT, "%s has no meaning for this call. Leave it out.",
           argument_text(c, __builtin_ctz(c->given & ~takes)));
  if (c->moves_data && c->place.kind != IMPEL_PLACE_SHARDED) place_check(c->place, &c->why);
  if (options->queue) turn_begin(c, options->queue);
}

GENERAL_CASE static void begin_any_call(call *c, uint32_t takes) {
  c->is_ordinary = false;
  log_is_on(); // reads the setting
  if (current_check_setting() != CHECKS_DEFAULT) c->work.checks_fully = check_setting_is_valid(&c->why);
  if (c->options) follow_options(c, c->options, takes);
  if (profiler_listens) profiler_begin(c->name, c->site);
}

// In parts, since GCC clears a longer block with a string instruction that takes ten nanoseconds to start.
static inline void clear_state(call *c) {
  enum { BYTES = offsetof(call, nothing), PART = 64 };
#pragma GCC unroll 8
  for (size_t done = 0; done < BYTES; done += PART)
    memset((char *)c + done, 0, BYTES - done < PART ? BYTES - done : PART);
}

void call_begin(call *c, const char *name, const impel_options *options, uint32_t takes) {
  clear_state(c);
  c->name = name;
  c->options = options;
  c->is_ordinary = true;
  c->last_operand = &c->operands;
  c->work.why = &c->why;
  c->why.status = IMPEL_OK;
  if (options && HOLDS(options, check)) {
    c->site = &options->site;
    c->work.threads = options->threads;
    c->given = options_given(options);
  }
  if ((options && !options_are_ordinary(options)) || (c->given & ~takes) || !process_is_ordinary())
    begin_any_call(c, takes);
}

static void check_functions_in(call *c, const view *range) {
  if (range->function && range->function->user) translate(range->function->user, &c->why);
  for (int i = 0; i < range->child_count; i++) check_functions_in(c, range->children[i]);
}

// A simulated device refuses the functions that a GPU would.
static void apply_device_rules(call *c) {
  for (const operand *each = c->operands; each; each = each->next)
    if (each->range)
      check_functions_in(c, each->range);
    else
      translate(each->function->user, &c->why);
}

static bool is_same_array(const view *a, const view *b) {
  return view_is_contiguous(a) && view_is_contiguous(b) && a->data == b->data && a->step == b->step;
}

// Whether each output lies apart from all else, or is an input that it may be. If not, check_overlap looks closer.
static inline bool outputs_are_clear(call *c) {
  for (const operand *out = c->operands; out; out = out->next) {
    if (!(out->mode & WRITES)) continue;
    for (const operand *other = c->operands; other; other = other->next) {
      if (out->hull.end <= other->hull.begin || other->hull.end <= out->hull.begin || other == out) continue;
      if (other->mode != READS || !may_alias(c, out, other) || !is_same_array(out->range, other->range)) return false;
      c->works_in_place = true;
    }
  }
  return true;
}

static bool check_each_use(call *c) {
  c->is_ordinary = false;
  return call_is_ok(c) && collect_uses(c) && check_overlap(c) && (!(c->turn || queues_are_busy()) || follow_users(c)) &&
         (!c->work.checks_fully || check_inputs_were_written(c));
}

bool call_check_memory(call *c) { return c->is_ordinary && outputs_are_clear(c) ? call_is_ok(c) : check_each_use(c); }

GENERAL_CASE static bool start_any_call(call *c) {
  if (!check_each_use(c) || !choose_place(c)) return false;
  c->backend = backend_of(c->place);
  c->work.device = c->place.device;
  if (c->backend == &simulated_backend) apply_device_rules(c);
  if (log_is_on())
    log_line("%s:%d: %s runs on %s", c->site && c->site->file ? c->site->file : "?", c->site ? c->site->line : 0,
             c->name, impel_place_name(c->division.spans_devices ? SHARDED_PLACE : c->place));
  if (c->moves_data) divide_if_needed(c);
  if (c->turn) turn_start(c);
  return call_is_ok(c) && (!c->moves_data || move_in(c)) && (!c->work.checks_fully || check_outputs_for_collisions(c));
}

bool call_start(call *c) {
  if (!c->is_ordinary || !call_is_ok(c) || !outputs_are_clear(c)) return start_any_call(c);
  c->place = (impel_place){IMPEL_PLACE_HOST, 0};
  c->backend = &cpu_backend;
  return true;
}

void blocks_free(block *first) {
  for (block *each = first, *next; each; each = next) {
    next = each->next;
    if (each->bytes)
      backend_of(each->place)->release(each->place, each->memory, each->bytes);
    else
      free(each);
  }
}

size_t blocks_bytes(const block *first) {
  size_t bytes = 0;
  for (; first; first = first->next) bytes += first->bytes;
  return bytes;
}

GENERAL_CASE static impel_status end_any_call(call *c) {
  if (c->moves_data) move_back(c);
  if (c->answers) send_answers(c);
  if (c->turn) turn_end(c);
  if (c->blocks) blocks_free(c->blocks);
  if (profiler_listens) profiler_end();
  return call_is_ok(c) ? IMPEL_OK : failure_publish(&c->why, c->name, c->site);
}

impel_status call_end(call *c) { return c->is_ordinary && call_is_ok(c) && !c->blocks ? IMPEL_OK : end_any_call(c); }

void *call_memory_beyond_arena(call *c, size_t bytes) {
  block *more = aligned_alloc(64, BLOCK_HEADER_BYTES + (bytes + 63) / 64 * 64);
  if (!more) {
    REFUSE(c, MEMORY, "the host has no room for %zu more bytes.", bytes);
    return NULL;
  }
  *more = (block){.next = c->blocks};
  c->blocks = more;
  return (char *)more + BLOCK_HEADER_BYTES;
}

char *call_memory_on(call *c, impel_place place, size_t bytes) {
  if (bytes == 0 || !call_is_ok(c)) return NULL;
  if (c->is_ordinary && place.kind == IMPEL_PLACE_HOST && bytes <= MOST_SCRATCH_IN_ARENA && !memory_is_watched)
    return call_memory(c, (bytes + 63) / 64 * 64);
  if (turn_has_scratch(c, place)) return cuda_queue_scratch(c->work.deferral, bytes, &c->why);
  block *more = call_memory(c, sizeof *more);
  char *memory = more ? backend_of(place)->allocate(place, bytes, &c->why) : NULL;
  if (more && !memory && c->work.deferral) { // the queue's earlier calls may hold what is lacking
    c->why.status = IMPEL_OK;
    if (turn_wait(c, "memory is short")) memory = backend_of(place)->allocate(place, bytes, &c->why);
  }
  if (!memory) return NULL;
  *more = (block){place, memory, bytes, c->blocks};
  c->blocks = more;
  return memory;
}
