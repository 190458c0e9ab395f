#include "gpu/runtime/queued_stream.h"

#include "gpu/memory/pool.h"

#include <stdlib.h>
#include <string.h>

// Before it allocates beyond these, a queued stream waits for its work and hands back what it holds.
enum { MAX_IDLE_BLOCKS = 32, MAX_IDLE_BYTES = 256 << 20 };

typedef struct held_block {
  void *memory;
  size_t bytes;
  bool is_taken;
  struct held_block *next;
} held_block;

bool queued_open(queued_stream *made, const gpu *device, const cuda_stream *handle, failure *why) {
  *made = (queued_stream){.device = device, .stream = stream_take(device, why)};
  if (!made->stream) return false;
  made->own_handle = made->stream->handle;
  if (handle) made->stream->handle = *handle;
  return true;
}

void queued_close(queued_stream *done) {
  queued_end_call(done);
  queued_trim(done);
  done->stream->handle = done->own_handle;
  done->stream->is_clean = false;
  stream_give_back(done->device, done->stream);
}

static bool hold(queued_stream *own, void *memory, size_t bytes, failure *why) {
  held_block *added = malloc(sizeof *added);
  if (!added) return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of an allocation.");
  *added = (held_block){memory, bytes, true, own->blocks};
  own->blocks = added;
  return true;
}

static bool wait_and_trim(queued_stream *own, failure *why) {
  if (!queued_wait(own, why)) return false;
  queued_trim(own);
  return true;
}

// A stream does its work in order, so a block is free for the next call as soon as its own call is on the stream.
void *queued_scratch(queued_stream *own, size_t bytes, failure *why) {
  held_block *best = NULL;
  size_t idle_bytes = 0;
  int idle_count = 0;
  for (held_block *each = own->blocks; each; each = each->next) {
    if (each->is_taken) continue;
    if (each->bytes >= bytes && (!best || each->bytes < best->bytes)) best = each;
    idle_bytes += each->bytes;
    idle_count++;
  }
  if (best) {
    best->is_taken = true;
    return best->memory;
  }

  const bool can_trim = idle_count > 0 && !own->is_captured;
  void *memory = NULL;
  if (can_trim) {
    failure ignored;
    ignored.status = IMPEL_OK;
    if (idle_count < MAX_IDLE_BLOCKS && idle_bytes < MAX_IDLE_BYTES)
      memory = pool_take(own->device, IMPEL_PLACE_DEVICE, bytes, &ignored);
    if (!memory && !wait_and_trim(own, why)) return NULL;
  }
  if (!memory) memory = pool_take(own->device, IMPEL_PLACE_DEVICE, bytes, why);
  if (!memory || hold(own, memory, bytes, why)) return memory;
  pool_give_back(memory);
  return NULL;
}

void queued_end_call(queued_stream *own) {
  for (held_block *each = own->blocks; each; each = each->next) each->is_taken = false;
  own->has_new_work = false;
}

void queued_trim(queued_stream *own) {
  for (held_block **link = &own->blocks; *link;) {
    held_block *each = *link;
    if (each->is_taken) {
      link = &each->next;
      continue;
    }
    *link = each->next;
    pool_give_back(each->memory);
    free(each);
  }
}

bool queued_keep_board(queued_stream *own, failure *why) {
  launch_header *header = &own->stream->header;
  if (header->board && !hold(own, header->board, own->stream->board_bytes, why)) return false;
  header->board = NULL;
  own->stream->board_bytes = 0;
  return true;
}

bool queued_wait(const queued_stream *own, failure *why) {
  if (own->is_captured)
    return fail(
        why, IMPEL_ERROR_ARGUMENT,
        "This call must wait for the device, so it cannot be captured in a graph. Make it outside the capture.");
  return driver_check(driver.cuStreamSynchronize(own->stream->handle), "finish the work", why);
}

bool queued_find_fault(const queued_stream *own, const gpu_stream *side, blamed_fault *found, failure *why) {
  if (!own->can_fault || found->fault.kind != FAULT_NONE) return true;
  if (__atomic_load_n(&own->stream->header.mail->first_fault.kind, __ATOMIC_RELAXED) == FAULT_NONE) return true;
  static const char action[] = "look for faults";
  stream_state state;
  void *landing = side->header.mail->result;
  _Static_assert(sizeof state <= sizeof side->header.mail->result, "the mailbox holds a stream's state");
  if (!driver_check(driver.cuMemcpyAsync(landing, own->stream->header.state, sizeof state, side->handle), action,
                    why) ||
      !driver_check(driver.cuStreamSynchronize(side->handle), action, why))
    return false;
  memcpy(&state, landing, sizeof state);
  *found = (blamed_fault){state.first_fault, state.report, state.suspect.origin, state.suspect.module};
  return true;
}

bool queued_forget_fault(queued_stream *own, const gpu_stream *side) {
  const size_t bytes = offsetof(stream_state, suspect) - offsetof(stream_state, first_fault);
  own->stream->header.mail->first_fault.kind = FAULT_NONE;
  return driver.cuMemsetD8Async(&own->stream->header.state->first_fault, 0, bytes, side->handle) == CUDA_SUCCESS &&
         driver.cuStreamSynchronize(side->handle) == CUDA_SUCCESS;
}
