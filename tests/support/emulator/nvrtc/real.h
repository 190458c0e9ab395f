// With IMPEL_EMULATOR_REAL_NVRTC=path, that NVRTC compiles each program first, with the very same options.
#ifndef IMPEL_EMULATOR_REAL_H
#define IMPEL_EMULATOR_REAL_H

#include "gpu/cuda/driver.h"
#include "nvrtc/compile.h"

// The NVRTC at IMPEL_EMULATOR_REAL_NVRTC, or null if that is not set.
const nvrtc_library *real_nvrtc(void);

// True if the variable is not set. On a refusal it sets the job's log.
bool real_nvrtc_accepts(compilation *job, int option_count, const char *const *options);

#endif
