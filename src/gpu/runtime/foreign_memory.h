// How far the application's own memory reaches. device.h describes this function.
#ifndef IMPEL_GPU_RUNTIME_FOREIGN_MEMORY_H
#define IMPEL_GPU_RUNTIME_FOREIGN_MEMORY_H

#include "device.h"

void gpu_fit_allocation(const char *address, size_t bytes, allocation_extent *found);

#endif
