// Making, freeing and waiting for queues, and their events.
#include "algorithms/parts/steps.h"
#include "exec/queued/hazards.h"

static impel_status make_queue(call *c, impel_queue **queue, impel_place place, void *const *stream) {
  check_host_pointer(c, queue, 0);
  if (!call_is_ok(c)) return call_end(c);
  *queue = NULL;
  if (!place_check(place, &c->why)) return call_end(c);
  place = processor_of(place);
  if (stream && !streams_of(place))
    REFUSE(c, PLACE, "a stream belongs to a GPU, and %s is not one. Use impel_queue_create.", impel_place_name(place));
  else
    *queue = queue_create(place, stream, &c->why);
  return call_end(c);
}

impel_status(impel_queue_create)(impel_queue **queue, impel_place place, const impel_site *site) {
  call c;
  call_begin(&c, "impel_queue_create", SITE_ONLY(site), 0);
  return make_queue(&c, queue, place, NULL);
}

impel_status(impel_queue_wrap)(impel_queue **queue, impel_place device, void *stream, const impel_site *site) {
  call c;
  call_begin(&c, "impel_queue_wrap", SITE_ONLY(site), 0);
  return make_queue(&c, queue, device, &stream);
}

void *impel_queue_stream(const impel_queue *queue) {
  impel_queue *found = queue_visit(queue);
  if (!found) return NULL;
  void *stream = found->stream ? found->streams->handle(found->stream) : NULL;
  queue_leave(found);
  return stream;
}

// These calls have no data to check.
static void begin_on_queue(call *c, const impel_queue *queue) {
  c->work.checks_fully = false;
  queued_call_begin(c, queue);
}

// The queue has worked on what the others left, so their failures are its concern too.
static void report_followed(call *c, const impel_queue *queue) {
  for (unsigned k = 0; k < queue->followed_count && k < MAX_FOLLOWED && call_is_ok(c); k++) {
    impel_queue *other = queue_visit_number(queue->followed[k].queue);
    if (!other) continue;
    late_failure late;
    late_begin(&late);
    queue_await(other, queue->followed[k].position, &late);
    if (late.culprit) report_late_failure(c, &late);
    queue_leave(other);
  }
}

// A wrapped stream may be gone by the time that its queue is freed, so only the queue's own calls count then.
static bool finish(call *c, impel_queue *queue, bool is_last_use) {
  late_failure late;
  late_begin(&late);
  const bool is_over = queue_await(queue, is_last_use && queue->is_wrapped ? queue->latest_call : WHOLE_STREAM, &late);
  if (report_late_failure(c, &late)) report_followed(c, queue);
  return is_over;
}

impel_status(impel_queue_wait)(impel_queue *queue, const impel_site *site) {
  call c;
  call_begin(&c, "impel_queue_wait", SITE_ONLY(site), 0);
  impel_queue *held = queue ? lock_queue(&c, queue) : NULL;
  if (!held) return call_end(&c);
  if (finish(&c, held, false) && !held->is_lost_to_fork) queue_refresh(held);
  unlock_queue(held);
  return call_end(&c);
}

impel_status(impel_queue_free)(impel_queue *queue, const impel_site *site) {
  call c;
  call_begin(&c, "impel_queue_free", SITE_ONLY(site), 0);
  impel_queue *held = queue ? lock_queue(&c, queue) : NULL;
  if (!held) return call_end(&c);
  if (held->is_lost_to_fork || finish(&c, held, true)) queue_retire(held);
  unlock_queue(held);
  return call_end(&c);
}

impel_status(impel_event_record)(impel_event *event, impel_queue *queue, const impel_site *site) {
  call c;
  call_begin(&c, "impel_event_record", SITE_ONLY(site), 0);
  check_host_pointer(&c, event, 0);
  if (call_is_ok(&c)) *event = (impel_event){0};
  if (queue) begin_on_queue(&c, queue);
  if (!c.queued) return call_end(&c);
  const uint64_t position =
      queue->stream ? queue->streams->mark(queue->stream, c.queued->stream, &c.why) : runner_submitted(queue->thread);
  if (position > 0) *event = (impel_event){queue->number, position};
  return call_end(&c);
}

static impel_status reach_event(call *c, impel_event event) {
  impel_queue *other = call_is_ok(c) ? queue_visit_number(event.queue) : NULL;
  if (!other) return call_end(c);
  follow_queue(c, other, event.position);
  queue_leave(other);
  return call_end(c);
}

impel_status(impel_event_wait)(impel_event event, const impel_site *site) {
  call c;
  call_begin(&c, "impel_event_wait", SITE_ONLY(site), 0);
  return reach_event(&c, event);
}

impel_status(impel_queue_follow)(impel_queue *queue, impel_event event, const impel_site *site) {
  call c;
  call_begin(&c, "impel_queue_follow", SITE_ONLY(site), 0);
  if (queue) begin_on_queue(&c, queue);
  return reach_event(&c, event);
}
