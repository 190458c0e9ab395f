// Elements as kernels hold them: numbers as themselves, and all else as bytes.
#pragma once
#include "protocol.h"
#include "ptx.cuh"

template <bool first, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool first, class A, class B> using Either = typename Choice<first, A, B>::Type;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

template <class T> constexpr int FLOAT_DIGITS = is_same<T, float> ? 24 : is_same<T, double> ? 53 : 0;
template <int digits> constexpr int FLOAT_DIGITS<impel_half<digits>> = digits;
template <class T> constexpr bool is_float = FLOAT_DIGITS<T> > 0;
template <class T> constexpr bool is_complex = false;
template <class T> constexpr bool is_complex<impel_complex<T>> = true;
template <class T> constexpr bool is_inexact = is_float<T> || is_complex<T>;
template <class T> constexpr bool is_large = sizeof(T) > MAX_SMALL_BYTES;

// A number as by C's assignment.
template <class To, class From> INLINE To converted(From number) {
  if constexpr (is_complex<To> && is_complex<From>)
    return number.template as<decltype(To::real_0m)>();
  else if constexpr (is_complex<To>)
    return {decltype(To::real_0m)(number), 0};
  else if constexpr (is_complex<From> && !is_same<To, bool>)
    return To(number.real_0m);
  else
    return To(number);
}

// How an element that exists already is returned.
template <class T> using Handed = Either<is_large<T>, const T &, T>;

template <class T> INLINE constexpr T least(T a, T b) { return b < a ? b : a; }
template <class T> INLINE constexpr T most(T a, T b) { return a < b ? b : a; }
template <class T, class... Rest> INLINE constexpr T most(T a, T b, T c, Rest... rest) {
  return most(most(a, b), c, rest...);
}
template <class T> INLINE constexpr T divide_up(T a, T b) { return (a + b - 1) / b; }

// The widest unit of access that divides `bytes`.
template <int bytes>
using Unit = Either<bytes % 16 == 0, Chunk,
                    Either<bytes % 8 == 0, u64, Either<bytes % 4 == 0, u32, Either<bytes % 2 == 0, u16, u8>>>>;

template <int size, int alignment> struct alignas(alignment) Bytes {
  Unit<alignment> units[size / sizeof(Unit<alignment>)];
};

// The type of a view or a value that a job leaves out.
struct Absent {
  using Element = u8;
  static constexpr int widest = 0;
};
template <class V> constexpr bool is_present = !is_same<V, Absent>;

// The bytes of `from` that start at `offset`, as a T.
template <class T, class From> INLINE T bits_as(const From &from, int offset = 0) {
  T to;
  memcpy(&to, (const char *)&from + offset, sizeof(T));
  return to;
}

// Copies an element. A large one goes by a loop, since the compiler takes seconds to unroll its assignment.
template <class T> INLINE void assign(T &to, const T &from) {
  if constexpr (is_large<T>) {
#pragma unroll 4
    for (int k = 0; k < int(sizeof(T) / sizeof(to.units[0])); k++) to.units[k] = from.units[k];
  } else {
    to = from;
  }
}

// Neighbouring elements that one thread moves together.
template <class T, int length> struct Pack {
  T items[length];
  INLINE T &operator[](int k) { return items[k]; }
  INLINE const T &operator[](int k) const { return items[k]; }
};

// The longest pack, a power of two, in which elements of this size take no more than a chunk.
INLINE constexpr int pack_length(int element_bytes) {
  int length = sizeof(Chunk);
  while (length > 1 && length * element_bytes > int(sizeof(Chunk))) length /= 2;
  return length;
}

// Both need `from` or `to` to lie a whole number of packs past an address that is aligned to a chunk.
template <int length, class T> INLINE Pack<T, length> load_pack(const T *from) {
  using U = Unit<length * sizeof(T)>;
  constexpr int count = length * sizeof(T) / sizeof(U);
  U units[count];
#pragma unroll
  for (int k = 0; k < count; k++) units[k] = ((const U *)from)[k];
  return bits_as<Pack<T, length>>(units);
}

template <int length, class T> INLINE void store_pack(T *to, const Pack<T, length> &pack) {
  using U = Unit<length * sizeof(T)>;
#pragma unroll
  for (int k = 0; k < int(sizeof pack / sizeof(U)); k++) ((U *)to)[k] = bits_as<U>(pack, k * sizeof(U));
}

INLINE bool is_chunk_aligned(const void *address) { return (u64)address % sizeof(Chunk) == 0; }

// One thread asks for elements to be brought into the L2 cache, except for ends that are no whole chunks.
template <class T> INLINE void prefetch_array(const T *first, int count) {
  const u64 begin = divide_up(u64(first), u64(sizeof(Chunk))), end = u64(first + count) / sizeof(Chunk);
  if (begin < end) prefetch_chunks((const void *)(begin * sizeof(Chunk)), end - begin);
}
