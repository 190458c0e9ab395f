// Turns a user's C into the C++ that NVRTC reads, with C's meaning.
#ifndef IMPEL_TRANSLATOR_TRANSLATE_H
#define IMPEL_TRANSLATOR_TRANSLATE_H

#include "translator/guards/addresses.h"
#include "translator/units.h"

enum { LABEL_BYTES = 768 };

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
  uint32_t subject;    // what its faults carry in place of the function's id: a hash of `name`
  size_t weight;       // about how much code one use of it becomes, in bytes of source
  size_t copied_bytes; // in the structs and arrays that it copies or zeroes, which become much code
  bool has_loops, has_local_arrays;
  bool has_effects; // it may print, or write to more than its own variables

  // It needs gpu/kernels/functions/faults.cuh, and `run` takes an impel_guard first.
  bool can_fault;
  bool has_checks;    // of spans or pointers
  size_t stack_slack; // not 0 if it may recurse: the room that must be left for one more call

  // It needs guards.cuh too, and the bounds of its captured addresses.
  bool has_guards;
  bool looks_up;         // some bounds are known only once a pointer is read
  bool has_loose_guards; // unless it is a loop's body, and the proof of a stretch checks all indices of its pointers
  used_addresses addresses;
} translation;

// Made once for each function and never freed. A refusal is IMPEL_ERROR_COMPILE, and names the function, its file and
// line, and the construct, or the function, variable or type that is not shared. It needs no NVRTC.
const translation *translate(const user_function *function, failure *why);

// The same with a guard on each use of a pointer. A function that needs none gets the plain translation.
const translation *translate_guarded(const user_function *function, failure *why);

// A fault names its statement, and any variable that it missed, by numbers. This finds the words for one, such as
// "the constant `days`". It leaves `label` alone if there are none.
void translation_label(const user_function *function, const translation *translated, int number,
                       char label[LABEL_BYTES]);

#endif
