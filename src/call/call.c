#include "call/call.h"

#include "call/rehearsals.h"
#include "memory/watchers.h"

#include <stdlib.h>

typedef struct block {
  impel_place place;
  char *memory;
  size_t bytes; // 0 if the memory lies behind this header, in one block from the C library
  struct block *next;
} block;

enum { BLOCK_HEADER_BYTES = 64, MOST_SCRATCH_IN_ARENA = 2048 };

void blocks_free(block *first) {
  for (block *each = first, *next; each; each = next) {
    next = each->next;
    if (each->bytes)
      backend_of(each->place)->release(each->place, each->memory, each->bytes);
    else
      free(each);
  }
}

size_t blocks_bytes(const block *first) {
  size_t bytes = 0;
  for (; first; first = first->next) bytes += first->bytes;
  return bytes;
}

void *call_memory_beyond_arena(call *c, size_t bytes) {
  block *more = aligned_alloc(64, BLOCK_HEADER_BYTES + (bytes + 63) / 64 * 64);
  if (!more) {
    REFUSE(c, MEMORY, "the host has no room for %zu more bytes.", bytes);
    return NULL;
  }
  *more = (block){.next = c->blocks};
  c->blocks = more;
  return (char *)more + BLOCK_HEADER_BYTES;
}

char *call_memory_on(call *c, impel_place place, size_t bytes) {
  if (bytes == 0 || !call_is_ok(c)) return NULL;
  if (c->is_ordinary && place.kind == IMPEL_PLACE_HOST && bytes <= MOST_SCRATCH_IN_ARENA && !memory_is_watched)
    return call_memory(c, (bytes + 63) / 64 * 64);
  if (c->is_rehearsal) return make_up_memory(c, bytes);
  if (c->is_asynchronous && c->executor->scratch && places_equal(place, c->place))
    return c->executor->scratch(c->executor, bytes);
  place = place_for_scratch(place, bytes);
  block *more = call_memory(c, sizeof *more);
  char *memory = more ? backend_of(place)->allocate(place, bytes, &c->why) : NULL;
  if (more && !memory && c->is_asynchronous) { // the queue's earlier calls may hold what is lacking
    c->why.status = IMPEL_OK;
    if (c->executor->wait(c->executor, "memory is short")) memory = backend_of(place)->allocate(place, bytes, &c->why);
  }
  if (!memory) return NULL;
  *more = (block){place, memory, bytes, c->blocks};
  c->blocks = more;
  return memory;
}

void call_release(call *c, const void *memory) {
  for (block **link = &c->blocks; *link; link = &(*link)->next) {
    const block *found = *link;
    if (found->bytes == 0 || found->memory != memory) continue;
    *link = found->next;
    backend_of(found->place)->release(found->place, found->memory, found->bytes);
    return;
  }
}
