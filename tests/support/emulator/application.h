// The driver's calls that tests make as an application would, and the library never does.
#ifndef IMPEL_EMULATOR_APPLICATION_H
#define IMPEL_EMULATOR_APPLICATION_H

#include "gpu/cuda/driver.h"

enum { NON_BLOCKING_STREAM = 1, GLOBAL_CAPTURE = 0, PINNED_ALLOCATION = 1, DEVICE_LOCATION = 1, READ_AND_WRITE = 3 };

// CUmemAllocationProp and CUmemAccessDesc.
typedef struct allocation_properties {
  int type, handle_types, location_type, device;
  uint64_t unused[2];
} allocation_properties;

typedef struct access_description {
  int location_type, device, flags;
} access_description;

// An instance of a graph is a pointer, as a graph is.
// clang-format off
#define EACH_APPLICATION_FUNCTION(X) \
  X(cuCtxCreate_v2, (cuda_context *context, unsigned flags, int device)) \
  X(cuMemAddressReserve, (char **address, size_t bytes, size_t alignment, char *wanted, unsigned long long flags)) \
  X(cuMemCreate, (unsigned long long *handle, size_t bytes, const allocation_properties *properties, \
                  unsigned long long flags)) \
  X(cuMemMap, (char *address, size_t bytes, size_t offset, unsigned long long handle, unsigned long long flags)) \
  X(cuMemSetAccess, (char *address, size_t bytes, const access_description *descriptions, size_t count)) \
  X(cuStreamBeginCapture_v2, (cuda_stream stream, int mode)) \
  X(cuStreamEndCapture, (cuda_stream stream, cuda_graph *graph)) \
  X(cuGraphInstantiateWithFlags, (cuda_graph *instance, cuda_graph graph, unsigned long long flags)) \
  X(cuGraphLaunch, (cuda_graph instance, cuda_stream stream)) \
  X(cuGraphExecDestroy, (cuda_graph instance)) \
  X(cuGraphDestroy, (cuda_graph graph))
// clang-format on

#endif
