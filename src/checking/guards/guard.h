// Full checking of the pointers that users' functions follow on a GPU. The device's side is kernels/guards.cuh.
#ifndef IMPEL_CHECKING_GUARDS_GUARD_H
#define IMPEL_CHECKING_GUARDS_GUARD_H

#include "gpu/runtime/launcher.h"

// Gives a loaded program, whose module is guarded, its table of regions and its report.
bool guard_arm(launcher *run, program *kernels);

// Waits, reads the reports and frees them. A bad pointer fails the work, and another fault goes to `raised`.
// It returns `ok`, unless it fails.
bool guards_collect(launcher *run, bool ok, fault *raised);

#endif
