// How far the application's own memory reaches.
#ifndef IMPEL_GPU_MEMORY_FOREIGN_MEMORY_H
#define IMPEL_GPU_MEMORY_FOREIGN_MEMORY_H

#include "device.h"

// device.h describes this function.
void gpu_fit_allocation(const char *address, size_t bytes, allocation_extent *found);

// Widens a reservation of virtual device memory by the neighbours that its mappings run into.
void join_reservations(allocation_extent *found);

#endif
