// The host's side of the checks in users' functions on a GPU. The device's side is gpu/kernels/functions/guards.cuh.
#ifndef IMPEL_CHECKING_GUARDS_GUARD_H
#define IMPEL_CHECKING_GUARDS_GUARD_H

#include "engine.h"
#include "gpu/cuda/gpu.h"
#include "gpu/jit/program.h"
#include "gpu/kernels/functions/guard_protocol.h"

// What a program's words hold for a captured address until guards_arm: the address, a span's bytes, and for now in
// `length` the size of a pointer's elements.
static inline guard_capture capture_to_arm(guard_region given, size_t size, size_t alignment) {
  return (guard_capture){given, .length = size > 0 && given.begin % alignment == 0 ? size : 0};
}

// Fills in the guard_words of a loaded program whose functions can fault. It needs the GPU's context to be current.
bool guards_arm(const gpu *device, program *kernels, const struct work *work);

// Hands on a fault that one of the module's functions reported. A bad pointer or a full stack fails `work`. Any other
// fault becomes the work's, with a sentence on where it was. `met_in` is null if the module is unknown.
void guards_explain(struct work *work, const module *met_in, fault met, const fault_report *report);

#endif
