#include "exec/queued/queued_call.h"

#include "call/run.h"
#include "exec/queued/batch.h"
#include "exec/queued/hazards.h"
#include "exec/queued/limit.h"

static bool wait_for_queue(executor *self, const char *reason) {
  const queued_call *own = (queued_call *)self;
  call *c = own->call;
  if (own->is_captured) return REFUSE(c, ARGUMENT, "it cannot be captured in a graph: it must wait, since %s.", reason);
  if (own->batch) batch_submit(own->batch, c);
  c->is_asynchronous = false;
  c->work.queued = NULL;
  return await_queue(c, own->queue, WHOLE_STREAM);
}

// A thread stops at a fault by itself.
static void await_faults(executor *self) {
  const queued_call *own = (queued_call *)self;
  if (own->stream && !own->is_captured) call_wait(own->call, "it can fault");
}

static void *stream_scratch(executor *self, size_t bytes) {
  const queued_call *own = (queued_call *)self;
  return own->queue->streams->scratch(own->stream, bytes, &own->call->why);
}

static bool has_host_scalar(const any_job *job) {
  for (const job_operand *each = job_operands(job); each->offset; each++)
    if (each->role == ROLE_SCALAR && job_view(job, each) && scalar_is_on_host(job_view(job, each))) return true;
  return false;
}

static bool run(executor *self, const any_job *job) {
  const queued_call *own = (queued_call *)self;
  call *c = own->call;
  if (own->stream && has_host_scalar(job)) call_wait(c, "it needs an answer from the device to go on");
  if (own->stream && !job_is_empty(job) && !own->queue->streams->can_enqueue(job))
    call_wait(c, "its elements have more than 64 bytes");
  if (!call_is_ok(c)) return false;
  const backend *engines = backend_of(c->place);
  if (!c->is_asynchronous) return job_run_within_limit(engines, &c->work, job);
  return own->batch ? batch_add(own->batch, c, job) : job_run(engines, &c->work, job);
}

static queued_call *join_queue(call *c, impel_queue *queue) {
  if (queue->is_lost_to_fork)
    REFUSE(c, NO_DEVICE, "the queue was made before a fork, and does not run in this process. Make a new one.");
  if (c->moves_data && !places_equal(processor_of(c->place), queue->place))
    REFUSE(c, PLACE, "`.on` is %s, but the queue runs on %s. Give both one place.", impel_place_name(c->place),
           impel_place_name(queue->place));
  queued_call *own = call_is_ok(c) ? call_memory(c, sizeof *own) : NULL;
  if (!own) return NULL;
  *own = (queued_call){{run, wait_for_queue, await_faults, queue->stream ? stream_scratch : NULL},
                       c,
                       queue,
                       .origin = queue_keep_origin(queue, c->name, c->site)};
  if (!own->origin)
    REFUSE(c, MEMORY, "the host has no room to remember the call.");
  else if (queue->stream)
    own->stream = queue->streams->begin(queue->stream, own->origin, &own->is_captured, &c->why);
  else
    own->batch = batch_begin(c, queue, own->origin);
  return own->stream || own->batch ? own : NULL;
}

void queued_call_begin(call *c, const impel_queue *handle) {
  impel_queue *queue = call_is_ok(c) ? lock_queue(c, handle) : NULL;
  if (!queue) return;
  c->queued = join_queue(c, queue);
  if (!c->queued) {
    unlock_queue(queue);
    return;
  }
  c->is_ordinary = false; // or call_end would leave the queue locked
  c->executor = &c->queued->executor;
  c->is_asynchronous = true;
  c->work.queued = c->queued->stream;
  c->work.device = queue->place.device;
  c->place = queue->place;

  // Full checking reads data on the host, so a graph goes without it unless the call itself asks.
  if (c->work.checks_fully && c->queued->is_captured && c->options->check != IMPEL_CHECK_FULL)
    c->work.checks_fully = false;
  if (c->work.checks_fully) call_wait(c, "it checks fully");
}

void queued_call_end(call *c) {
  const queued_call own = *c->queued;
  const uint64_t position = own.stream           ? own.queue->streams->end(own.queue->stream, own.stream, &c->why)
                            : c->is_asynchronous ? batch_submit(own.batch, c)
                                                 : 0;
  if (position > 0 && c->is_asynchronous) {
    own.queue->latest_call = position;
    note_footprint(c, position);
  }
  unlock_queue(own.queue);
}

void queued_call_release(call *c) {
  if (c->queued->batch) batch_end(c->queued->batch, c);
}
