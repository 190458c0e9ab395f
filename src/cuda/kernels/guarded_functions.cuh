// Users' functions under full checking. The generated text first defines CONSTANTS, as impel_guard wants them.
#pragma once
#include "functions.cuh"

// As User, or as Effect if R is void. The kernel's words start with the guard_words.
template <class Call, class R, int word> struct Guarded : Function<Either<is_same<R, void>, u8, R>> {
  template <class... A> static INLINE typename Guarded::Result apply(Context context, const A &...arguments) {
    const impel_guard guard = {(const guard_words *)&context.word(0), CONSTANTS, context.position};
    if constexpr (is_same<R, void>)
      return Call::template run<void>(guard, &context.word(word), arguments...), 0;
    else
      return Call::template run<R>(guard, &context.word(word), arguments...);
  }
};
