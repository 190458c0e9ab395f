// An element of a view in two steps: its stored inputs load first, and its functions run later. So the loads of several
// elements can be in flight together, although the compiler moves no load past a loop in a function.
#pragma once
#include "views.cuh"

template <class V> struct Preloaded {
  INLINE void load(Context, i64) {}
  INLINE decltype(auto) read(Context context, i64 i) const { return V::read(context, i); }
};

template <class T, int word>
requires(!is_large<T>) struct Preloaded<Stored<T, word>> {
  T element;
  INLINE void load(Context context, i64 i) { element = Stored<T, word>::read(context, i); }
  INLINE T read(Context, i64) const { return element; }
};

// The children of a Computed view. Each passes its element on to the next, and the last step makes the view's own.
template <class V, class... Children> struct PreloadedChildren {
  INLINE void load(Context, i64) {}
  template <class... Earlier> INLINE auto read(Context context, i64 i, const Earlier &...earlier) const {
    return V::make(context.at(i), earlier...);
  }
};

template <class V, class First, class... Rest> struct PreloadedChildren<V, First, Rest...> {
  Preloaded<First> first;
  PreloadedChildren<V, Rest...> rest;
  INLINE void load(Context context, i64 i) { first.load(context, i), rest.load(context, i); }
  template <class... Earlier> INLINE auto read(Context context, i64 i, const Earlier &...earlier) const {
    return rest.read(context, i, earlier..., first.read(context, i));
  }
};

template <class F, class... Inputs>
struct Preloaded<Map<F, Inputs...>> : PreloadedChildren<Map<F, Inputs...>, Inputs...> {};
template <class T, class Child> struct Preloaded<Convert<T, Child>> : PreloadedChildren<Convert<T, Child>, Child> {};
