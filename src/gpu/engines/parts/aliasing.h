// Finds out what a loop's kernel may promise the compiler about the pointers that its body captures.
#ifndef IMPEL_GPU_ENGINES_PARTS_ALIASING_H
#define IMPEL_GPU_ENGINES_PARTS_ALIASING_H

#include "engine.h"
#include "gpu/kernels/grids/jobs.h"

typedef struct loop_pointers {
  loop_promise promise; // the one that the body would gain from
  bool have_one_proof;  // for all accesses of many iterations, so no check stands between those
  bool stay_in_arrays;  // the kernel proves that, before it relies on the promise
  bool is_light;        // the body fits in few registers
  int count;
  size_t offsets[MOST_POINTERS]; // among the captures
  char *addresses[MOST_POINTERS];
  size_t bytes[MOST_POINTERS]; // of a span, or SIZE_MAX for a raw pointer
} loop_pointers;

// All pointers and spans among the captures. There are none if the body may follow others, or would gain nothing.
// Which they are depends only on its text.
loop_pointers pointers_of_loop(const function *body, const struct work *work);

// Whether their promise is true of these addresses.
bool keep_promise(const loop_pointers *all);

#endif
