// What NVRTC gives a program without any header, for the host's C++ compiler.
// Every kernel parses all of this, so it is made of declarations and templates, which cost little until they are used.
#include "calls.h"

#include "language.cuh"

#include "atomics.cuh"
#include "math.cuh"
#include "warp.cuh"
