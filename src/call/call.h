// One call of an algorithm, from its arguments to its status:
//
//   call_begin, open and check the arguments (call/arguments.h), call_start, RUN engines, call_end.
//
// The first failure sticks. After it every function here does nothing, or returns a harmless empty view or function,
// so an algorithm reads straight through with no error handling of its own.
//
// A call is ordinary for as long as it has only host memory, and nothing to move, wait for, log or check fully. Then
// call_start need not list and place that memory. Whatever gives it more to do clears `is_ordinary`.
#ifndef IMPEL_CALL_CALL_H
#define IMPEL_CALL_CALL_H

#include "core/places.h"

#include <impel/options.h>

#include <string.h>

// Positional arguments count from 0, and the options follow.
enum {
  OPTION_INIT = 12,
  OPTION_OP,
  OPTION_LESS,
  OPTION_EQUAL,
  OPTION_VALUES,
  OPTION_KEYS,
  OPTION_SEGMENTS,
  OPTION_DESCENDING,
  OPTION_ON,
  ARGUMENT_IDS
};

#define TAKES(option) (1U << OPTION_##option)
#define TAKES_ORDER (TAKES(LESS) | TAKES(DESCENDING))

typedef enum access {
  READS = 1,
  WRITES = 2,
  UPDATES = READS | WRITES, // also for outputs that are written only here and there
} access;

typedef struct byte_bounds {
  uintptr_t begin, end;
} byte_bounds;

// An argument whose memory the call touches: a range, or the captures of a function.
typedef struct operand {
  view *range;
  const function *function;
  access mode;
  int argument;
  byte_bounds hull; // around all that a range stores
  int64_t written;  // how much of an output is worth moving back
  bool is_counted;  // exactly that much is written, and full checking has yet to look for collisions there
  struct operand *next;
} operand;

enum { MAX_IN_PLACE_OUTPUTS = 2 }; // they are a call's first arguments

// The first input whose array was never written; see checking/unwritten.h.
typedef struct unwritten_input {
  uint64_t owner; // 0 if there is none
  int argument;
} unwritten_input;

// Whether and how a call works piece by piece; see exec/chunked/plan.h.
typedef struct division {
  bool may_stream, may_shard;
  bool spans_devices;
  bool is_piece; // of another call
  bool has_run_pieces;
  int64_t length;
  size_t scratch_bytes;
  const struct piece_plan *plan; // null unless it is divided
} division;

typedef struct call {
  const char *name;
  const impel_site *site;
  const impel_options *options;
  uint32_t given; // the options present, as by TAKES

  impel_place place; // where it runs; `.on` until call_start
  bool is_ordinary;
  bool moves_data;     // memory that is out of reach is moved, not refused
  bool works_in_place; // an output is one of the inputs; known after call_start
  const backend *backend;
  work work;

  operand *operands, **last_operand;
  uint32_t may_be[MAX_IN_PLACE_OUTPUTS]; // the arguments that each may alias element for element, a bit each
  struct use *uses;                      // none in an ordinary call
  struct block *blocks;                  // what call_end frees
  struct call_turn *turn;                // null without `.queue`
  struct answer *answers;
  unwritten_input unwritten;
  division division;
  size_t arena_used;

  // call_begin clears only what lies above.
  view nothing;
  function no_function;
  _Alignas(64) char arena[6144];
  failure why;
} call;

// `takes` lists the options that the algorithm accepts beside those that all calls take.
void call_begin(call *c, const char *name, const impel_options *options, uint32_t takes);

// Checks overlap and places, picks the back end and moves data in. It changes the addresses in stored views, so
// slices are taken after it. Returns whether all is well.
bool call_start(call *c);

// The first part of call_start, for a call that only copies bytes from place to place.
bool call_check_memory(call *c);

// Moves data back, frees, and publishes any failure.
impel_status call_end(call *c);

static inline bool call_is_ok(const call *c) { return c->why.status == IMPEL_OK; }
#define CALL_HAS(c, option) (((c)->given & TAKES(option)) != 0)

// Runs an engine on a job with these members, unless the call has failed. Returns whether all is well.
#define RUN(c, engine, ...) \
  call_has_no_fault(c, call_is_ok(c) && (c)->backend->engine(&(c)->work, &(const engine##_job){__VA_ARGS__}))
bool refuse_for_fault(call *c);
static inline bool call_has_no_fault(call *c, bool engine_ran) {
  return engine_ran && (c->work.fault.kind == FAULT_NONE || refuse_for_fault(c));
}

void *call_memory_beyond_arena(call *c, size_t bytes);

// As call_memory, but null and no failure if the arena is full.
static inline void *call_memory_in_arena(call *c, size_t bytes) {
  const size_t alignment = bytes % 32 == 0 ? 64 : 16;
  const size_t start = (c->arena_used + alignment - 1) & ~(alignment - 1);
  if (start + bytes > sizeof c->arena) return NULL;
  c->arena_used = start + bytes;
  return c->arena + start;
}

// Host memory that lasts until call_end, aligned for any type of that size. Null on failure.
static inline void *call_memory(call *c, size_t bytes) {
  void *memory = call_memory_in_arena(c, bytes);
  return memory ? memory : call_memory_beyond_arena(c, bytes);
}

// The same on any place.
char *call_memory_on(call *c, impel_place place, size_t bytes);

void blocks_free(struct block *first);
size_t blocks_bytes(const struct block *first); // of those from call_memory_on

bool refuse_short_output(call *c, int argument, int64_t needed, int64_t room);

// An argument as the user wrote it, in backticks.
const char *argument_text(call *c, int argument);

#define REFUSE(c, status, ...) fail(&(c)->why, IMPEL_ERROR_##status, __VA_ARGS__)

#endif
