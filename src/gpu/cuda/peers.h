// Two GPUs copy through the host, unless each is let at the other's memory.
#ifndef IMPEL_GPU_CUDA_PEERS_H
#define IMPEL_GPU_CUDA_PEERS_H

#include "core/failure.h"

// Lets two devices copy peer to peer, if they can. It asks the driver once in the life of their contexts.
bool peers_connect(int first, int second, failure *why);

#endif
