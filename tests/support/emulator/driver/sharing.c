// Memory that more than one processor uses: a peer's, and managed memory.
#include "driver/sharing.h"

#include "driver/devices.h"
#include "machine/memory.h"

enum { RESULT_PEER_UNSUPPORTED = 217, RESULT_PEER_ALREADY_ENABLED = 704 };

// Devices are linked in pairs, 0 with 1 and 2 with 3, as on a machine with bridges between neighbours.
static bool are_linked(int device, int peer) { return (device ^ peer) == 1; }

cuda_result cuDeviceCanAccessPeer(int *can_reach, int device, int peer) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  *can_reach = are_linked(device, peer);
  return CUDA_SUCCESS;
}

cuda_result cuCtxEnablePeerAccess(cuda_context peer, unsigned flags) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  cuda_context own = current_context();
  if (flags != 0) return RESULT_INVALID_VALUE;
  if (!peer || !peer->is_active) return RESULT_INVALID_CONTEXT;
  if (!are_linked(own->device, peer->device)) return RESULT_PEER_UNSUPPORTED;
  if (own->peer_id == peer->id) return RESULT_PEER_ALREADY_ENABLED;
  own->peer_id = peer->id;
  return CUDA_SUCCESS;
}

void count_copy(const void *to, const void *from, size_t bytes) {
  const allocation *target = memory_find(to), *source = memory_find(from);
  if (!target || !source || target->kind != MEMORY_DEVICE || source->kind != MEMORY_DEVICE) return;
  const struct CUctx_st *writer = target->owner, *reader = source->owner;
  if (target->device != source->device && reader->peer_id == writer->id) census.peer_bytes += bytes;
}

cuda_result cuMemPrefetchAsync(const void *memory, size_t bytes, int device, cuda_stream stream) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  (void)stream;
  const allocation *block = memory_find(memory);
  if (!block || block->kind != MEMORY_MANAGED || bytes == 0 ||
      bytes > (size_t)(block->begin + block->bytes - (const char *)memory))
    return RESULT_INVALID_VALUE;
  if (device < CU_DEVICE_CPU || device >= devices.count) return CUDA_ERROR_INVALID_DEVICE;
  census.prefetched_bytes += bytes;
  census.prefetch_target = device;
  return CUDA_SUCCESS;
}
