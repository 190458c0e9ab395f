#include "exec/queued/queue.h"

#include "memory/devices.h"

#include <stdlib.h>
#include <string.h>

typedef struct kept_origin {
  call_origin origin;
  struct kept_origin *next;
  char texts[];
} kept_origin;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static impel_queue *queues; // by number
static uint64_t latest_number;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

// A child has neither the threads nor the streams, and any call_lock may be held.
static void lose_queues(void) {
  for (impel_queue *each = queues; each; each = each->next) {
    each->is_lost_to_fork = true;
    each->call_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  }
  drop_lock();
}

__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(take_lock, drop_lock, lose_queues); }

impel_queue *queue_create(impel_place place, void *const *stream, failure *why) {
  impel_queue *made = malloc(sizeof *made);
  if (!made) {
    fail(why, IMPEL_ERROR_MEMORY, "the host has no room for another queue.");
    return NULL;
  }
  *made = (impel_queue){
      .place = place, .is_wrapped = stream, .call_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .visitors = 1};
  made->streams = streams_of(place);
  if (made->streams)
    made->stream = made->streams->open(place.device, stream, why);
  else
    made->thread = runner_start(why);
  if (!made->stream && !made->thread) {
    free(made);
    return NULL;
  }
  take_lock();
  made->number = ++latest_number;
  impel_queue **end = &queues;
  while (*end) end = &(*end)->next;
  *end = made;
  drop_lock();
  return made;
}

static impel_queue *visit(const impel_queue *handle, uint64_t number) {
  take_lock();
  impel_queue *found = queues;
  while (found && found != handle && found->number != number) found = found->next;
  if (found) found->visitors++;
  drop_lock();
  return found;
}

impel_queue *queue_visit(const impel_queue *handle) { return visit(handle, 0); }
impel_queue *queue_visit_number(uint64_t number) { return visit(NULL, number); }

static void destroy(impel_queue *queue) {
  if (queue->stream) queue->streams->close(queue->stream);
  if (queue->thread) runner_stop(queue->thread);
  for (int bucket = 0; bucket < ORIGIN_BUCKETS; bucket++) {
    for (kept_origin *each = queue->origins[bucket], *next; each; each = next) {
      next = each->next;
      free(each);
    }
  }
  free(queue);
}

// What a fork left half done is not safe to take apart.
void queue_leave(impel_queue *queue) {
  take_lock();
  const bool is_last = --queue->visitors == 0;
  drop_lock();
  if (is_last && !queue->is_lost_to_fork) destroy(queue);
}

void queue_retire(impel_queue *queue) {
  queue->is_freed = true;
  take_lock();
  impel_queue **link = &queues;
  while (*link != queue) link = &(*link)->next;
  *link = queue->next;
  busy_drop(&queue->busy, WHOLE_STREAM);
  queue->visitors--; // the list's own visit
  drop_lock();
}

static bool texts_equal(const char *kept, const char *given) {
  return strcmp(kept ? kept : "", given ? given : "") == 0;
}

const call_origin *queue_keep_origin(impel_queue *queue, const char *name, const impel_site *site) {
  kept_origin **bucket = &queue->origins[(unsigned)site->line % ORIGIN_BUCKETS];
  for (const kept_origin *each = *bucket; each; each = each->next) {
    const impel_site *known = &each->origin.site;
    if (known->line == site->line && each->origin.name == name && texts_equal(known->file, site->file) &&
        texts_equal(known->arguments, site->arguments))
      return &each->origin;
  }
  const size_t file_bytes = site->file ? strlen(site->file) + 1 : 0;
  const size_t argument_bytes = site->arguments ? strlen(site->arguments) + 1 : 0;
  kept_origin *added = malloc(sizeof *added + file_bytes + argument_bytes);
  if (!added) return NULL;
  *added = (kept_origin){{name, {.line = site->line}}, *bucket};
  if (site->file) added->origin.site.file = memcpy(added->texts, site->file, file_bytes);
  if (site->arguments)
    added->origin.site.arguments = memcpy(added->texts + file_bytes, site->arguments, argument_bytes);
  *bucket = added;
  return &added->origin;
}

bool queue_await(impel_queue *queue, uint64_t position, late_failure *late) {
  if (queue->is_lost_to_fork) {
    if (queue->stream || runner_finished(queue->thread) < position)
      fail(&late->why, IMPEL_ERROR_NO_DEVICE,
           "a queue had not finished this work at the fork, and never will in this process. Wait for it before the "
           "fork.");
  } else if (queue->stream) {
    if (!queue->streams->await(queue->stream, position, late)) return false;
  } else if (runner_is_this_thread(queue->thread)) {
    return fail(&late->why, IMPEL_ERROR_ARGUMENT,
                "a function would wait for the very queue that runs it. Make this call outside the function.");
  } else {
    runner_await(queue->thread, position, late);
  }
  // After a failure the memory stays busy, so that whoever else reads it hears of that too.
  if (!late_is_ok(late)) return true;
  take_lock();
  busy_drop(&queue->busy, position);
  drop_lock();
  return true;
}

void queue_refresh(impel_queue *queue) {
  if (queue->stream)
    queue->streams->refresh(queue->stream);
  else
    runner_forget_failure(queue->thread);
  queue->followed_count = 0;
  take_lock();
  busy_drop(&queue->busy, WHOLE_STREAM);
  drop_lock();
}

typedef struct standstill {
  errand errand;
  impel_event until;
} standstill;

// The other queue's failure is for its own wait to tell.
static void stand_still(errand *self, late_failure *late) {
  const impel_event until = ((standstill *)self)->until;
  free(self);
  impel_queue *other = queue_visit_number(until.queue);
  if (!other) return;
  if (queue_await(other, until.position, late)) late_begin(late);
  queue_leave(other);
}

static bool submit_standstill(runner *thread, impel_event until) {
  standstill *added = malloc(sizeof *added);
  if (!added) return false;
  *added = (standstill){{.run = stand_still}, until};
  runner_submit(thread, &added->errand);
  return true;
}

static impel_event *followed_in(impel_queue *queue, uint64_t number) {
  for (unsigned k = 0; k < queue->followed_count && k < MAX_FOLLOWED; k++)
    if (queue->followed[k].queue == number) return &queue->followed[k];
  impel_event *added = &queue->followed[queue->followed_count++ % MAX_FOLLOWED];
  *added = (impel_event){number, 0};
  return added;
}

bool queue_follow(impel_queue *queue, struct queued_stream *call, bool is_captured, impel_queue *other,
                  uint64_t position, failure *why) {
  if (other == queue) return true;
  if (other->is_lost_to_fork || (queue->stream && !other->stream)) return false;
  impel_event *followed = followed_in(queue, other->number);
  if (followed->position >= position && !is_captured) return true;
  if (queue->stream) {
    if (!queue->streams->follow(call, other->stream, position, why)) return false;
    if (is_captured) return true;
  } else if ((other->stream && !other->streams->keep_mark(other->stream, position, why)) ||
             !submit_standstill(queue->thread, (impel_event){other->number, position})) {
    return false;
  }
  followed->position = position;
  return true;
}

void queue_note_busy(impel_queue *queue, footprint used, uint64_t position) {
  take_lock();
  busy_add(&queue->busy, &used, position);
  drop_lock();
}

impel_queue *queue_in_the_way(const footprint *wanted, uint64_t after, uint64_t *position) {
  take_lock();
  impel_queue *found = queues;
  for (; found; found = found->next) {
    *position = found->number > after ? busy_until(&found->busy, wanted) : 0;
    if (*position > 0) break;
  }
  if (found) found->visitors++;
  drop_lock();
  return found;
}
