// Memory that both the host and the GPUs reach. device.h describes these functions.
#ifndef IMPEL_GPU_MEMORY_HOST_MEMORY_H
#define IMPEL_GPU_MEMORY_HOST_MEMORY_H

#include "device.h"

bool gpu_await_host_access(impel_place memory, failure *why);
bool gpu_shares_managed_memory(int device);
char *gpu_address_of_pinned(int device, char *address, failure *why);

#endif
