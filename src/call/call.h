// The state of one call of an algorithm, and the memory that lasts as long. call/entry/entry.h begins and ends one.
//
// The first failure sticks. After it, every function of this layer does nothing, or returns a harmless empty view or
// function. So an algorithm reads straight through, with no error handling of its own.
#ifndef IMPEL_CALL_CALL_H
#define IMPEL_CALL_CALL_H

#include "job.h"
#include "memory/devices.h"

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
  OPTION_HASH,
  OPTION_AXIS,
  OPTION_K,
  OPTION_SMALLEST,
  OPTION_ON,
  ARGUMENT_IDS
};

#define TAKES(option) (1U << OPTION_##option)
#define TAKES_ORDER (TAKES(LESS) | TAKES(DESCENDING))

// Stands among the options that an algorithm takes, if its views may have limits. It then runs only engines that allow
// a limit, each over the whole input. Any other algorithm reads the count of an impel_take before it begins.
#define TAKES_LIMIT (1U << ARGUMENT_IDS)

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

// A result, count, position or truth that goes to the caller.
typedef struct caller_scalar {
  view view;     // what the algorithm writes: host memory of the call's own, unless `is_direct`
  char *address; // the caller's
  impel_place place;
  bool is_direct; // the view is the caller's memory, so nothing is left to deliver
  struct caller_scalar *next;
} caller_scalar;

// Whether and how a call works in chunks; see exec/chunked/plan.h.
typedef struct chunking {
  bool may_stream, may_shard;
  bool may_round;   // so the cuts between its chunks show in the result
  bool is_grouping; // by key or by bin
  bool spans_devices;
  bool moves_whole; // its data fits the device, and only the work is cut
  bool has_run_chunks;
  int64_t length;
  size_t scratch_bytes;
  const struct chunk_plan *plan; // null unless it works in chunks
} chunking;

// Wraps a back end, to run a call's jobs later or in chunks. It is the first member of the executor's own state.
typedef struct executor {
  bool (*run)(struct executor *self, const any_job *job);

  // These are used only while the call `is_asynchronous`. call/run.h describes the first two.
  bool (*wait)(struct executor *self, const char *reason);
  void (*await_faults)(struct executor *self);
  void *(*scratch)(struct executor *self, size_t bytes); // on the call's place; null if it has no scratch of its own
} executor;

typedef struct call {
  const char *name;
  const impel_site *site;
  const impel_options *options;
  uint32_t given; // the options present, as by TAKES

  impel_place place;      // where it runs; `.on` until call_start
  bool is_ordinary;       // see call/entry/ordinary.h
  bool moves_data;        // memory that is out of reach is moved, not refused
  bool works_in_place;    // an output is one of the inputs; known after call_start
  bool moves_elements;    // or changes them, so in place it must not write one place twice
  bool has_marked_places; // to check that, by jobs that fault
  bool takes_limit;
  bool has_shapes;
  bool is_rehearsal;     // see call/rehearsals.h
  bool is_asynchronous;  // jobs return before their work is done
  bool counts_are_known; // the scalars go to the caller even after a failure, to say how much room is needed
  const backend *backend;
  executor *executor; // null if jobs go straight to the back end
  struct work work;

  operand *operands, **last_operand;
  uint32_t may_be[MAX_IN_PLACE_OUTPUTS]; // the arguments that each may alias element for element, a bit each
  struct use *uses;                      // none in an ordinary call
  struct block *blocks;                  // what call_end frees
  struct queued_call *queued;            // null without `.queue`
  caller_scalar *scalars;
  struct new_output *new_outputs; // none in an ordinary call
  size_t new_output_bytes;        // that they may take
  const view *limit;              // that some of its views have
  unwritten_input unwritten;
  chunking chunking;
  size_t arena_used;

  // call_init clears only what lies above.
  view nothing;
  function no_function;
  _Alignas(64) char arena[10240];
  failure why;
} call;

// In parts, since GCC clears a longer block with a string instruction that takes ten nanoseconds to start.
static inline void call_init(call *c, const char *name) {
  enum { BYTES = offsetof(call, nothing), PART = 64 };
#pragma GCC unroll 8
  for (size_t done = 0; done < BYTES; done += PART)
    memset((char *)c + done, 0, BYTES - done < PART ? BYTES - done : PART);
  c->name = name;
  c->last_operand = &c->operands;
  c->work.why = &c->why;
  c->why.status = IMPEL_OK;
}

static inline bool call_is_ok(const call *c) { return c->why.status == IMPEL_OK; }
#define CALL_HAS(c, option) (((c)->given & TAKES(option)) != 0)

// Before call_start, this says that a call on `length` elements can work in chunks. `scratch_bytes` is the most scratch
// that it takes, whole or summed over its chunks, beside a small fraction of the data. exec/chunked/engines.c has the
// engines that it may then use.
static inline void allow_chunks(call *c, int64_t length, size_t scratch_bytes) {
  c->chunking = (chunking){.may_stream = true, .may_shard = true, .length = length, .scratch_bytes = scratch_bytes};
}

// The same for a reduction or a scan.
static inline void allow_chunked_fold(call *c, int64_t length, const function *op) {
  allow_chunks(c, length, 0);
  c->chunking.may_round = c->moves_data && function_may_round(op);
}

static inline bool call_is_chunked(const call *c) { return c->chunking.plan != NULL; }

// Whether no one device holds all of its data at once.
static inline bool call_streams(const call *c) { return call_is_chunked(c) && !c->chunking.moves_whole; }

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

// Gives such memory back before the call ends, if it is a block of its own. No job may still be using it.
void call_release(call *c, const void *memory);

void blocks_free(struct block *first);
size_t blocks_bytes(const struct block *first); // of those from call_memory_on

// A check that runs as a job is a permute, whose `argument` has one of these added.
enum { SHORT_OUTPUT = 1 << 16, REPEATED_INDEX = 2 * SHORT_OUTPUT };

bool refuse_short_output(call *c, int argument, int64_t needed, int64_t room);

// An argument as the user wrote it, in backticks.
const char *argument_text(call *c, int argument);

#define REFUSE(c, status, ...) fail(&(c)->why, IMPEL_ERROR_##status, __VA_ARGS__)

#endif
