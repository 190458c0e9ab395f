// Works through chunks that each depend on the one before, in one pass over memory. A worker prepares a chunk that fits
// its cache, waits for the chunk to be linked to its predecessors, and finishes it from the cache.
#ifndef IMPEL_CPU_RUNTIME_CHAIN_H
#define IMPEL_CPU_RUNTIME_CHAIN_H

#include "cpu/runtime/team.h"

// `owner` is the worker whose buffers hold the chunk.
typedef void chunk_stage(const worker *owner, int64_t chunk, const void *context);

typedef struct chain {
  int64_t chunk_count;
  chunk_stage *prepare;
  chunk_stage *link;   // short; for one chunk after the other, on any thread, once all up to it are prepared
  chunk_stage *finish; // a fault may keep the later chunks from starting
  const void *context;
} chain;

// False if there is not enough memory.
bool chain_run(team *crew, const chain *stages);

// A chunk size that fits the second-level cache. It is smaller where the team's buffers would pass 1% of the data.
size_t chunk_bytes_for(const team *crew, int64_t length, size_t element_bytes);

#endif
