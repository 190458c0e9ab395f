// NVRTC, the compiler for the GPU: where it is, what it can compile for, and how to run it.
#ifndef IMPEL_GPU_CUDA_NVRTC_H
#define IMPEL_GPU_CUDA_NVRTC_H

#include "gpu/cuda/driver.h"

// It is filled in once nvrtc_load has succeeded.
extern nvrtc_library nvrtc;

// Loads the NVRTC at IMPEL_NVRTC, or else the newest from the usual places whose code the driver runs.
// It needs no driver, and does not start one.
bool nvrtc_load(failure *why);

// Loads NVRTC, and checks that the driver, which is loaded, runs its code.
bool nvrtc_suits_driver(failure *why);

// Machine code runs on its own compute capability, and on later ones with the same major number.
static inline bool architecture_serves(int architecture, int compute_capability) {
  return architecture / 10 == compute_capability / 10 && architecture <= compute_capability;
}

// The newest architecture that NVRTC knows and that is no newer than a compute capability, or 0 with `why` set.
// Unless that architecture serves the compute capability, the GPU needs PTX, which the driver then compiles.
int nvrtc_architecture_for(int compute_capability, failure *why);

// nvrtcCompileProgram, without its effects on the caller's locale.
cuda_result nvrtc_compile(nvrtc_program unit, int option_count, const char *const *options);

#endif
