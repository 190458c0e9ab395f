// The driver's calls that tests make as an application would, and the library never does.
#ifndef IMPEL_EMULATOR_APPLICATION_H
#define IMPEL_EMULATOR_APPLICATION_H

#include "gpu/cuda/driver.h"

enum { NON_BLOCKING_STREAM = 1, GLOBAL_CAPTURE = 0 };

// An instance of a graph is a pointer, as a graph is.
// clang-format off
#define EACH_APPLICATION_FUNCTION(X) \
  X(cuStreamDestroy_v2, (cuda_stream stream)) \
  X(cuStreamBeginCapture_v2, (cuda_stream stream, int mode)) \
  X(cuStreamEndCapture, (cuda_stream stream, cuda_graph *graph)) \
  X(cuGraphInstantiateWithFlags, (cuda_graph *instance, cuda_graph graph, unsigned long long flags)) \
  X(cuGraphLaunch, (cuda_graph instance, cuda_stream stream)) \
  X(cuGraphExecDestroy, (cuda_graph instance)) \
  X(cuGraphDestroy, (cuda_graph graph))
// clang-format on

#endif
