// Says what a refused address is.
#ifndef IMPEL_CHECKING_GUARDS_DIAGNOSIS_H
#define IMPEL_CHECKING_GUARDS_DIAGNOSIS_H

#include "core/fault.h"
#include "core/text.h"
#include "gpu/kernels/functions/guard_protocol.h"

// Adds a sentence that starts with "address 0x..." or "the address", and the way out.
// `object` names the variable that the access missed, if it was one.
void diagnose(text *to, const fault *met, refused_access access, const char *object, int device);

#endif
