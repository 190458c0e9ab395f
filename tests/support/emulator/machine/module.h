// A module is a shared object that the emulated NVRTC made. It describes itself while it loads.
#ifndef IMPEL_EMULATOR_MODULE_H
#define IMPEL_EMULATOR_MODULE_H

#include "machine/support.h"

enum {
  MOST_KERNELS = 64,
  MOST_SHARED_VARIABLES = 255,
  // A module's __shared__ variables lie side by side with gaps between them, whichever kernel they belong to.
  STATIC_SHARED_SPACE = 256 << 10,
};

typedef struct kernel {
  const char *name;
  void (*run)(void **arguments);
  const unsigned long *parameter_bytes; // ends with 0
  int most_threads;
  int most_dynamic_shared; // -1 until the program sets it
  struct module *module;
} kernel;

typedef struct module {
  struct module *next; // among those that are loaded
  void *library;
  int compute_capability;
  const char *image_begin, *image_end; // its constants and __device__ variables
  int kernel_count;
  kernel kernels[MOST_KERNELS];
  char *shared;         // the __shared__ variables of the block that is running
  uint8_t *variable_at; // for each byte of `shared`, its variable's number from 1, or 0 in a gap
  int variable_count;
  size_t variable_bytes[MOST_SHARED_VARIABLES + 1];
  size_t shared_space; // how much of `shared` is in use, gaps included
  size_t shared_bytes; // without the gaps
} module;

// Null if `image` is not a module.
module *module_load(const void *image);
void module_unload(module *done);

// The loaded module whose constants or variables are at this address, or null.
const module *module_at(const void *address);

// The bytes of a kernel's __shared__ variables. In a module with several kernels this is 0, and the variables
// are counted as the kernel touches them.
int kernel_static_shared(const kernel *code);

#endif
