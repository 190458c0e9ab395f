// Where the guarded kernels that have run keep their lists of constants. A pointer to a constant may be stored and
// followed by a later kernel, and stays good, since kernels are never unloaded.
#ifndef IMPEL_CHECKING_GUARDS_CONSTANTS_H
#define IMPEL_CHECKING_GUARDS_CONSTANTS_H

#include "gpu/cuda/gpu.h"

// `lists` is a device address. If there is no memory for the record, its constants stay unknown.
void constants_add(const gpu *device, const void *lists);

// Returns those of a device, with a null behind them, in memory from malloc; or null if there is no memory.
const void **constants_of(const gpu *device, size_t *bytes);

#endif
