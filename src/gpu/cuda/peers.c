#include "gpu/cuda/peers.h"

#include "gpu/cuda/gpu.h"

// Ids of contexts only grow, so their sum changes when either device is reset.
static atomic_ullong settled_contexts[MAX_GPUS][MAX_GPUS];

// The driver refuses if the application came first, or if a device has all the peers that it can. Copies work anyway.
static bool open_to(int device, const gpu *peer, failure *why) {
  const gpu *own = gpu_enter(device, why);
  if (!own) return false;
  const unsigned long long contexts = 1 + own->context_id + peer->context_id;
  if (settled_contexts[device][peer->index] != contexts) {
    int can_reach = 0;
    const bool is_direct = driver.cuDeviceCanAccessPeer(&can_reach, own->handle, peer->handle) == CUDA_SUCCESS &&
                           can_reach && driver.cuCtxEnablePeerAccess(peer->context, 0) == CUDA_SUCCESS;
    if (is_direct) log_line("device %d reaches device %d peer to peer", device, peer->index);
    settled_contexts[device][peer->index] = contexts;
  }
  gpu_leave();
  return true;
}

static bool open_one_way(int device, int peer_device, failure *why) {
  const gpu *peer = gpu_enter(peer_device, why);
  if (!peer) return false;
  gpu_leave();
  return open_to(device, peer, why);
}

bool peers_connect(int first, int second, failure *why) {
  return open_one_way(first, second, why) && open_one_way(second, first, why);
}
