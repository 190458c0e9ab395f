#include "exec/queued/hazards.h"

#include "call/footprint.h"
#include "call/run.h"
#include "memory/allocations.h"
#include "memory/watchers.h"

#include <stdio.h>

// Work that follows the addresses in its data may touch any array. It is listed as if it read these bytes.
static const footprint ANYWHERE = {0, 1, false};

impel_queue *lock_queue(call *c, const impel_queue *handle) {
  impel_queue *queue = queue_visit(handle);
  if (queue && queue->thread && !queue->is_lost_to_fork && runner_is_this_thread(queue->thread)) {
    queue_leave(queue);
    REFUSE(c, ARGUMENT, "a function cannot use the very queue that runs it. Make this call outside the function.");
    return NULL;
  }
  if (queue) pthread_mutex_lock(&queue->call_lock);
  if (queue && !queue->is_freed) return queue;
  if (queue) unlock_queue(queue);
  REFUSE(c, FREED, "the queue was freed, or never made. Make one with impel_queue_create.");
  return NULL;
}

void unlock_queue(impel_queue *queue) {
  pthread_mutex_unlock(&queue->call_lock);
  queue_leave(queue);
}

// The call is long gone, so one with its name and site finds the words.
static void explain_fault(const late_failure *late, failure *why) {
  const call_origin *culprit = late->culprit;
  call past;
  call_init(&past, culprit->name);
  past.site = &culprit->site;
  past.work.fault = late->fault;
  past.work.fault_scene = late->fault_scene;
  refuse_for_fault(&past);
  *why = past.why;
}

bool report_late_failure(call *c, const late_failure *late) {
  if (late_is_ok(late)) return call_is_ok(c);
  const call_origin *culprit = late->culprit;
  if (!culprit) return fail(&c->why, late->why.status, "%s", late->why.message);

  failure why = late->why;
  if (why.status == IMPEL_OK) explain_fault(late, &why);
  if (!culprit->site.file) return fail(&c->why, why.status, "a queued %s failed: %s", culprit->name, why.message);
  return fail(&c->why, why.status, "the queued %s at %s:%d failed: %s", culprit->name, culprit->site.file,
              culprit->site.line, why.message);
}

bool await_queue(call *c, impel_queue *queue, uint64_t position) {
  late_failure late;
  late_begin(&late);
  queue_await(queue, position, &late);
  return report_late_failure(c, &late);
}

static bool is_captured(const call *c) { return c->queued && c->queued->is_captured; }

bool follow_queue(call *c, impel_queue *other, uint64_t position) {
  const queued_call *own = c->queued;
  if (c->is_asynchronous && queue_follow(own->queue, own->stream, own->is_captured, other, position, &c->why))
    return true;
  if (is_captured(c))
    REFUSE(c, ARGUMENT, "a graph cannot wait for a queue on the host. Wait for that before the graph's launch.");
  return call_is_ok(c) && await_queue(c, other, position);
}

// A graph runs whenever the application says, so the order of captured calls is the application's to keep.
static bool follow_footprint(call *c, footprint wanted) {
  if (is_captured(c)) return c->queued->queue->streams->keep_for_graph(c->queued->stream, wanted.begin, &c->why);
  uint64_t after = 0, position = 0;
  for (impel_queue *other; call_is_ok(c) && (other = queue_in_the_way(&wanted, after, &position));) {
    follow_queue(c, other, position);
    after = other->number;
    queue_leave(other);
  }
  return call_is_ok(c);
}

static footprint footprint_at(const void *address, size_t bytes, access mode) {
  return (footprint){(uintptr_t)address, (uintptr_t)address + bytes, mode & WRITES};
}

bool follow_users_of(call *c, const void *address, size_t bytes, access mode) {
  return !queues_are_busy() || follow_footprint(c, footprint_at(address, bytes, mode));
}

// A raw pointer may be used to write all of its array. Shards are not where their addresses say.
static footprint footprint_of(const use *used) {
  if (used->place.kind == IMPEL_PLACE_SHARDED) return footprint_at(NULL, SIZE_MAX, used->mode);
  if (!used->is_raw_pointer) return footprint_at(used->begin, (size_t)(used->end - used->begin), used->mode);
  const allocation_extent array = allocation_at(used->begin).extent;
  return array.begin ? footprint_at(array.begin, array.bytes, UPDATES) : footprint_at(used->begin, 1, UPDATES);
}

static footprint footprint_of_scalar(const caller_scalar *result) {
  return footprint_at(result->address, result->view.type->size, WRITES);
}

static footprint footprint_of_limit(const view *limit) { return footprint_at(limit->data, limit->type->size, READS); }

static void check_limited_arguments(call *c) {
  const uintptr_t limit = (uintptr_t)c->limit->data;
  char name[USE_TEXT_BYTES];
  for (const use *each = c->uses; each; each = each->next)
    if ((each->mode & WRITES) && (uintptr_t)each->begin < limit + sizeof(uint64_t) && limit < (uintptr_t)each->end)
      REFUSE(c, OVERLAP, "%s is written, but holds the count of %s. Keep the count in another array.",
             use_text(c, each, name), argument_text(c, c->limit->argument));
  for (const operand *each = c->operands; each; each = each->next)
    if (each->range && (each->mode & READS) && !each->range->limit)
      REFUSE(c, BOUNDS, "%s has the length of a count, but %s has not. Apply the same impel_take to every input.",
             argument_text(c, c->limit->argument), argument_text(c, each->argument));
}

static void check_reach(call *c, const use *used) {
  const impel_place place = c->queued->queue->place;
  char name[USE_TEXT_BYTES], reason[USE_TEXT_BYTES + 80];
  if (used->is_raw_pointer) return;
  if (processor_reaches(place, used->place)) {
    if (used->place.kind == IMPEL_PLACE_HOST && (is_on_this_stack(used->begin) || watcher_holds_local(used->begin)))
      call_wait(c, "it uses the stack");
  } else if (c->moves_data && !c->limit) {
    snprintf(reason, sizeof reason, "%s is on %s", use_text(c, used, name), impel_place_name(used->place));
    call_wait(c, reason);
  } else {
    REFUSE(c, PLACE, "%s is on %s, but the queue runs on %s. Bring it there with impel_copy, or use another queue.",
           use_text(c, used, name), impel_place_name(used->place), impel_place_name(place));
  }
}

static bool follows_addresses(const use *used) {
  return used->is_raw_pointer || (used->leaf && (used->mode & READS) && used->leaf->type->has_addresses);
}

bool queue_reaches_later(call *c, const void *address, int argument) {
  if (!c->is_asynchronous) return false;
  const allocation array = allocation_at(address);
  const bool is_variable = array.extent.place.kind == IMPEL_PLACE_HOST && !array.owner;
  if (!is_variable && processor_reaches(c->queued->queue->place, array.extent.place)) return true;
  char reason[400];
  snprintf(reason, sizeof reason, "%s is on %s. Use an array on the device for it", argument_text(c, argument),
           impel_place_name(array.extent.place));
  call_wait(c, reason);
  return false;
}

// Waits if the queue cannot do the whole call by itself. Otherwise its jobs write straight to the caller's scalars.
static void fit_to_queue(call *c) {
  for (const caller_scalar *each = c->scalars; each; each = each->next)
    queue_reaches_later(c, each->address, each->view.argument);
  if (c->limit) check_limited_arguments(c);
  for (const use *each = c->uses; each && call_is_ok(c); each = each->next) check_reach(c, each);
  if (!c->is_asynchronous) return;
  c->moves_data = false;
  c->place = c->queued->queue->place;
  for (caller_scalar *each = c->scalars; each; each = each->next) {
    each->view.data = each->address;
    each->view.place = each->place;
    each->is_direct = true;
  }
}

bool resolve_hazards(call *c) {
  if (c->queued) fit_to_queue(c);
  if (c->limit) follow_footprint(c, footprint_of_limit(c->limit));
  for (const caller_scalar *each = c->scalars; each; each = each->next) follow_footprint(c, footprint_of_scalar(each));
  for (const use *each = c->uses; each; each = each->next) follow_footprint(c, footprint_of(each));
  return call_is_ok(c);
}

bool await_release(call *c, const allocation_extent *array) {
  const use whole = {array->begin, array->begin + array->bytes, array->place, .mode = WRITES};
  const footprint wanted[] = {footprint_of(&whole), {ANYWHERE.begin, ANYWHERE.end, true}};
  for (size_t k = 0; k < sizeof wanted / sizeof *wanted; k++) {
    uint64_t after = 0, position = 0;
    for (impel_queue *other; call_is_ok(c) && (other = queue_in_the_way(&wanted[k], after, &position));) {
      late_failure late;
      late_begin(&late);
      if (!queue_await(other, position, &late)) report_late_failure(c, &late);
      after = other->number;
      queue_leave(other);
    }
  }
  return call_is_ok(c);
}

void note_footprint(call *c, uint64_t position) {
  impel_queue *queue = c->queued->queue;
  if (c->limit) queue_note_busy(queue, footprint_of_limit(c->limit), position);
  for (const caller_scalar *each = c->scalars; each; each = each->next)
    queue_note_busy(queue, footprint_of_scalar(each), position);
  for (const use *each = c->uses; each; each = each->next) {
    queue_note_busy(queue, footprint_of(each), position);
    if (!follows_addresses(each)) continue;
    queue_note_busy(queue, ANYWHERE, position);
    if (queue->stream) queue->streams->suspect(queue->stream, c->queued->origin);
  }
}
