#include "platforms.h"

#include <dlfcn.h>

void *driver_symbol(const char *name) {
  void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  EXPECT(symbol);
  return symbol;
}

void enter_device(int device) {
  cuda_context context;
  CUDA(cuInit, 0);
  CUDA(cuDevicePrimaryCtxRetain, &context, device);
  CUDA(cuCtxPushCurrent_v2, context);
}
