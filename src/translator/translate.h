// Turns a user's C into the C++ that NVRTC reads, with C's meaning.
#ifndef IMPEL_TRANSLATOR_TRANSLATE_H
#define IMPEL_TRANSLATOR_TRANSLATE_H

#include "translator/units.h"

typedef struct translation {
  // Needs the prelude before it, and nothing else. It is the namespace `name`, with all that the function uses, and:
  //
  //   struct call { template <class R, class... A> static R run(const void *captures, const A &...arguments); };
  //
  // R and each A are any trivially copyable types with the size of the result (void for an effect) and of the
  // parameters, and at least their alignment. `captures` is aligned to 8. The text depends only on the source, never on
  // ids or addresses, and functions with different text have different names.
  const char *code;
  const char *name;
  uint32_t subject; // what its faults carry in place of the function's id: a hash of `name`
  bool can_fault;   // it uses impel_at or assert, so the kernel must call impel_prepare_faults first
  bool may_recurse;
  size_t copied_bytes; // in the structs and arrays that it copies or zeroes, which become much code
} translation;

// Made once for each function and never freed. A refusal is IMPEL_ERROR_COMPILE, and names the function, its file and
// line, and the construct, or the function, variable or type that is not shared. It needs no NVRTC.
const translation *translate(const user_function *function, failure *why);

// The same for full checking, with a guard on each use of a pointer. The code also needs kernels/guards.cuh, `run`
// takes an impel_guard first, and the namespace has `constants`, a list of impel_object.
const translation *translate_guarded(const user_function *function, failure *why);

#endif
