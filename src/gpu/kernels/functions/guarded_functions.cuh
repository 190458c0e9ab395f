// Users' functions under full checking. The generated text first defines CONSTANTS, as impel_guard wants them.
#pragma once
#include "functions.cuh"

INLINE void announce_constants(const guard_words &words) {
  bool has_any = false;
#pragma unroll
  for (int k = 0; k + 1 < int(sizeof CONSTANTS / sizeof *CONSTANTS); k++) has_any |= CONSTANTS[k]->next != nullptr;
  if (has_any && !words.report->constants) words.report->constants = CONSTANTS;
}

// As User, or as Effect if R is void. The kernel's words start with the guard_words.
template <class Call, class R, int word> struct Guarded : Function<Either<is_same<R, void>, u8, R>> {
  template <class... A> static INLINE typename Guarded::Result apply(Context context, const A &...arguments) {
    const impel_guard guard = {(const guard_words *)&context.word(0), CONSTANTS, context.position};
    announce_constants(*guard.words);
    if constexpr (is_same<R, void>)
      return Call::template run<void>(guard, &context.word(word), arguments...), 0;
    else
      return Call::template run<R>(guard, &context.word(word), arguments...);
  }
};
