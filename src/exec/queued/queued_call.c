#include "exec/queued/queued_call.h"

#include "call/hazards.h"

#include <omp.h>

static call *call_of(work *task) { return (call *)(void *)((char *)task - offsetof(call, work)); }

static bool catch_up(work *task) { return turn_wait(call_of(task), "it moves data between the host and the device"); }

// Full checking reads data on the host, so a graph goes without it.
static void begin_checking(call *c) {
  if (c->turn->deferral.is_captured && c->options->check != IMPEL_CHECK_FULL)
    c->work.checks_fully = false;
  else
    turn_wait(c, "it checks fully");
}

static call_turn *make_turn(call *c, impel_queue *queue) {
  if (queue->is_lost_to_fork)
    REFUSE(c, NO_DEVICE, "the queue was made before a fork, and does not run in this process. Make a new one.");
  if (c->moves_data && !places_equal(processor_of(c->place), queue->place))
    REFUSE(c, PLACE, "`.on` is %s, but the queue runs on %s. Give both one place.", impel_place_name(c->place),
           impel_place_name(queue->place));
  if (queue->thread) c->arena_used = sizeof c->arena; // which is gone by the time that the work runs
  call_turn *own = call_is_ok(c) ? call_memory(c, sizeof *own) : NULL;
  if (!own) return NULL;
  *own = (call_turn){.deferral = {.origin = queue_keep_origin(queue, c->name, c->site), .catch_up = catch_up},
                     .queue = queue,
                     .engines = backend_of(queue->place),
                     .last_step = &own->steps,
                     .owners = 1};
  if (!own->deferral.origin) REFUSE(c, MEMORY, "the host has no room to remember the call.");
  return call_is_ok(c) && (!queue->stream || cuda_queue_begin(queue->stream, &own->deferral, &c->why)) ? own : NULL;
}

void turn_begin(call *c, const impel_queue *handle) {
  impel_queue *queue = call_is_ok(c) ? take_turn(c, handle) : NULL;
  if (!queue) return;
  c->turn = make_turn(c, queue);
  if (!c->turn) {
    yield_turn(queue);
    return;
  }
  c->work.deferral = &c->turn->deferral;
  c->place = queue->place;
  if (c->work.checks_fully) begin_checking(c);
}

static bool run_step(const call_turn *own, work *task, const queued_step *planned) {
  if (!planned->limit) return step_run(own->engines, task, planned);
  uint64_t count = 0;
  return move_between(task, &count, impel_host(), planned->limit, own->limit_place, sizeof count) &&
         step_run_limited(own->engines, task, planned, count);
}

// ---- On a thread's queue, a call's steps go to the thread together.

static void release(call_turn *own) {
  if (--own->owners == 0) blocks_free(own->blocks);
}

static void run_steps(errand *self, late_failure *late) {
  call_turn *own = (call_turn *)self;
  work task = {.device = own->work.device, .threads = own->work.threads, .why = &late->why};
  omp_set_num_threads(own->offered_threads);
  for (const queued_step *each = own->steps; each && late_is_ok(late); each = each->next) {
    run_step(own, &task, each);
    late->fault = task.fault;
  }
  late->culprit = own->deferral.origin;
  release(own);
}

static uint64_t submit_steps(call *c) {
  call_turn *own = c->turn;
  if (!own->steps || !call_is_ok(c)) return 0;
  own->errand = (errand){.run = run_steps, .held_bytes = blocks_bytes(c->blocks)};
  own->work = c->work;
  own->offered_threads = omp_get_max_threads();
  own->owners++;
  return runner_submit(own->queue->thread, &own->errand);
}

static queued_step *keep_step(call *c, const queued_step *planned) {
  queued_step *kept = call_memory(c, sizeof *kept);
  if (!kept) return NULL;
  *kept = *planned;
  *c->turn->last_step = kept;
  c->turn->last_step = &kept->next;
  return kept;
}

// Engines leave their results in host memory, and the input may hold the result's own.
static bool add_to_thread(call *c, const queued_step *planned, void *result) {
  const size_t bytes = planned->kind == STEP_reduce ? planned->reduce.in->type->size : sizeof(int64_t);
  void *landing = call_memory(c, bytes);
  queued_step *kept = landing ? keep_step(c, planned) : NULL;
  if (!kept) return false;
  step_aim(kept, landing);
  return !result || keep_step(c, &(queued_step){STEP_move, .move = {result, landing, bytes}});
}

static bool add_to_stream(call *c, const queued_step *planned) {
  if (planned->kind == STEP_move)
    return cuda_queue_copy(&c->work, planned->move.to, planned->move.from, planned->move.bytes);
  if (planned->kind == STEP_sort) return cuda_queue_sort(&c->work, &planned->sort);
  return step_run(c->turn->engines, &c->work, planned);
}

// ---- Steps

bool turn_wait(call *c, const char *reason) {
  if (!c->work.deferral || !call_is_ok(c)) return call_is_ok(c);
  call_turn *own = c->turn;
  if (own->deferral.is_captured)
    return REFUSE(c, ARGUMENT, "it cannot be captured in a graph: it must wait, since %s.", reason);
  submit_steps(c);
  c->work.deferral = NULL;
  if (c->backend && !own->deferral.limit) c->backend = own->engines;
  return await_queue(c, own->queue, WHOLE_STREAM);
}

static bool take_step(call *c, queued_step *planned) {
  call_turn *own = c->turn;
  planned->limit = own->deferral.limit;
  void *result = step_has_result(planned) ? own->deferral.result : NULL;
  if (step_has_result(planned) && !result && !turn_wait(c, "it needs an answer from the device to go on")) return false;
  if (own->queue->stream && !step_suits_a_stream(planned) && !turn_wait(c, "its elements have more than 64 bytes"))
    return false;
  if (!c->work.deferral) return run_step(own, &c->work, planned);

  const bool ok = own->queue->stream ? add_to_stream(c, planned) : add_to_thread(c, planned, result);
  if (result) {
    own->left_result = result;
    own->deferral.result = NULL;
  }
  return ok;
}

bool turn_move(call *c, void *to, const void *from, size_t bytes) {
  return call_is_ok(c) &&
         (bytes == 0 || to == from || take_step(c, &(queued_step){STEP_move, .move = {to, from, bytes}}));
}

#define DEFINE_QUEUED(engine)                                                       \
  static bool queue_##engine(work *task, const engine##_job *job) {                 \
    return take_step(call_of(task), &(queued_step){STEP_##engine, .engine = *job}); \
  }
EACH_ENGINE(DEFINE_QUEUED)

#define LIST_QUEUED(engine) .engine = queue_##engine,
static const backend queued_engines = {EACH_ENGINE(LIST_QUEUED)};

void turn_start(call *c) {
  if (call_is_queued(c)) c->backend = &queued_engines;
}

void turn_end(call *c) {
  call_turn *own = c->turn;
  impel_queue *queue = own->queue;
  const uint64_t position = queue->stream      ? cuda_queue_end(queue->stream, &own->deferral, &c->why)
                            : c->work.deferral ? submit_steps(c)
                                               : 0;
  if (position > 0 && c->work.deferral) {
    queue->latest_call = position;
    note_uses(c, position);
  }
  if (queue->thread) {
    own->blocks = c->blocks;
    c->blocks = NULL;
    release(own);
  }
  yield_turn(queue);
}
