#include "gpu/runtime/stream.h"

#include "gpu/memory/pool.h"

#include <pthread.h>
#include <stdlib.h>

enum {
  SMALLEST_BOARD_BYTES = 1 << 16,
  MAX_BOARD_USES = 1 << 30, // a tag holds 31 bits of the generation
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gpu_stream *idle_streams[MAX_GPUS];

static void release_memory(gpu_stream *own) {
  pool_give_back(own->header.state);
  pool_give_back(own->header.mail);
  pool_give_back(own->header.board);
  own->header = (launch_header){0};
  own->board_bytes = 0;
  own->is_clean = false;
}

// Makes whatever the stream lacks, being new, trimmed, or left behind by a failure or a reset.
static bool equip(const gpu *device, gpu_stream *own, failure *why) {
  if (own->context_id != device->context_id) {
    release_memory(own);
    own->handle = NULL;
    own->context_id = device->context_id;
  }
  if (own->is_clean) return true;

  launch_header *header = &own->header;
  if (!own->handle && !driver_check(driver.cuStreamCreate(&own->handle, CU_STREAM_DEFAULT), "create a stream", why))
    return false;
  if (!header->state) header->state = pool_take(device, IMPEL_PLACE_DEVICE, sizeof *header->state, why);
  if (!header->state) return false;
  if (!header->mail) header->mail = pool_take(device, IMPEL_PLACE_PINNED, sizeof *header->mail, why);
  if (!header->mail) return false;
  *header->mail = (mailbox){0};

  // The generations start over, so the board's old tags must go. The wait lets the memory be given back at any time.
  own->board_uses = MAX_BOARD_USES;
  own->is_clean =
      driver_check(driver.cuMemsetD8Async(header->state, 0, sizeof *header->state, own->handle), "clear memory", why) &&
      driver_check(driver.cuStreamSynchronize(own->handle), "clear memory", why);
  return own->is_clean;
}

gpu_stream *stream_take(const gpu *device, failure *why) {
  pthread_mutex_lock(&lock);
  gpu_stream *own = idle_streams[device->index];
  if (own) idle_streams[device->index] = own->next;
  pthread_mutex_unlock(&lock);

  if (!own) own = calloc(1, sizeof *own);
  if (!own) {
    fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of a stream.");
    return NULL;
  }
  if (equip(device, own, why)) return own;
  stream_give_back(device, own);
  return NULL;
}

void stream_give_back(const gpu *device, gpu_stream *done) {
  pthread_mutex_lock(&lock);
  done->next = idle_streams[device->index];
  idle_streams[device->index] = done;
  pthread_mutex_unlock(&lock);
}

bool stream_reserve_board(const gpu *device, gpu_stream *own, size_t bytes, failure *why) {
  launch_header *header = &own->header;
  if (bytes > own->board_bytes) {
    size_t room = SMALLEST_BOARD_BYTES;
    while (room < bytes) room *= 2;
    void *board = pool_take(device, IMPEL_PLACE_DEVICE, room, why);
    if (!board) return false;
    pool_give_back(header->board);
    header->board = board;
    own->board_bytes = room;
    own->board_uses = MAX_BOARD_USES;
  }
  if (own->board_uses == MAX_BOARD_USES) {
    if (!driver_check(driver.cuMemsetD8Async(header->board, 0, own->board_bytes, own->handle), "clear memory", why) ||
        !driver_check(driver.cuMemsetD8Async(&header->state->ticket, 0, sizeof header->state->ticket, own->handle),
                      "clear memory", why))
      return false;
    own->board_uses = 0;
  }
  own->board_uses++;
  return true;
}

void stream_start_over(gpu_stream *own) { own->board_uses = MAX_BOARD_USES; }

void streams_trim(void) {
  pthread_mutex_lock(&lock);
  for (int device = 0; device < MAX_GPUS; device++)
    for (gpu_stream *own = idle_streams[device]; own; own = own->next) release_memory(own);
  pthread_mutex_unlock(&lock);
}
