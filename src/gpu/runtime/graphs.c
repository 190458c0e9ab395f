#include "gpu/runtime/graphs.h"

#include "gpu/memory/pool.h"

#include <pthread.h>
#include <stdlib.h>

// An address that a graph uses, and once its array is freed, that array's block.
typedef struct used_address {
  uintptr_t address;
  void *freed;
  size_t freed_bytes;
  struct used_address *next;
} used_address;

typedef struct graph_record {
  queued_stream queued;
  const gpu_queue *queue; // which tells of its faults, or null
  uint64_t id;
  used_address *addresses;
  atomic_bool is_destroyed;
  struct graph_record *next;
} graph_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(graph_record *) graphs;

// The driver calls this on a thread of its own, where it allows no CUDA call.
static void note_destruction(void *record) { ((graph_record *)record)->is_destroyed = true; }

static bool tie_to_graph(graph_record *record, cuda_graph graph, failure *why) {
  static const char action[] = "tie memory to a graph";
  cuda_user_object tie = NULL;
  if (!driver_check(driver.cuUserObjectCreate(&tie, record, note_destruction, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
                    action, why)) {
    note_destruction(record);
    return false;
  }
  if (driver_check(driver.cuGraphRetainUserObject(graph, tie, 1, CU_GRAPH_USER_OBJECT_MOVE), action, why)) return true;
  driver.cuUserObjectRelease(tie, 1);
  return false;
}

static graph_record *find_record(const gpu_queue *queue, uint64_t id) {
  pthread_mutex_lock(&lock);
  graph_record *found = graphs;
  while (found && !(found->queue == queue && found->id == id)) found = found->next;
  pthread_mutex_unlock(&lock);
  return found;
}

queued_stream *graph_stream(const gpu_queue *queue, const queued_stream *queues_own, cuda_graph graph, uint64_t id,
                            failure *why) {
  graph_record *record = find_record(queue, id);
  if (record) return &record->queued;
  graphs_trim();
  record = calloc(1, sizeof *record);
  if (!record) fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of a graph.");
  if (!record || !queued_open(&record->queued, queues_own->device, &queues_own->stream->handle, why)) {
    free(record);
    return NULL;
  }
  record->queued.is_captured = true;
  stream_start_over(record->queued.stream); // each replay then clears the board, so its generations never wrap

  const bool is_tied = tie_to_graph(record, graph, why);
  record->queue = is_tied ? queue : NULL;
  record->id = id;
  pthread_mutex_lock(&lock);
  record->next = graphs;
  graphs = record;
  pthread_mutex_unlock(&lock);
  return is_tied ? &record->queued : NULL;
}

bool graph_keep_address(queued_stream *call, uintptr_t address, failure *why) {
  graph_record *record = (graph_record *)call;
  for (const used_address *each = record->addresses; each; each = each->next)
    if (each->address == address) return true;
  used_address *added = malloc(sizeof *added);
  if (!added) return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of a graph.");
  pthread_mutex_lock(&lock);
  *added = (used_address){.address = address, .next = record->addresses};
  record->addresses = added;
  pthread_mutex_unlock(&lock);
  return true;
}

bool graphs_find_fault(const gpu_queue *queue, const gpu_stream *side, blamed_fault *found, failure *why) {
  if (!graphs) return true;
  bool ok = true;
  pthread_mutex_lock(&lock);
  for (graph_record *each = graphs; ok && each; each = each->next) {
    if (each->queue != queue) continue;
    const bool is_destroyed = each->is_destroyed;
    ok = queued_find_fault(&each->queued, side, found, why);
    if (ok && is_destroyed) each->queue = NULL;
  }
  pthread_mutex_unlock(&lock);
  return ok;
}

void graphs_forget_faults(const gpu_queue *queue, const gpu_stream *side) {
  pthread_mutex_lock(&lock);
  for (graph_record *each = graphs; each; each = each->next)
    if (each->queue == queue && each->queued.can_fault) queued_forget_fault(&each->queued, side);
  pthread_mutex_unlock(&lock);
}

void graphs_disown(const gpu_queue *queue) {
  pthread_mutex_lock(&lock);
  for (graph_record *each = graphs; each; each = each->next)
    if (each->queue == queue) each->queue = NULL;
  pthread_mutex_unlock(&lock);
}

static used_address *find_use(const void *memory, size_t bytes) {
  for (const graph_record *record = graphs; record; record = record->next)
    for (used_address *each = record->addresses; each && !record->is_destroyed; each = each->next)
      if (each->address - (uintptr_t)memory < bytes) return each;
  return NULL;
}

bool graphs_keep_block(void *memory, size_t bytes) {
  if (!graphs || gpu_is_lost_to_fork()) return false;
  pthread_mutex_lock(&lock);
  used_address *use = find_use(memory, bytes);
  if (use) {
    use->freed = memory;
    use->freed_bytes = bytes;
  }
  pthread_mutex_unlock(&lock);
  return use != NULL;
}

// A graph that may hold a fault stays until its queue has looked.
static graph_record *take_gone_record(void) {
  pthread_mutex_lock(&lock);
  graph_record *before = NULL, *gone = graphs;
  for (; gone && !(gone->is_destroyed && (!gone->queue || !gone->queued.can_fault)); gone = gone->next) before = gone;
  if (gone && before) before->next = gone->next;
  if (gone && !before) graphs = gone->next;
  pthread_mutex_unlock(&lock);
  return gone;
}

void graphs_trim(void) {
  for (graph_record *gone; graphs && (gone = take_gone_record());) {
    for (used_address *each = gone->addresses, *next; each; each = next) {
      next = each->next;
      if (each->freed && !graphs_keep_block(each->freed, each->freed_bytes)) pool_retire(each->freed);
      free(each);
    }
    queued_close(&gone->queued);
    free(gone);
  }
}
