// Compiles CUDA source into a module with the host's C++ compiler.
#ifndef IMPEL_EMULATOR_COMPILE_H
#define IMPEL_EMULATOR_COMPILE_H

#include "machine/support.h"

// Has a zero byte behind it.
typedef struct blob {
  char *data;
  size_t bytes;
} blob;

typedef struct compilation {
  char *source;
  const char *standard; // as in -std=c++20
  int compute_capability;
  bool makes_ptx;
  blob log, image; // the image is null if the compiler refused
} compilation;

// Any number of threads and processes may compile at once.
void compile(compilation *job);

#endif
