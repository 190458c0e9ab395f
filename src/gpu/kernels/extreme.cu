// Posts the position of the first smallest element of In by Less, or of the first LARGEST.
#include "parts/fold.cuh"

using T = In::Element;

// An element and its position. A large element is read again for each comparison.
template <class V, bool = is_large<T>> struct Candidate {
  i64 position;
  T element;
  INLINE const T &read(Context) const { return element; }
};
template <class V> struct Candidate<V, true> {
  i64 position;
  INLINE decltype(auto) read(Context context) const { return V::read(context, position); }
};

struct Position : View<Position, i64> {
  static INLINE i64 read(Context, i64 i) { return i; }
};

template <class V, bool = is_large<T>> struct Candidates : Computed<Candidates<V>, Candidate<V>, Position, V> {
  static INLINE Candidate<V> make(Context, i64 position, const T &element) { return {position, element}; }
};
template <class V> struct Candidates<V, true> : Computed<Candidates<V>, Candidate<V>, Position> {
  static INLINE Candidate<V> make(Context, i64 position) { return {position}; }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_extreme(const __grid_constant__ Bindings bindings, const streamed_parameters job) {
  using C = Candidate<In>;
  const Context context = begin_kernel(bindings);
  const auto better = [&](const C &first, const C &second) -> C {
    const bool second_wins = LARGEST ? Less::apply(context, first.read(context), second.read(context))
                                     : Less::apply(context, second.read(context), first.read(context));
    return second_wins ? second : first;
  };
  const auto better_in_any_order = [&](const C &a, const C &b) {
    const bool is_in_order = a.position < b.position;
    return better(C(is_in_order ? a : b), C(is_in_order ? b : a));
  };
  fold_view<Candidates<In>, true>(context, job, better, better_in_any_order,
                                  [&](const C &best) { post_result<Result>(context, best.position); });
}
